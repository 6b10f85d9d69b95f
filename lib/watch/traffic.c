// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns two readings of the counters into bytes, each counted once. */
#include "watch/traffic.h"

#include "nccl/usage.h"

/* Ethernet, a VLAN tag, IPv6, UDP, and InfiniBand's own headers and checksum. */
#define ROCE_HEADERS 102
#define LARGEST_RDMA_MTU 4096

/* Unknown if the counter was reset meanwhile. */
static uint64_t count_between(uint64_t before, uint64_t after)
{
	const uint64_t quarter = (uint64_t)1 << 62;
	bool wrapped = before >= 3 * quarter && after < quarter;

	if (before == UNKNOWN_COUNT || after == UNKNOWN_COUNT || (after < before && !wrapped))
		return UNKNOWN_COUNT;
	return after - before;
}

/* The two counters were not read at the same instant, so the part may be the larger. */
static uint64_t count_without(uint64_t whole, uint64_t part)
{
	return whole == UNKNOWN_COUNT || part == UNKNOWN_COUNT ? UNKNOWN_COUNT :
								 whole - MIN(whole, part);
}

static struct interface_tally *tally_named(const struct traffic_report *report, const char *name)
{
	EACH(tally, report->interfaces)
		if (text_equal(tally->name, name))
			return tally;
	return NULL;
}

/* Beside RDMA, the agreement prefers Slurm's network to a faster one. */
static bool is_settled(const struct choice *choice, struct variables variables, const char *name)
{
	const struct variable *names = variable_named(variables, "NCCL_SOCKET_IFNAME");

	return choice && choice->transport != TRANSPORT_RDMA && names && names->winner &&
	       names->winner->layer == LAYER_DETECTED && strings_have(choice->interfaces, name);
}

static struct interface_tally gross_tally(const struct traffic_input *input, size_t number)
{
	const struct interface *interface = &input->node->inventory->interfaces.at[number];
	const struct interface_counters *before = &input->before.interfaces[number];
	const struct interface_counters *after = &input->after.interfaces[number];

	return (struct interface_tally){
		.name = interface->name,
		.speed = interface->speed,
		.usable = interface->carrier && interface_address(interface, 0),
		.sent = count_between(before->sent, after->sent),
		.received = count_between(before->received, after->received),
	};
}

static void tally_interfaces(const struct traffic_input *input, struct variables variables,
			     struct traffic_report *report)
{
	const struct inventory *inventory = input->node->inventory;

	for (size_t i = 0; i < inventory->interfaces.n; i++) {
		const struct interface *interface = &inventory->interfaces.at[i];

		if (!(interface->hardware || interface->default_route) ||
		    !device_name_valid(interface->name))
			continue;
		PUSH(report->interfaces, gross_tally(input, i));
		LAST(report->interfaces)->settled =
			is_settled(input->choice, variables, interface->name);
	}
	for (size_t i = 0; i < inventory->interfaces.n; i++) {
		struct interface_tally upper = gross_tally(input, i);

		EACH(name, input->after.interfaces[i].rests_on) {
			struct interface_tally *lower = tally_named(report, *name);

			if (!lower)
				continue;
			lower->sent = count_without(lower->sent, upper.sent);
			lower->received = count_without(lower->received, upper.received);
		}
	}
}

/* Soft-RoCE sends through its interfaces: so many of their bytes, at most, are its own. */
static uint64_t take_from_interfaces(const struct port *port, uint64_t room,
				     struct traffic_report *report)
{
	uint64_t taken = 0;

	EACH(gid, port->gids) {
		struct interface_tally *tally = tally_named(report, gid->interface);

		if (!tally)
			continue;
		if (tally->sent == UNKNOWN_COUNT)
			return UNKNOWN_COUNT;

		uint64_t part = MIN(tally->sent, room - taken);
		tally->sent -= part;
		taken += part;
	}
	return room && !taken ? UNKNOWN_COUNT : taken;
}

static int dscp_of(const struct port *port, struct variables variables)
{
	const char *text = variable_value(variables, "NCCL_IB_TC");
	long class = port->forced_class;

	if (class == NO_CLASS && (!text || !text_to_long(text, 0, UINT8_MAX, &class)))
		return NO_DSCP;
	return (int)class / 4;
}

static struct rail_tally tally_rail(const struct traffic_input *input, size_t number,
				    struct variables variables, struct traffic_report *report)
{
	const struct port *port = &input->node->inventory->ports.at[number];
	const struct port_counters *before = &input->before.ports[number];
	const struct port_counters *after = &input->after.ports[number];
	uint64_t packets = count_between(before->packets, after->packets);
	struct rail_tally rail = {
		.name = port_short_name(port->device, port->number),
		.roce = port->link_layer == LINK_ROCE,
		.up = port->state == PORT_ACTIVE &&
		      (port->link_layer != LINK_OTHER || text_equal(port->driver, "efa")),
		.estimated = packets != UNKNOWN_COUNT,
		.sent = UNKNOWN_COUNT,
		.dscp = dscp_of(port, variables),
		.lossless = after->dcb.pfc,
		.trusts_pcp = after->dcb.trust == TRUST_PCP,
	};

	rail.priority = dcb_priority(&after->dcb, rail.dscp);
	for (int i = 0; i < PRIORITY_COUNT; i++)
		rail.priorities[i] = count_between(before->priorities[i], after->priorities[i]);
	if (text_equal(before->source, after->source))
		rail.sent = count_without(count_between(before->sent, after->sent),
					  count_between(before->ipoib, after->ipoib));
	if (rail.estimated)
		rail.sent = packets * ((port->mtu ? port->mtu : LARGEST_RDMA_MTU) + ROCE_HEADERS);
	if (text_equal(port->driver, "rxe") && rail.sent != UNKNOWN_COUNT)
		rail.sent = take_from_interfaces(port, rail.sent, report);
	return rail;
}

static bool serves_step_gpu(const struct traffic_input *input, const struct nccl_usage *usage,
			    const struct port *port)
{
	const struct inventory *inventory = input->node->inventory;
	uint64_t step_gpus = inventory_numbered_gpus(inventory, input->gpu_indexes);

	EACH(gpu, inventory->gpus) {
		bool nearest = gpu_set_has(step_gpus, gpu - inventory->gpus.at);

		EACH(other, usage->ports)
			nearest &= pci_distance(&gpu->pci, &port->pci) <=
				   pci_distance(&gpu->pci, &other->port->pci);
		if (nearest)
			return true;
	}
	return !step_gpus;
}

/*
 * Of the ports that its variables leave it, NCCL sends on the fastest that are nearest to a GPU.
 * It believes each port's own rate, also where port_rate() knows better.
 */
static bool is_due(const struct traffic_input *input, const struct nccl_usage *usage,
		   const struct port *port)
{
	bool used = false;

	EACH(other, usage->ports) {
		if (other->port->rate > port->rate)
			return false;
		used |= other->port == port;
	}
	return used && port_usable(port) && serves_step_gpu(input, usage, port);
}

struct traffic_report traffic_report_make(const struct traffic_input *input)
{
	const struct node *node = input->node;
	struct variables variables = input->variables;
	struct nccl_usage usage = nccl_usage(node->inventory, variables);
	struct traffic_report report = {
		.node = node->name,
		.gpus = input->gpus,
		.alone = node->alone,
		/* Of the external fabrics, only EFA has ports. */
		.tcp_meant = node->policy->fabric == FABRIC_TCP ||
			     (node->policy->fabric == FABRIC_EXTERNAL &&
			      !text_equal(node->inventory->external_fabric, "efa")),
		.quiet = node->policy->quiet,
	};

	tally_interfaces(input, variables, &report);
	for (size_t i = 0; i < node->inventory->ports.n; i++) {
		const struct port *port = &node->inventory->ports.at[i];
		struct rail_tally rail = tally_rail(input, i, variables, &report);

		rail.due = is_due(input, &usage, port);
		if (rail.up || port->access == ACCESS_HUNG ||
		    (rail.sent && rail.sent != UNKNOWN_COUNT))
			PUSH(report.rails, rail);
	}
	return report;
}

const char *bytes_text(uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB" };
	double amount = (double)bytes;
	size_t unit = 0;

	if (bytes == UNKNOWN_COUNT)
		return "unknown";
	for (; amount >= 999.5 && unit + 1 < COUNT(units); unit++)
		amount /= 1000;
	return fmt("%.*f %s",
		   !unit || amount >= 99.95 ? 0 :
		   amount >= 9.995	    ? 1 :
					      2,
		   amount, units[unit]);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of a node's ports could be rails, and what is wrong with them. */
#include <sys/param.h>

#include "decide/offer.h"
#include "model/pci.h"
#include "nccl/filter.h"

#define PKEY_FULL_MEMBER 0x8000

struct ports {
	VEC(const struct port *);
};

int pkey_index(const struct port *port, int pkey)
{
	int limited = -1;

	EACH(key, port->pkeys) {
		if (*key == (pkey | PKEY_FULL_MEMBER))
			return (int)(key - port->pkeys.at);
		if (*key && *key == (pkey & ~PKEY_FULL_MEMBER))
			limited = (int)(key - port->pkeys.at);
	}
	return limited;
}

static bool matches_port(struct strings patterns, const struct port *port)
{
	return patterns.n && (strings_match(patterns, port->device) ||
			      strings_match(patterns, port_name(port->device, port->number)));
}

static bool has_address(const struct port *port, struct address within)
{
	EACH(gid, port->gids)
		if (address_routable(gid->address) &&
		    (!within.family || address_within(gid->address, within)))
			return true;
	return false;
}

static bool policy_names(const struct policy *policy, const struct port *port)
{
	return (!policy->hcas.n || matches_port(policy->hcas, port)) &&
	       !matches_port(policy->exclude_hcas, port);
}

/* A port with no address at all may be a rail that has lost it. */
static bool off_network(const struct policy *policy, const struct port *port)
{
	return has_address(port, (struct address){ 0 }) && !has_address(port, policy->rdma_network);
}

static bool fabric_admits(enum fabric fabric, const struct port *port)
{
	return fabric == FABRIC_AUTO ||
	       (fabric == FABRIC_IB) == (port->link_layer == LINK_INFINIBAND);
}

/* A switchdev representor is ACTIVE, but has no GID to send from. */
static bool can_carry_data(const struct port *port)
{
	return port->link_layer != LINK_OTHER && device_name_valid(port->device) &&
	       !(port->link_layer == LINK_ROCE && port_usable(port) && !port->gids.n);
}

static struct ports admitted_ports(const struct offer_input *input, struct offer *offer)
{
	const char *list = input->given.hcas.value;
	struct filter filter = filter_parse(list ? list : "", FILTER_MAX_HCAS);
	struct ports ports = { 0 };

	EACH(port, input->inventory->ports) {
		if (!can_carry_data(port))
			continue;
		if (!filter_admits(&filter, port->device, port->number) ||
		    (!offer->ports_given && !policy_names(input->policy, port)))
			offer->ports_filtered |= port_usable(port);
		else if (!offer->ports_given && off_network(input->policy, port))
			offer->ports_off_network |= port_usable(port);
		else if (offer->ports_given || fabric_admits(offer->fabric, port))
			PUSH(ports, port);
		else if (port_usable(port))
			offer->other_fabric = port->link_layer;
	}
	return ports;
}

static const char *card_of(const struct port *port)
{
	return *port->physical_function ? port->physical_function : port->pci.address;
}

static int fitness(const struct port *port)
{
	return 2 * port_usable(port) + has_address(port, (struct address){ 0 });
}

/*
 * NCCL merges a card with its own virtual functions, and fails. So they are one rail: the fittest
 * of them, and on a tie the card itself, which comes first in PCI order.
 */
static bool has_fitter_sibling(struct ports ports, const struct port *port)
{
	bool with_card = false;
	bool fitter = false;

	EACH(each, ports) {
		const struct port *other = *each;

		if (!*card_of(port) || !text_equal(card_of(other), card_of(port)) ||
		    other->number != port->number)
			continue;
		with_card |= !*other->physical_function;
		if (*other->physical_function || *port->physical_function)
			fitter |= fitness(other) > fitness(port) ||
				  (fitness(other) == fitness(port) && other < port);
	}
	return with_card && fitter;
}

static struct ports one_port_per_card(struct ports ports)
{
	struct ports kept = { 0 };

	EACH(port, ports)
		if (!has_fitter_sibling(ports, *port))
			PUSH(kept, *port);
	return kept;
}

static bool beside_a_gpu(const struct inventory *inventory, const struct port *port)
{
	EACH(gpu, inventory->gpus)
		if (pci_beside(&gpu->pci, &port->pci))
			return true;
	return false;
}

/* False on a virtual machine, whose PCI tree is flat. */
static bool some_beside_a_gpu(const struct inventory *inventory, struct ports ports)
{
	EACH(port, ports)
		if (beside_a_gpu(inventory, *port))
			return true;
	return false;
}

/* Where some ports share a PCI switch with a GPU, the others are storage or management. */
static void keep_beside_gpus(const struct inventory *inventory, struct ports *ports,
			     struct offer *offer)
{
	if (!some_beside_a_gpu(inventory, *ports))
		return;
	EACH(port, *ports)
		offer->other_ports |= port_usable(*port) && !beside_a_gpu(inventory, *port);
	KEEP(port, *ports, beside_a_gpu(inventory, *port));
}

static bool is_numbered(uint64_t indexes, long number)
{
	return number >= 0 && number < 64 && indexes >> number & 1;
}

/*
 * Slurm numbers GPUs in PCI order under AutoDetect, and otherwise by device file. Where the two
 * readings pick different GPUs, there is no telling which the step has.
 */
static bool knows_step_gpus(const struct offer_input *input)
{
	EACH(gpu, input->inventory->gpus)
		if (is_numbered(input->gpu_indexes, gpu->index) !=
		    is_numbered(input->gpu_indexes, gpu - input->inventory->gpus.at))
			return false;
	return true;
}

static bool nearest_to_step_gpu(const struct offer_input *input, struct ports ports,
				const struct port *port)
{
	EACH(gpu, input->inventory->gpus) {
		size_t own = pci_shared_bridges(&gpu->pci, &port->pci);
		bool nearest = own && is_numbered(input->gpu_indexes, gpu->index);

		EACH(other, ports)
			nearest = nearest && pci_shared_bridges(&gpu->pci, &(*other)->pci) <= own;
		if (nearest)
			return true;
	}
	return false;
}

static enum port_fault fault_of(const struct policy *policy, const struct port *port)
{
	if (port->access == ACCESS_HUNG)
		return FAULT_HUNG;
	if (port->state != PORT_ACTIVE)
		return port->state == PORT_DOWN ? FAULT_DOWN : FAULT_INIT;
	if (port->access != ACCESS_OK)
		return port->access == ACCESS_DENIED ? FAULT_DENIED : FAULT_NO_PROVIDER;
	if (port->rate < policy->min_rate)
		return FAULT_BELOW_MIN_RATE;
	if (policy->pkey && port->link_layer == LINK_INFINIBAND &&
	    pkey_index(port, policy->pkey) < 0)
		return FAULT_NO_PKEY;
	return FAULT_NONE;
}

static bool has_version(const struct port *port, int version)
{
	EACH(gid, port->gids)
		if (gid->version == version)
			return true;
	return false;
}

int roce_version_of(const struct policy *policy, const struct given *given, const struct port *port)
{
	if (has_version(port, nccl_roce_version(given->gid)))
		return nccl_roce_version(given->gid);
	if (policy->roce_version)
		return policy->roce_version;
	return has_version(port, 2) ? 2 : 1;
}

static void offer_gids(const struct offer_input *input, const struct port *port,
		       struct offered_port *offered)
{
	struct address network = input->policy->rdma_network;
	int version = roce_version_of(input->policy, &input->given, port);
	const struct gid_variables *given = &input->given.gid;
	const struct gid *preferred = given->index || given->family || given->range ?
					      port_gid(port, nccl_gid_index(port, *given)) :
					      NULL;

	/* A given GID that cannot work is left for the review to report. */
	if (preferred && !address_routable(preferred->address))
		preferred = NULL;
	offered->gid_given = preferred != NULL;
	EACH(gid, port->gids)
		if (gid->version == version && address_routable(gid->address) &&
		    (!network.family || address_within(gid->address, network)) &&
		    offered->gids.n < OFFER_MAX_GIDS) {
			PUSH(offered->gids, (struct offered_gid){ gid->index, gid->address });
			if (preferred && address_same_host(preferred->address, gid->address)) {
				struct offered_gid first = offered->gids.at[0];

				offered->gids.at[0] = *LAST(offered->gids);
				*LAST(offered->gids) = first;
			}
		}
}

void offer_ports(const struct offer_input *input, struct offer *offer)
{
	offer->ports_given = input->given.hcas.value && !input->given.hcas.narrows;

	struct ports ports = admitted_ports(input, offer);
	if (!offer->ports_given) {
		ports = one_port_per_card(ports);
		keep_beside_gpus(input->inventory, &ports, offer);
	}
	ports.n = MIN(ports.n, OFFER_MAX_PORTS);
	if (knows_step_gpus(input) && some_beside_a_gpu(input->inventory, ports))
		offer->gpu_places = input->gpu_indexes;
	EACH(each, ports) {
		const struct port *port = *each;
		struct offered_port offered = {
			.device = port->device,
			.number = port->number,
			.pci = port->pci.address,
			.driver = port->driver,
			.link_layer = port->link_layer,
			.fault = fault_of(input->policy, port),
			.rate = port->rate,
			.mtu = port->mtu,
			.forced_class = port->forced_class,
			.beside_step_gpu =
				offer->gpu_places && nearest_to_step_gpu(input, ports, port),
		};

		offer_gids(input, port, &offered);
		PUSH(offer->ports, offered);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The first stage, on the node: each port's place, and what the node alone can tell about it. */
#include "decide/offer.h"

#define NVIDIA 0x10de
#define FIRST_BLACKWELL 0x2900 /* PCI device ID */
#define NVSWITCH_LINK_RATE 100

struct ports {
	VEC(const struct port *);
};

static bool matches_port(struct strings patterns, const struct port *port)
{
	return patterns.n && (strings_match(patterns, port->device) ||
			      strings_match(patterns, port_name(port->device, port->number)));
}

/* A device's name stands for its first port, and for the others while they have a link. */
static bool is_named(const struct policy *policy, const struct port *port)
{
	return policy->hcas.n &&
	       (strings_have(policy->hcas, port_name(port->device, port->number)) ||
		(strings_have(policy->hcas, port->device) &&
		 (port->number == 1 || port->state != PORT_DOWN)));
}

static struct strings named_and_absent(const struct policy *policy,
				       const struct inventory *inventory)
{
	struct strings absent = { 0 };

	EACH(name, policy->hcas) {
		bool found = strpbrk(*name, "*?[") || strings_match(policy->exclude_hcas, *name);

		EACH(port, inventory->ports)
			found = found || matches_port((struct strings){ { name, 1 } }, port);
		if (!found && absent.n < OFFER_MAX_PORTS)
			strings_add_once(&absent, *name);
	}
	return absent;
}

static bool has_address(const struct port *port, struct address within)
{
	EACH(gid, port->gids)
		if (address_routable(gid->address) &&
		    (!within.family || address_within(gid->address, within)))
			return true;
	return false;
}

/* A switchdev representor has no GID to send from. A multi-plane card has dozens, most down. */
static bool can_carry_data(const struct port *port)
{
	return port->link_layer != LINK_OTHER && device_name_valid(port->device) &&
	       !(port->link_layer == LINK_ROCE && !port->gids.n &&
		 (port_usable(port) || port->number > MOST_CABLES));
}

static bool was_cabled(const struct inventory *inventory, const struct port *port)
{
	const struct interface *interface = inventory_interface(inventory, port->interface);
	const struct address *address = interface ? interface_address(interface, 0) : NULL;

	return port->state == PORT_DOWN &&
	       (port->lost_link || has_address(port, (struct address){ 0 }) ||
		(address && address_routable(*address)));
}

/*
 * An HGX B200 or B300 board has a ConnectX-7 whose active InfiniBand ports lead only to the board's
 * NVSwitches. Root can read that in the card's VPD. Anyone can see a slow card with more ports than
 * any InfiniBand adapter has, in a machine with Blackwell GPUs.
 */
static bool leads_to_nvswitches(const struct inventory *inventory, const struct port *port)
{
	bool blackwell = false;
	size_t on_card = 0;

	EACH(gpu, inventory->gpus)
		blackwell |=
			gpu->pci.id >> 16 == NVIDIA && (gpu->pci.id & 0xffff) >= FIRST_BLACKWELL;
	EACH(other, inventory->ports)
		on_card += blackwell && other->link_layer == LINK_INFINIBAND &&
			   pci_same_card(&other->pci, &port->pci);
	return port->switch_management ||
	       (on_card == 4 && port->link_layer == LINK_INFINIBAND &&
		port->rate <= NVSWITCH_LINK_RATE && !*port->physical_function);
}

/* The filter is that of /etc/nccl.conf, within which detection goes on. */
static enum exclusion exclusion_of(const struct offer_input *input, const struct filter *filter,
				   enum fabric fabric, const struct port *port)
{
	const struct policy *policy = input->policy;

	if (!filter_admits(filter, port->device, port->number) ||
	    (policy->hcas.n && !matches_port(policy->hcas, port)) ||
	    matches_port(policy->exclude_hcas, port))
		return EXCLUDED_BY_NAME;
	if (!is_named(policy, port) && leads_to_nvswitches(input->inventory, port))
		return EXCLUDED_AS_NVSWITCH;
	/* A port with no address at all may be a rail that has lost it. */
	if (has_address(port, (struct address){ 0 }) && !has_address(port, policy->rdma_network))
		return EXCLUDED_BY_NETWORK;
	if (fabric != FABRIC_AUTO && (fabric == FABRIC_IB) != (port->link_layer == LINK_INFINIBAND))
		return EXCLUDED_BY_FABRIC;
	return NOT_EXCLUDED;
}

static const char *card_of(const struct port *port)
{
	return *port->physical_function ? port->physical_function : port->pci.address;
}

static int fitness(const struct port *port)
{
	return 2 * port_usable(port) +
	       (has_address(port, (struct address){ 0 }) || port->lost_link);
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

static enum front_end use_of(const struct offer_input *input, const char *name)
{
	const struct interface *interface = inventory_interface(input->inventory, name);

	if (!interface)
		return NOT_FRONT_END;
	EACH(address, interface->addresses)
		if (address_same_host(*address, input->slurm_address))
			return FRONT_END_SLURM;
	return interface->default_route ? FRONT_END_DEFAULT_ROUTE : NOT_FRONT_END;
}

/* A RoCE port also has GIDs for the VLANs and the bond above it. */
static enum front_end front_end_of(const struct offer_input *input, const struct port *port)
{
	enum front_end most = use_of(input, port->interface);

	EACH(gid, port->gids)
		if (!text_equal(gid->interface, port->interface))
			most = MAX(most, use_of(input, gid->interface));
	return most;
}

static bool share_an_ethernet_card(const struct port *a, const struct port *b)
{
	return a->link_layer == LINK_ROCE && b->link_layer == LINK_ROCE &&
	       pci_same_card(&a->pci, &b->pci);
}

static enum port_fault fault_of(const struct policy *policy, const struct port *port, int rate)
{
	if (port->access == ACCESS_HUNG)
		return FAULT_HUNG;
	if (port->state != PORT_ACTIVE)
		return port->state == PORT_DOWN ? FAULT_DOWN : FAULT_INIT;
	if (port->access != ACCESS_OK)
		return port->access == ACCESS_DENIED ? FAULT_DENIED : FAULT_NO_PROVIDER;
	if (rate && rate < policy->min_rate)
		return FAULT_BELOW_MIN_RATE;
	if (policy->pkey && port->link_layer == LINK_INFINIBAND &&
	    nccl_pkey_index(port, policy->pkey) < 0)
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

int roce_version_of(const struct policy *policy, const struct overrides *overrides,
		    const struct port *port)
{
	if (has_version(port, nccl_roce_version(overrides->gid)))
		return nccl_roce_version(overrides->gid);
	if (policy->roce_version)
		return policy->roce_version;
	return has_version(port, 2) ? 2 : 1;
}

static void offer_gids(const struct offer_input *input, const struct port *port,
		       struct offered_port *offered)
{
	struct address network = input->policy->rdma_network;
	int version = roce_version_of(input->policy, &input->overrides, port);
	const struct gid_variables *overrides = &input->overrides.gid;
	const struct gid *preferred = overrides->index || overrides->family || overrides->range ?
					      port_gid(port, nccl_gid_index(port, *overrides)) :
					      NULL;

	/* A given GID that cannot work is left for the review to report. */
	if (preferred && !address_routable(preferred->address))
		preferred = NULL;
	offered->gid_overridden = preferred != NULL;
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

static struct offered_port describe(const struct offer_input *input, const struct port *port)
{
	int rate = port_rate(input->inventory, port);
	struct offered_port offered = {
		.device = port->device,
		.number = port->number,
		.pci = port->pci.address,
		.driver = port->driver,
		.link_layer = port->link_layer,
		.fault = fault_of(input->policy, port, rate),
		.rate = rate,
		.mtu = port->mtu,
		.forced_class = port->forced_class,
		.named = is_named(input->policy, port),
		.was_cabled = was_cabled(input->inventory, port),
		.front_end = front_end_of(input, port),
		.pkeys = { port->pkeys.at, MIN(port->pkeys.n, OFFER_MAX_PKEYS) },
	};

	EACH(gpu, input->inventory->gpus)
		if (offered.to_gpus.n < OFFER_MAX_GPUS)
			PUSH(offered.to_gpus, pci_distance(&gpu->pci, &port->pci));
	return offered;
}

/* Past the limit, the ports that never had a link go first. */
static struct ports offered_ports(const struct inventory *inventory)
{
	struct ports ports = { 0 };

	EACH(port, inventory->ports)
		if (can_carry_data(port))
			PUSH(ports, port);
	if (ports.n > OFFER_MAX_PORTS)
		KEEP(port, ports, (*port)->state != PORT_DOWN || was_cabled(inventory, *port));
	ports.n = MIN(ports.n, OFFER_MAX_PORTS);
	return ports;
}

void offer_ports(const struct offer_input *input, struct offer *offer)
{
	const struct override_list *list = &input->overrides.hcas;
	struct filter listed = filter_parse(list->value ? list->value : "", FILTER_MAX_HCAS);
	struct filter narrowing = list->narrows ? listed : filter_parse("", FILTER_MAX_HCAS);
	struct ports ports = offered_ports(input->inventory);
	struct ports admitted = { 0 };

	if (offer->expect_rails)
		offer->lacking = named_and_absent(input->policy, input->inventory);
	offer->ports_overridden = list->value && !list->narrows;
	EACH(port, ports) {
		PUSH(offer->ports, describe(input, *port));
		LAST(offer->ports)->exclusion =
			exclusion_of(input, &narrowing, offer->fabric, *port);
		if (!LAST(offer->ports)->exclusion)
			PUSH(admitted, *port);
	}
	EACH(offered, offer->ports) {
		const struct port *port = ports.at[offered - offer->ports.at];

		if (!offered->exclusion && !offered->named && has_fitter_sibling(admitted, port))
			offered->exclusion = EXCLUDED_AS_SIBLING;
		EACH(other, offer->ports)
			if (other->front_end > offered->front_end_card &&
			    (other == offered ||
			     share_an_ethernet_card(port, ports.at[other - offer->ports.at])))
				offered->front_end_card = other->front_end;
		offered->listed = offer->ports_overridden &&
				  filter_admits(&listed, port->device, port->number);
		if (!offered->exclusion || offered->listed)
			offer_gids(input, port, offered);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/offer.h"

#include <fnmatch.h>

/* The place of the first glob or CIDR that matches, or -1. */
static int place_in(struct strings patterns, const char *name, struct address address)
{
	EACH(pattern, patterns) {
		struct address subnet;

		if (address_parse(*pattern, &subnet) ? address_within(address, subnet) :
						       fnmatch(*pattern, name, 0) == 0)
			return (int)(pattern - patterns.at);
	}
	return -1;
}

static bool carries_slurm(const struct offer_input *input, const struct interface *interface,
			  int family)
{
	if (!address_routable(input->slurm_address))
		return interface->default_route;
	EACH(address, interface->addresses)
		if (address_same_host(*address, input->slurm_address))
			return address->family == family;
	return false;
}

static void offer_interface(const struct offer_input *input, const struct interface *interface,
			    int family, struct offer *offer)
{
	const struct policy *policy = input->policy;
	const struct address *address = interface_address(interface, family);
	int preference = 0;

	if (!address || !address_routable(*address) || text_equal(interface->name, "lo") ||
	    !device_name_valid(interface->name))
		return;
	if (!offer->interface_overridden) {
		if (policy->interfaces.n)
			preference = 1 + place_in(policy->interfaces, interface->name, *address);
		if ((policy->interfaces.n && !preference) ||
		    place_in(policy->exclude_interfaces, interface->name, *address) >= 0)
			return;
	}
	PUSH(offer->interfaces,
	     (struct offered_interface){
		     .name = interface->name,
		     .address = *address,
		     .speed = interface->speed,
		     .mtu = interface->mtu,
		     .preference = preference,
		     .arrival = (int)offer->interfaces.n,
		     .carrier = interface->carrier,
		     .hardware = interface->hardware,
		     .default_route = interface->default_route,
		     .slurm = carries_slurm(input, interface, address->family),
		     .further = offer->interface_overridden && offer->interfaces.n,
		     .has_ipv4 = interface_address(interface, 4) != NULL,
	     });
}

/* Best first, so that within one subnet the k-th of each node belong together. */
static int by_merit(const void *left, const void *right)
{
	const struct offered_interface *a = left;
	const struct offered_interface *b = right;
	int order = ORDER(b->carrier, a->carrier);

	if (!order)
		order = ORDER(a->preference, b->preference);
	if (!order)
		order = ORDER(b->hardware, a->hardware);
	if (!order)
		order = ORDER(b->speed, a->speed);
	if (!order)
		order = ORDER(b->slurm, a->slurm);
	/* The first of equal routes wins, and links come up in kernel order. */
	return order ? order : ORDER(a->arrival, b->arrival);
}

/* Those that could lead to the other nodes. There is no list of bad names. */
static void offer_interfaces(const struct offer_input *input, struct offer *offer)
{
	struct override_list list = input->overrides.interfaces;
	struct filter filter = filter_parse(list.value ? list.value : "", FILTER_MAX_INTERFACES);
	int only = address_family_named(input->overrides.socket_family);
	struct used_interfaces matches = { 0 };

	if (list.value && !list.narrows)
		matches = nccl_interfaces(input->inventory, list.value, only);
	offer->interface_overridden = true;
	if (matches.n)
		offer_interface(input, matches.at->interface, only, offer);
	if (offer->interfaces.n) {
		/* TCP uses every match. The review tells of bridges that a "^" list lets in. */
		EACH(interface, input->inventory->interfaces)
			if (interface != matches.at->interface && interface->carrier &&
			    (interface->hardware || !filter.negated) &&
			    filter_admits(&filter, interface->name, ANY_PORT) &&
			    offer->interfaces.n < FILTER_MAX_INTERFACES)
				offer_interface(input, interface,
						offer->interfaces.at->address.family, offer);
		return;
	}

	/* The review reports a given list that selects nothing usable; Gloo still needs one. */
	offer->interface_overridden = false;
	EACH(interface, input->inventory->interfaces)
		for (int family = 4; family <= 6; family += 2)
			if ((!only || only == family) &&
			    (!list.narrows || filter_admits(&filter, interface->name, ANY_PORT)))
				offer_interface(input, interface, family, offer);
	SORT(offer->interfaces, by_merit);
	offer->interfaces.n = MIN(offer->interfaces.n, OFFER_MAX_INTERFACES);
}

static enum fabric fabric_of(const struct offer_input *input)
{
	if (input->overrides.fabric != FABRIC_AUTO)
		return input->overrides.fabric;
	if (input->policy->fabric == FABRIC_AUTO && *input->inventory->external_fabric)
		return FABRIC_EXTERNAL;
	return input->policy->fabric;
}

struct offer offer_make(const struct offer_input *input)
{
	struct offer offer = {
		.node = input->inventory->node,
		.gpus = input->gpus,
		.step_gpus = inventory_numbered_gpus(input->inventory, input->gpu_indexes),
		.gpu_driver = input->inventory->gpu_driver,
		.fabric = fabric_of(input),
		.adapter = *input->inventory->external_fabric ? input->inventory->external_fabric :
								NULL,
		.adapter_needed = input->policy->fabric == FABRIC_EXTERNAL,
		.wiring = input->policy->rails,
		.min_rails = input->policy->min_rails,
		.expect_rails = input->policy->expect_rails,
		.pkey_named = input->policy->pkey != 0,
		.ports_named = input->policy->hcas.n > 0,
		.handshake = input->handshake && !input->policy->no_handshake,
		.wanted_net_plugins = input->policy->net_plugins,
	};

	EACH(gpu, input->inventory->gpus)
		offer.amd |= gpu->vendor == GPU_AMD;
	if (offer.fabric != FABRIC_TCP && offer.fabric != FABRIC_EXTERNAL)
		offer_ports(input, &offer);
	offer_interfaces(input, &offer);
	return offer;
}

static uint64_t reachable(const struct gid *gid, struct addresses targets, route_lookup *leads,
			  void *routes)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < targets.n; i++)
		if (targets.at[i].family == gid->address.family &&
		    (address_within(targets.at[i], gid->address) ||
		     leads(routes, gid, targets.at[i])))
			bits |= (uint64_t)1 << i;
	return bits;
}

void answer_routes(struct answer *answer, const struct inventory *inventory,
		   const struct offer *offer, struct addresses targets, route_lookup *leads,
		   void *routes)
{
	if (!targets.n)
		return;
	EACH(offered, offer->ports) {
		const struct port *port =
			inventory_port(inventory, offered->device, offered->number);

		EACH(gid, offered->gids)
			PUSH(answer->routes,
			     reachable(port_gid(port, gid->index), targets, leads, routes));
	}
}

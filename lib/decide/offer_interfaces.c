// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of a node's interfaces could lead to the other nodes. There is no list of bad names. */
#include <fnmatch.h>

#include "decide/offer.h"
#include "nccl/filter.h"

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

/* NCCL takes the first match from getifaddrs(), which lists all IPv4 addresses first. */
static const struct interface *first_match(const struct inventory *inventory,
					   const struct filter *filter, int only)
{
	for (int family = 4; family <= 6; family += 2)
		EACH(interface, inventory->interfaces)
			if ((!only || only == family) && interface->carrier &&
			    interface_address(interface, family) &&
			    filter_admits(filter, interface->name, ANY_PORT))
				return interface;
	return NULL;
}

void offer_interfaces(const struct offer_input *input, struct offer *offer)
{
	struct override_list list = input->overrides.interfaces;
	struct filter filter = filter_parse(list.value ? list.value : "", FILTER_MAX_INTERFACES);
	int only = address_family_named(input->overrides.socket_family);
	const struct interface *first =
		list.value && !list.narrows ? first_match(input->inventory, &filter, only) : NULL;

	offer->interface_overridden = true;
	if (first)
		offer_interface(input, first, only, offer);
	if (offer->interfaces.n) {
		/* TCP uses every match. The review tells of bridges that a "^" list lets in. */
		EACH(interface, input->inventory->interfaces)
			if (interface != first && interface->carrier &&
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

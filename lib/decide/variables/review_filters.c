// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges a user's or a site's NCCL_IB_HCA and NCCL_SOCKET_IFNAME against what the node has. */

#include "decide/variables/variables.h"

struct device {
	const char *name;
	int port;
	bool down;
};

struct list {
	const struct subject *subject;
	const char *variable;
	const char *kind;	/* of the things that it names */
	const char *when_empty; /* what NCCL does if it admits none */
	struct filter filter;
	VEC(struct device) devices;
};

static struct strings matches_of(const struct list *list, const struct filter_item *item)
{
	struct strings names = { 0 };

	EACH(device, list->devices)
		if (filter_item_matches(&list->filter, item, device->name, device->port))
			strings_add_once(&names, device->name);
	return names;
}

static void review_items(const struct list *list)
{
	struct strings unmatched = { 0 };
	bool admits_some = false;

	EACH(device, list->devices)
		admits_some |=
			!device->down && filter_admits(&list->filter, device->name, device->port);
	EACH(item, list->filter.items)
		if (!matches_of(list, item).n)
			PUSH(unmatched, item->name);
	if (unmatched.n)
		FIND(list->subject->findings, FINDING_FILTER_UNMATCHED, list->subject->node->name,
		     fmt("%s names %s, and no %s matches", list->variable,
			 strings_join(unmatched, ","), list->kind),
		     admits_some ? "that part of the list does nothing" : list->when_empty);
	else if (!admits_some)
		FIND(list->subject->findings, FINDING_FILTER_UNMATCHED, list->subject->node->name,
		     fmt("%s admits no working %s", list->variable, list->kind), list->when_empty);
}

/* Without "=", mlx5_1 also matches mlx5_10. */
static void review_prefixes(const struct list *list)
{
	struct strings listed = { 0 };

	EACH(item, list->filter.items)
		PUSH(listed, item->name);
	EACH(item, list->filter.items) {
		struct strings names = matches_of(list, item);

		if (!strings_have(names, item->name))
			continue;
		KEEP(name, names, !strings_have(listed, *name));
		if (names.n)
			FIND(list->subject->findings, FINDING_VALUE_HARMFUL,
			     list->subject->node->name,
			     fmt("%s in %s also matches %s", item->name, list->variable,
				 strings_join(names, ",")),
			     "NCCL matches by prefix", "start the list with \"=\" for exact names");
	}
}

static void review_hcas(const struct subject *subject, const char *value)
{
	struct list list = { subject, "NCCL_IB_HCA", "RDMA port",
			     "NCCL will fall back to TCP without a word",
			     .filter = filter_parse(value, FILTER_MAX_HCAS) };

	/* Where only some nodes are left without a port, the agreement has said so. */
	bool all_over_tcp = subject->choice && subject->choice->transport == TRANSPORT_TCP;

	EACH(port, subject->node->inventory->ports)
		PUSH(list.devices, (struct device){ port->device, port->number,
						    all_over_tcp && !port_usable(port) });
	review_items(&list);
	review_prefixes(&list);
}

static bool leads_nowhere(const struct interface *interface)
{
	const struct address *address = interface_address(interface, 0);

	return !address || !address_routable(*address);
}

/* A "^" list admits all that it does not name, such as a container bridge after the first match. */
static bool slips_in(const struct filter *filter, const struct interface *first,
		     const struct interface *interface)
{
	const struct address *address = first ? interface_address(first, 0) : NULL;

	if (!address || !interface_address(interface, address->family) ||
	    !filter_admits(filter, interface->name, ANY_PORT))
		return false;
	return leads_nowhere(interface) ||
	       (filter->negated && first->hardware && !interface->hardware);
}

static void review_interfaces(const struct subject *subject, const char *value)
{
	const struct node *node = subject->node;
	struct list list = { subject, "NCCL_SOCKET_IFNAME", "interface", "NCCL will fail to start",
			     .filter = filter_parse(value, FILTER_MAX_INTERFACES) };
	const struct interface *first =
		subject->usage.interfaces.n ? subject->usage.interfaces.at->interface : NULL;
	bool data_over_tcp =
		subject->choice && text_equal(transport_name(subject->choice->transport), "tcp");
	struct strings dead_ends = { 0 };

	EACH(interface, node->inventory->interfaces) {
		if (!interface->carrier)
			continue;
		PUSH(list.devices, (struct device){ interface->name, ANY_PORT, false });
		/* The bootstrap takes the first match, and the TCP transport all of them. */
		if (interface == first ? leads_nowhere(interface) :
					 data_over_tcp && slips_in(&list.filter, first, interface))
			PUSH(dead_ends, interface->name);
	}
	/* One "^docker,lo" serves nodes with and without Docker. */
	if (!list.filter.negated || !first)
		review_items(&list);
	if (dead_ends.n && !node->alone)
		FIND(subject->findings, FINDING_VALUE_HARMFUL, node->name,
		     fmt("NCCL_SOCKET_IFNAME=%s admits %s, which does not lead to the other nodes",
			 value, strings_join(dead_ends, ",")),
		     "NCCL will hang or fail", "unset it, and snccl chooses");
	if (!node->alone && data_over_tcp && !list.filter.negated)
		review_prefixes(&list);
}

/* NCCL_IB_DISABLE=1 is often left over from debugging. Whoever wants TCP has a profile for it. */
static void review_disabled(const struct subject *subject, const struct variable *disabled)
{
	const struct node *node = subject->node;
	bool has_ports = false;

	EACH(port, node->inventory->ports)
		has_ports |= port_usable(port);
	if (has_ports && node->policy->fabric < FABRIC_TCP && is_users(disabled) &&
	    strtol(disabled->value, NULL, 0))
		FIND(subject->findings, FINDING_VALUE_HARMFUL, node->name,
		     fmt("NCCL_IB_DISABLE=%s leaves working RDMA ports idle", disabled->value),
		     "the data goes over TCP, several times slower",
		     "unset it, or say --nccl-profile=tcp");
}

/* Gloo takes bare names, and fails on one that the node lacks. */
static void review_gloo(const struct subject *subject, const struct variable *variable)
{
	const struct inventory *inventory = subject->node->inventory;

	if (!is_users(variable) || strpbrk(variable->value, "^=") || inventory->interfaces_left_out)
		return;

	struct strings names = text_split(variable->value, ",");
	KEEP(name, names, !inventory_interface(inventory, *name));
	if (names.n)
		FIND(subject->findings, FINDING_FILTER_UNMATCHED, subject->node->name,
		     fmt("GLOO_SOCKET_IFNAME names %s, and no interface matches",
			 strings_join(names, ",")),
		     "Gloo will fail to start");
}

void review_filters(const struct subject *subject)
{
	struct overrides overrides = node_overrides(subject->node);
	bool verbs = overrides.fabric == FABRIC_AUTO && !subject->node->alone;

	if (overrides.hcas.value && !overrides.hcas.narrows && verbs &&
	    (!subject->choice || subject->choice->rails_reason))
		review_hcas(subject, overrides.hcas.value);
	if (overrides.fabric == FABRIC_TCP && !subject->node->alone)
		review_disabled(subject, variable_named(subject->variables, "NCCL_IB_DISABLE"));
	if (overrides.interfaces.value && !overrides.interfaces.narrows)
		review_interfaces(subject, overrides.interfaces.value);
	review_gloo(subject, variable_named(subject->variables, "GLOO_SOCKET_IFNAME"));
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* What could still go wrong on the chosen ports, given the node's final variables and set-up. */
#include "decide/variables/variables.h"

static const struct port *port_of(const struct subject *subject, const struct chosen_port *chosen)
{
	return inventory_port(subject->node->inventory, chosen->device, chosen->number);
}

static const char *named_rails(struct strings names, size_t rails)
{
	return names.n > 1 && names.n == rails ? "every rail" : strings_join(names, ",");
}

static const char *describe_gid(const struct gid *gid, const struct gid *agreed)
{
	if (!gid)
		return "an empty entry";
	if (!address_routable(gid->address))
		return "a link-local address";
	if (gid->version != agreed->version)
		return fmt("RoCE v%d", gid->version);
	return "an address on another network";
}

static void review_gids(const struct subject *subject)
{
	struct gid_variables variables = gid_variables_of(subject->variables);
	struct strings names = { 0 };
	const char *selected = NULL;

	EACH(chosen, subject->choice->ports) {
		const struct port *port = port_of(subject, chosen);
		const struct gid *gid =
			port_gid(port, nccl_port_usage(port, subject->variables).gid_index);
		const struct gid *agreed = port_gid(port, chosen->gid_index);

		if (!port->gids.n || (gid && (!agreed || gid == agreed)))
			continue;
		PUSH(names, port->device);
		if (!selected)
			selected = describe_gid(gid, agreed);
	}
	if (!names.n)
		return;

	const char *cause = variables.index  ? fmt("NCCL_IB_GID_INDEX=%s", variables.index) :
			    variables.range  ? fmt("NCCL_IB_ADDR_RANGE=%s", variables.range) :
			    variables.family ? fmt("NCCL_IB_ADDR_FAMILY=%s", variables.family) :
					       "NCCL's own choice of GID";
	FIND(subject->findings, FINDING_GID_MISMATCH, subject->node->name,
	     fmt("%s selects %s on %s", cause, selected,
		 named_rails(names, subject->choice->ports.n)),
	     "connections may fail, or lose their traffic class",
	     variables.index ? "unset it: the index differs between nodes, and moves" : NULL);
}

static void review_users_values(const struct subject *subject)
{
	const struct variable *version =
		variable_named(subject->variables, "NCCL_IB_ROCE_VERSION_NUM");
	const struct variable *cross = variable_named(subject->variables, "NCCL_CROSS_NIC");
	bool has_v2 = false;

	EACH(gid, port_of(subject, subject->choice->ports.at)->gids)
		has_v2 |= gid->version == 2;
	if (is_users(version) && has_v2 && subject->node->policy->roce_version != 1 &&
	    nccl_roce_version(gid_variables_of(subject->variables)) == 1)
		FIND(subject->findings, FINDING_VALUE_HARMFUL, subject->node->name,
		     fmt("NCCL_IB_ROCE_VERSION_NUM=%s selects RoCE v1", version->value),
		     "it crosses no router, and carries no traffic class");
	if (is_users(cross) && strtol(cross->value, NULL, 0) && subject->choice->isolated &&
	    subject->choice->ports.n > 1)
		FIND(subject->findings, FINDING_VALUE_HARMFUL, subject->node->name,
		     fmt("NCCL_CROSS_NIC=%s lets a ring cross rails", cross->value),
		     "no route joins them, so NCCL can hang");
}

/* The two lowest bits are ECN's, and choose no queue. */
static void review_class(const struct subject *subject)
{
	const char *class = variable_value(subject->variables, "NCCL_IB_TC");

	EACH(chosen, subject->choice->ports) {
		int forced = port_of(subject, chosen)->forced_class;

		if (class && forced != NO_CLASS && forced >> 2 != strtol(class, NULL, 0) >> 2) {
			FIND(subject->findings, FINDING_CLASS_FORCED, subject->node->name,
			     fmt("sysfs forces traffic class %d (DSCP %d)", forced, forced >> 2),
			     fmt("it overrides %s", cited(subject, "NCCL_IB_TC")));
			return;
		}
	}
}

static const struct gid *agreed_gid(const struct subject *subject, const struct chosen_port *chosen)
{
	return port_gid(port_of(subject, chosen), chosen->gid_index);
}

/* By default, any port answers ARP for every address, and one port sends for all of them. */
static void review_shared_subnets(const struct subject *subject)
{
	EACH(chosen, subject->choice->ports) {
		const struct gid *gid = agreed_gid(subject, chosen);
		const struct interface *interface =
			gid ? inventory_interface(subject->node->inventory, gid->interface) : NULL;

		if (!interface || gid->address.family != 4 ||
		    (interface_answers_own_arp(interface) && interface->source_rule))
			continue;
		EACH(each, subject->choice->ports) {
			const struct gid *other = agreed_gid(subject, each);

			if (!other || text_equal(other->interface, gid->interface) ||
			    !address_within(other->address, gid->address))
				continue;
			FIND(subject->findings, FINDING_ARP_FLUX, subject->node->name,
			     fmt("rails share %s without %s",
				 address_cidr(address_subnet(gid->address)),
				 interface_answers_own_arp(interface) ? "source rules" :
				 interface->source_rule		      ? "arp_ignore" :
							  "arp_ignore and source rules"),
			     "packets can arrive at the wrong port");
			return;
		}
	}
}

struct finding memlock_finding(const char *node, int64_t limit)
{
	return (struct finding){ .code = FINDING_MEMLOCK_LOW,
				 .node = node,
				 .fact = fmt("the memlock limit is %lld KiB",
					     (long long)limit / 1024),
				 .effect = "NCCL will fail to register its buffers" };
}

static const char *pkey_selector(struct variables variables)
{
	const char *name = variable_number(variables, "NCCL_IB_PKEY_VALUE", -1) >= 0 ?
				   "NCCL_IB_PKEY_VALUE" :
				   "NCCL_IB_PKEY";
	const char *value = variable_value(variables, name);

	return value ? fmt("%s=%s", name, value) : "NCCL's default index 0";
}

static void review_pkeys(const struct subject *subject)
{
	const struct nccl_usage *usage = &subject->usage;
	struct variables variables = subject->variables;
	struct strings devices = { 0 };
	int first = 0;

	if (usage->ports.n && usage->ports.at->pkey_index > 0 &&
	    variable_value(variables, "NVSHMEM_HCA_LIST"))
		FIND(subject->findings, FINDING_PKEY_UNUSABLE, subject->node->name,
		     "NVSHMEM always takes the pkey at index 0, and NCCL's is another",
		     "its traffic may not pass", "have that partition put at index 0");
	EACH(used, usage->ports) {
		int key = nccl_pkey_at(used->port, used->pkey_index);

		/* The table of some virtual functions cannot be read. */
		if (used->port->link_layer != LINK_INFINIBAND || !used->port->pkeys.n ||
		    key & PKEY_FULL_MEMBER)
			continue;
		first = devices.n ? first : key;
		PUSH(devices, port_short_name(used->port->device, used->port->number));
	}
	if (devices.n)
		FIND(subject->findings, FINDING_PKEY_UNUSABLE, subject->node->name,
		     fmt("%s selects %s on %s", pkey_selector(variables),
			 first ? fmt("pkey 0x%04x, a limited membership,", first) : "no pkey",
			 named_rails(devices, usage->ports.n)),
		     first ? "two limited members of a partition cannot talk" :
			     "NCCL's connections will fail",
		     .devices = devices);
	else if (variable_is_detected(variables, "NCCL_IB_PKEY_VALUE"))
		FIND(subject->findings, FINDING_PKEY_MISSING, subject->node->name,
		     fmt("pkey %s is not at one index on all rails",
			 variable_value(variables, "NCCL_IB_PKEY_VALUE")),
		     "only NCCL 2.32 and later will use it");
}

const char *review_rails(const struct subject *subject)
{
	const struct node *node = subject->node;
	struct strings keys = { 0 };

	review_gids(subject);
	review_users_values(subject);
	review_class(subject);
	review_shared_subnets(subject);
	if (memlock_is_low(node->memlock))
		PUSH(*subject->findings, memlock_finding(node->name, node->memlock));
	review_pkeys(subject);
	EACH(used, subject->usage.ports) {
		int key = nccl_pkey_at(used->port, used->pkey_index);

		if (!(key & PKEY_FULL_MEMBER))
			return NULL;
		strings_add_once(&keys, fmt("0x%04x", key));
	}
	strings_sort(&keys);
	return keys.n ? strings_join(keys, ",") : NULL;
}

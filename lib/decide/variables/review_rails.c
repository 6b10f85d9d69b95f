// SPDX-License-Identifier: GPL-2.0-or-later
/* What could still go wrong on the chosen ports, given the node's final variables and set-up. */
#include "decide/variables/variables.h"

struct rails {
	const struct node *node;
	const struct choice *choice;
	struct variables variables;
};

static const struct port *port_of(const struct rails *rails, const struct chosen_port *chosen)
{
	return inventory_port(rails->node->inventory, chosen->device, chosen->number);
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

static void review_gids(const struct rails *rails, struct findings *findings)
{
	struct gid_variables variables = gid_variables_of(rails->variables);
	struct strings names = { 0 };
	const char *selected = NULL;

	EACH(chosen, rails->choice->ports) {
		const struct port *port = port_of(rails, chosen);
		const struct gid *gid =
			port_gid(port, nccl_port_usage(port, rails->variables).gid_index);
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
	FIND(findings, FINDING_GID_MISMATCH, rails->node->name,
	     fmt("%s selects %s on %s", cause, selected,
		 names.n > 1 && names.n == rails->choice->ports.n ? "every rail" :
								    strings_join(names, ",")),
	     "connections may fail, or lose their traffic class",
	     variables.index ? "unset it: the index differs between nodes, and moves" : NULL);
}

/* NULL if the variable is unset, or its value is not the user's. */
static const char *users_value(const struct rails *rails, const char *name)
{
	const char *value = variable_value(rails->variables, name);

	return value && layer_is_user(variable_named(rails->variables, name)->winner->layer) ?
		       value :
		       NULL;
}

static void review_version(const struct rails *rails, struct findings *findings)
{
	const char *value = users_value(rails, "NCCL_IB_ROCE_VERSION_NUM");
	bool has_v2 = false;

	if (!value || nccl_roce_version(gid_variables_of(rails->variables)) != 1)
		return;
	EACH(gid, port_of(rails, rails->choice->ports.at)->gids)
		has_v2 |= gid->version == 2;
	if (has_v2 && rails->node->policy->roce_version != 1)
		FIND(findings, FINDING_VALUE_HARMFUL, rails->node->name,
		     fmt("NCCL_IB_ROCE_VERSION_NUM=%s selects RoCE v1", value),
		     "it crosses no router, and carries no traffic class");
}

static void review_crossing(const struct rails *rails, struct findings *findings)
{
	const char *value = users_value(rails, "NCCL_CROSS_NIC");

	if (value && strtol(value, NULL, 0) && rails->choice->isolated &&
	    rails->choice->ports.n > 1)
		FIND(findings, FINDING_VALUE_HARMFUL, rails->node->name,
		     fmt("NCCL_CROSS_NIC=%s lets a ring cross rails", value),
		     "no route joins them, so NCCL can hang");
}

/* The two lowest bits are ECN's, and choose no queue. */
static void review_class(const struct rails *rails, struct findings *findings)
{
	const struct variable *class = variable_named(rails->variables, "NCCL_IB_TC");

	if (!variable_value(rails->variables, "NCCL_IB_TC"))
		return;
	EACH(chosen, rails->choice->ports) {
		int forced = port_of(rails, chosen)->forced_class;

		if (forced != NO_CLASS && forced >> 2 != strtol(class->value, NULL, 0) >> 2) {
			FIND(findings, FINDING_CLASS_FORCED, rails->node->name,
			     fmt("sysfs forces traffic class %d (DSCP %d)", forced, forced >> 2),
			     fmt("it overrides NCCL_IB_TC=%s from %s", class->value,
				 class->winner->source));
			return;
		}
	}
}

static const struct gid *agreed_gid(const struct rails *rails, const struct chosen_port *chosen)
{
	return port_gid(port_of(rails, chosen), chosen->gid_index);
}

/* By default, any port answers ARP for every address, and one port sends for all of them. */
static void review_shared_subnets(const struct rails *rails, struct findings *findings)
{
	EACH(chosen, rails->choice->ports) {
		const struct gid *gid = agreed_gid(rails, chosen);
		const struct interface *interface =
			gid ? inventory_interface(rails->node->inventory, gid->interface) : NULL;

		if (!interface || gid->address.family != 4 ||
		    (interface_answers_own_arp(interface) && interface->source_rule))
			continue;
		EACH(each, rails->choice->ports) {
			const struct gid *other = agreed_gid(rails, each);

			if (!other || text_equal(other->interface, gid->interface) ||
			    !address_within(other->address, gid->address))
				continue;
			FIND(findings, FINDING_ARP_FLUX, rails->node->name,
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

void review_rails(const struct node *node, const struct choice *choice, struct variables variables,
		  struct findings *findings)
{
	struct rails rails = { node, choice, variables };

	review_gids(&rails, findings);
	review_version(&rails, findings);
	review_crossing(&rails, findings);
	review_class(&rails, findings);
	review_shared_subnets(&rails, findings);
	if (memlock_is_low(node->memlock))
		PUSH(*findings, memlock_finding(node->name, node->memlock));
}

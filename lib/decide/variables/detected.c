// SPDX-License-Identifier: GPL-2.0-or-later
/* Spells a node's choice as variables and facts. It sets nothing that NCCL gets right by itself. */
#include "decide/variables/variables.h"

struct detection {
	const struct node *node;
	const struct choice *choice;
	struct overrides overrides;
	VEC(const struct port *) ports; /* one for each of the choice's */
	struct settings settings;
	struct facts facts;
};

static struct override_list list_override(struct variables variables, const char *name)
{
	const char *value = variable_value(variables, name);

	/* NCCL passes over a list of interfaces that is one character long. */
	if (value && !value[1] && text_equal(name, "NCCL_SOCKET_IFNAME"))
		value = NULL;
	return (struct override_list){
		value, value && setting_narrows(variable_named(variables, name)->winner)
	};
}

struct overrides node_overrides(const struct node *node)
{
	struct variables variables = NODE_VARIABLES(
		node, "NCCL_IB_HCA", "NCCL_SOCKET_IFNAME", "NCCL_SOCKET_FAMILY",
		"NCCL_IB_GID_INDEX", "NCCL_IB_ADDR_FAMILY", "NCCL_IB_ADDR_RANGE",
		"NCCL_IB_ROCE_VERSION_NUM", "NCCL_NET", "NCCL_NET_PLUGIN", "NCCL_IB_DISABLE");

	return (struct overrides){
		.hcas = list_override(variables, "NCCL_IB_HCA"),
		.interfaces = list_override(variables, "NCCL_SOCKET_IFNAME"),
		.socket_family = variable_value(variables, "NCCL_SOCKET_FAMILY"),
		.gid = gid_variables_of(variables),
		.fabric = nccl_fabric(node->inventory, variables),
	};
}

static void claim(struct detection *detection, const char *name, const char *value,
		  const char *reason)
{
	PUSH(detection->settings, (struct setting){ name, value, reason, LAYER_DETECTED, false });
}

/*
 * The agreement names no GID for a port that has only link-local ones. It then takes the first of
 * the wanted RoCE version, since index 0 is version 1, whose packets carry no traffic class.
 */
static int wanted_gid(const struct detection *detection, size_t i)
{
	int version = roce_version_of(detection->node->policy, &detection->overrides,
				      detection->ports.at[i]);

	if (detection->choice->ports.at[i].gid_index != NO_GID)
		return detection->choice->ports.at[i].gid_index;
	EACH(gid, detection->ports.at[i]->gids)
		if (gid->version == version)
			return gid->index;
	return NO_GID;
}

/* One index serves all ports of a process. NO_GID if they need different ones. */
static int common_gid(const struct detection *detection)
{
	for (size_t i = 1; i < detection->ports.n; i++)
		if (wanted_gid(detection, i) != wanted_gid(detection, 0))
			return NO_GID;
	return wanted_gid(detection, 0);
}

static bool selects_agreed_gids(const struct detection *detection, struct gid_variables variables)
{
	for (size_t i = 0; i < detection->ports.n; i++) {
		int agreed = detection->choice->ports.at[i].gid_index;

		if (agreed != NO_GID && nccl_gid_index(detection->ports.at[i], variables) != agreed)
			return false;
	}
	return true;
}

static struct address own_gid_range(const struct detection *detection)
{
	struct address range = { 0 };

	for (size_t i = 0; i < detection->ports.n; i++) {
		const struct gid *gid = port_gid(detection->ports.at[i], wanted_gid(detection, i));

		if (gid)
			range = address_cover(range, address_alone(gid->address));
	}
	return range;
}

static bool steer_by_range(struct detection *detection, struct gid_variables variables,
			   struct address range)
{
	if (variables.range || !range.family)
		return false;
	variables.range = address_cidr(range);
	if (!selects_agreed_gids(detection, variables))
		return false;
	claim(detection, "NCCL_IB_ADDR_RANGE", variables.range,
	      "a port's first address is not the one that reaches the other nodes");
	return true;
}

/* An index is the last resort, as it differs between nodes and moves when addresses change. */
static void steer_gids(struct detection *detection)
{
	const struct policy *policy = detection->node->policy;
	struct gid_variables variables = detection->overrides.gid;
	struct address range = detection->choice->gid_range;
	int common = common_gid(detection);
	const char *index = common == NO_GID ? NULL : fmt("%d", common);

	detection->facts.value[FACT_GID_INDEX] = index;
	if (policy->roce_version == 1 && !variables.version) {
		variables.version = "1";
		claim(detection, "NCCL_IB_ROCE_VERSION_NUM", "1", "the policy's roce-version");
	}
	if (variables.index)
		return;
	if (!range.family) {
		if (index && common &&
		    (node_value(detection->node, "NCCL_IB_TC") || policy->roce_version))
			claim(detection, "NCCL_IB_GID_INDEX", index,
			      "on ports without an address, NCCL would take RoCE v1");
		return;
	}
	if (range.family == 6 && !variables.family) {
		variables.family = address_family_name(6);
		claim(detection, "NCCL_IB_ADDR_FAMILY", variables.family, "the rails use IPv6");
	}
	/* An index would silently overrule a range or family that someone has set. */
	if (detection->overrides.gid.range || detection->overrides.gid.family)
		index = NULL;
	if (!selects_agreed_gids(detection, variables) &&
	    !steer_by_range(detection, variables, range) &&
	    !steer_by_range(detection, variables, own_gid_range(detection)) && index)
		claim(detection, "NCCL_IB_GID_INDEX", index,
		      "no address range selects the agreed GIDs");
}

/* NCCL_IB_PKEY is an index into each port's table, not the key. */
static void claim_pkey(struct detection *detection, int pkey, const char *origin)
{
	int index = nccl_pkey_index(detection->ports.at[0], pkey);
	bool same_index = true;

	detection->facts.value[FACT_PKEY] = fmt("0x%x", pkey & ~PKEY_FULL_MEMBER);
	EACH(port, detection->ports)
		same_index &= nccl_pkey_index(*port, pkey) == index;
	if (same_index && index >= 0)
		claim(detection, "NCCL_IB_PKEY", fmt("%d", index),
		      fmt("this node's index of pkey 0x%04x%s", pkey, origin));
	/* A key by value would silently overrule an index that someone has set. */
	if (!same_index && !node_value(detection->node, "NCCL_IB_PKEY"))
		claim(detection, "NCCL_IB_PKEY_VALUE", fmt("0x%x", pkey),
		      "the pkey is at different indexes on this node's ports");
}

/* The list in /etc/nccl.conf may give each port's rail and plane, by which NCCL pairs ports. */
static const char *hca_list(const struct detection *detection)
{
	const char *replaced =
		detection->overrides.hcas.narrows ? detection->overrides.hcas.value : "";
	struct filter filter = filter_parse(replaced, FILTER_MAX_HCAS);
	struct strings items = { 0 };

	EACH(port, detection->choice->ports) {
		const struct filter_item *item = filter_find(&filter, port->device, port->number);

		PUSH(items, fmt("%s%s", port_name(port->device, port->number),
				item ? item->rail_and_plane : ""));
	}
	return fmt("=%s", strings_join(items, ","));
}

static void claim_routing(struct detection *detection)
{
	const struct choice *choice = detection->choice;

	if (choice->isolated)
		claim(detection, "NCCL_CROSS_NIC", "0", "no route joins the rails");
	if (choice->needs_pxn)
		claim(detection, "NCCL_PXN_DISABLE", "0",
		      "without PXN, RCCL crosses isolated rails");
	if (choice->subnet_routing)
		claim(detection, "NCCL_IB_SUBNET_AWARE_ROUTING", "1",
		      "ports of the same index are not in the same subnet");
	if (choice->subnet_routing && choice->subnet_routing != 24 && choice->gid_range.family == 4)
		claim(detection, "NCCL_IB_SUBNET_PREFIX_LEN", fmt("%d", choice->subnet_routing),
		      "the length of the rails' subnets");
}

static void claim_rails(struct detection *detection)
{
	const struct choice *choice = detection->choice;

	EACH(port, choice->ports)
		PUSH(detection->ports,
		     inventory_port(detection->node->inventory, port->device, port->number));
	if (!detection->ports.n)
		return;
	detection->facts.value[FACT_HCAS] = choice_ports(choice);
	claim(detection, "NCCL_IB_HCA", hca_list(detection), choice->rails_reason);
	claim_routing(detection);
	/* Queue pairs that the GPU drives skip sysfs, and would otherwise use another class. */
	if (choice->class_forced)
		claim(detection, "NCCL_IB_TC", fmt("%d", choice->forced_class),
		      "the class that sysfs forces on the rails");
	if (detection->ports.at[0]->link_layer == LINK_ROCE)
		steer_gids(detection);
	else if (detection->node->policy->pkey)
		claim_pkey(detection, detection->node->policy->pkey, "");
	else if (choice->pkey)
		claim_pkey(detection, choice->pkey, ", of which all nodes are full members");
}

static void claim_interfaces(struct detection *detection)
{
	const struct choice *choice = detection->choice;
	const struct override_list *overrides = &detection->overrides.interfaces;
	const char *best = choice->interfaces.at[0];
	const char *all = strings_join(choice->interfaces, ",");
	const struct address *address = interface_address(
		inventory_interface(detection->node->inventory, best), choice->family);

	detection->facts.value[FACT_ADDRESS] = address ? address_host(*address) : NULL;
	detection->facts.value[FACT_SUBNET] =
		choice->subnet.family == 4 ? address_cidr(choice->subnet) : NULL;
	if (choice->master.family)
		detection->facts.value[FACT_MASTER_ADDR] = address_host(choice->master);
	/* Gloo and the others cannot be told a family, and would take the unproven IPv4 address. */
	if (!choice->needs_family) {
		detection->facts.value[FACT_IFNAME] = best;
		detection->facts.value[FACT_IFNAMES] = all;
		claim(detection, "GLOO_SOCKET_IFNAME", best, choice->network_reason);
	}
	/* A family could change which interface the user's list selects. */
	if (overrides->value && !overrides->narrows)
		return;

	struct strings names = { 0 };
	EACH(interface, detection->node->inventory->interfaces)
		PUSH(names, interface->name);
	claim(detection, "NCCL_SOCKET_IFNAME", filter_of_interfaces(choice->interfaces, names),
	      choice->network_reason);
	claim(detection, "NCCL_SOCKET_FAMILY", address_family_name(choice->family),
	      "the family of the chosen network");
}

struct variables node_variables(const struct node *node, const struct choice *choice)
{
	const struct strings all = { 0 };

	if (!choice)
		return node_settle(node, (struct settings){ 0 }, node->facts, all);

	struct detection detection = { node, choice, node_overrides(node), .facts = node->facts };
	const char **facts = detection.facts.value;
	claim_rails(&detection);
	if (choice->transport == TRANSPORT_FORCED_TCP) {
		/* HPC-X's net plugin ignores the first, and NCCL before 2.10 the second. */
		claim(&detection, "NCCL_IB_DISABLE", "1", choice->rails_reason);
		claim(&detection, "NCCL_NET", "Socket", choice->rails_reason);
	}
	if (choice->net_plugin)
		claim(&detection, "NCCL_NET_PLUGIN", choice->net_plugin,
		      "the first of the policy's net-plugin list that every node has");
	if (choice->interfaces.n)
		claim_interfaces(&detection);
	else if (node->alone)
		facts[FACT_MASTER_ADDR] = facts[FACT_ADDRESS] = "127.0.0.1";
	if (choice->master_port)
		facts[FACT_MASTER_PORT] = fmt("%d", choice->master_port);
	return node_settle(node, detection.settings, detection.facts, all);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "env/node.h"

#include "nccl/net.h"

/*
 * Slurm gives a step on one node no access to Slingshot, and NCCL has no fallback from a network
 * that NCCL_NET names. Left unnamed, the plugin is still NCCL's first choice.
 */
static bool forces_absent_net(const struct node *node, const struct setting *setting)
{
	return node->one_node_step && text_equal(setting->name, "NCCL_NET") &&
	       (setting->layer == LAYER_DEFAULT_PROFILE || setting->layer == LAYER_NAMED_PROFILE) &&
	       nccl_net_is_external(setting->value);
}

/* Adds the claims of the policy and the user, on the named variables or with no names on all. */
static struct variables settle(const struct node *node, struct settings claims, struct facts facts,
			       struct strings names)
{
	EACH(setting, node->policy->settings)
		if ((!names.n || strings_have(names, setting->name)) &&
		    !forces_absent_net(node, setting))
			PUSH(claims, *setting);
	EACH(setting, node->user_settings)
		if (!names.n || strings_have(names, setting->name))
			PUSH(claims, *setting);
	return variables_settle(claims, node->policy->ignore_user, facts);
}

struct variables node_variables(const struct node *node, const struct choice *choice)
{
	struct facts facts = node->facts;
	struct settings detected = { 0 };

	if (choice)
		detected = detected_settings(node, choice, &facts);
	return settle(node, detected, facts, (struct strings){ 0 });
}

struct variables node_variables_named(const struct node *node, struct strings names)
{
	return settle(node, (struct settings){ 0 }, node->facts, names);
}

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

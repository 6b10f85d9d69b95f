// SPDX-License-Identifier: GPL-2.0-or-later
#include "nccl/node.h"

#include "nccl/usage.h"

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

struct variables node_settle(const struct node *node, struct settings claims, struct facts facts,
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

bool node_has(const struct node *node, const struct choice *choice)
{
	EACH(port, choice->ports)
		if (!inventory_port(node->inventory, port->device, port->number))
			return false;
	EACH(name, choice->interfaces)
		if (!inventory_interface(node->inventory, *name))
			return false;
	return !choice->net_plugin || text_equal(choice->net_plugin, "none") ||
	       strings_have(node->policy->net_plugins, choice->net_plugin);
}

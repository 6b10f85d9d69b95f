// SPDX-License-Identifier: GPL-2.0-or-later
#include "env/node.h"

struct variables node_variables(const struct node *node, const struct choice *choice)
{
	struct facts facts = node->facts;
	struct settings claims = { 0 };

	if (choice)
		claims = detected_settings(node, choice, &facts);
	EACH(setting, node->policy->settings)
		PUSH(claims, *setting);
	EACH(setting, node->outside)
		PUSH(claims, *setting);
	return variables_settle(claims, node->policy->ignore_user, facts);
}

static struct given_list given_list(struct variables variables, const char *name)
{
	const char *value = variable_value(variables, name);

	/* NCCL passes over a list of interfaces that is one character long. */
	if (value && !value[1] && text_equal(name, "NCCL_SOCKET_IFNAME"))
		value = NULL;
	return (struct given_list){
		value, value && setting_narrows(variable_named(variables, name)->winner)
	};
}

struct given node_given(const struct node *node)
{
	struct variables variables = node_variables(node, NULL);

	return (struct given){
		.hcas = given_list(variables, "NCCL_IB_HCA"),
		.interfaces = given_list(variables, "NCCL_SOCKET_IFNAME"),
		.socket_family = variable_value(variables, "NCCL_SOCKET_FAMILY"),
		.gid = gid_variables_of(variables),
		.fabric = nccl_fabric(node->inventory, variables),
	};
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/variables/variables.h"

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

// SPDX-License-Identifier: GPL-2.0-or-later
/* Settings that are well formed, and may suit another step, but cannot work with this one. */
#include <string.h>

#include "decide/variables/variables.h"
#include "nccl/net.h"

static const char *cited(struct variables variables, const char *name)
{
	const struct variable *variable = variable_named(variables, name);

	return fmt("%s=%s from %s", name, variable->value, variable->winner->source);
}

void review_graph(const struct node *node, struct variables variables, struct findings *findings)
{
	const char *gpus = node->facts.value[FACT_GPUS];

	if (gpus && node->graph_gpus > strtol(gpus, NULL, 10) &&
	    variable_value(variables, "NCCL_GRAPH_FILE"))
		FIND(findings, FINDING_GRAPH_MISMATCH, node->name,
		     fmt("%s is for %d GPUs a node, and the step has %s",
			 cited(variables, "NCCL_GRAPH_FILE"), node->graph_gpus, gpus),
		     "NCCL will fail to start");
}

/* A host's name is not looked up, as that could hold up the launch. */
void review_comm_id(const struct node *node, struct variables variables,
		    const struct nccl_usage *usage, struct findings *findings)
{
	const char *value = variable_value(variables, "NCCL_COMM_ID");
	const char *fault = NULL;
	struct address root;

	if (!nccl_comm_id_address(value, &root))
		return;
	if (!usage->bootstrap.interface && !node->inventory->interfaces_left_out)
		fault = "is in the subnet of no interface";
	else if (usage->bootstrap.interface && !node->alone &&
		 text_equal(usage->bootstrap.interface->name, "lo"))
		fault = "leads each node to itself";
	if (fault)
		FIND(findings, FINDING_COMM_ID_UNREACHABLE, node->name,
		     fmt("%s %s", cited(variables, "NCCL_COMM_ID"), fault),
		     "NCCL will fail to start, whatever NCCL_SOCKET_IFNAME says");
}

/* As when "hostname -I" gives a container bridge's address first, which every node has. */
static bool leads_to_itself(const struct node *node, const struct choice *choice)
{
	bool held = false;

	EACH(interface, node->inventory->interfaces)
		EACH(address, interface->addresses) {
			if (address_same_host(*address, choice->master))
				return false;
			held |= address_same_host(*address, node->master_address) &&
				!interface->hardware &&
				!strings_have(choice->interfaces, interface->name);
		}
	return held && choice->master.family;
}

/* A loopback address is right for tasks that meet only within each node. */
void review_master(const struct node *node, const struct choice *choice, struct variables variables,
		   struct findings *findings)
{
	const char *settled = variable_value(variables, "MASTER_ADDR");
	const char *fault = NULL;

	if (!node->master_address.family || !address_routable(node->master_address) ||
	    (settled && !text_equal(settled, node->master_host)))
		return;
	EACH(address, choice->unreachable)
		if (address_same_host(*address, node->master_address))
			fault = "to which TCP connections have just failed";
	if (leads_to_itself(node, choice))
		fault = "a virtual interface that other nodes have too";

	const char *host = address_host(node->master_address);
	if (fault)
		FIND(findings, FINDING_MASTER_UNREACHABLE, NULL,
		     fmt("MASTER_ADDR%s is %s, %s",
			 text_equal(host, node->master_host) ? "" : fmt("=%s", node->master_host),
			 host, fault),
		     "PyTorch's ranks will wait for each other in vain",
		     choice->master.family ?
			     fmt("set it to %s, or unset it and say --nccl-profile=torch",
				 address_host(choice->master)) :
			     NULL);
}

/* libfabric then finds no provider, and NCCL goes on without its plugin, and without a word. */
void review_fabric(const struct node *node, struct variables variables, struct findings *findings)
{
	if (node->policy->fabric == FABRIC_EXTERNAL && !*node->inventory->external_fabric &&
	    text_equal(variable_value(variables, "FI_PROVIDER"), "efa"))
		FIND(findings, FINDING_VALUE_HARMFUL, node->name,
		     fmt("%s finds no EFA adapter", cited(variables, "FI_PROVIDER")),
		     "NCCL is left to choose, and may use TCP",
		     "choose the profile of this cluster's fabric, or \"auto\"");
}

/* NULL if the key can carry traffic. The table of some virtual functions cannot be read. */
static const char *pkey_fault(const struct used_port *used)
{
	int key = nccl_pkey_at(used->port, used->pkey_index);

	if (used->port->link_layer != LINK_INFINIBAND || !used->port->pkeys.n ||
	    key & PKEY_FULL_MEMBER)
		return NULL;
	return key ? fmt("pkey 0x%04x, a limited membership,", key) : "no pkey";
}

static const char *pkey_selector(struct variables variables)
{
	if (variable_number(variables, "NCCL_IB_PKEY_VALUE", -1) >= 0)
		return fmt("NCCL_IB_PKEY_VALUE=%s",
			   variable_value(variables, "NCCL_IB_PKEY_VALUE"));
	if (variable_value(variables, "NCCL_IB_PKEY"))
		return fmt("NCCL_IB_PKEY=%s", variable_value(variables, "NCCL_IB_PKEY"));
	return "NCCL's default index 0";
}

void review_pkeys(const struct node *node, struct variables variables,
		  const struct nccl_usage *usage, struct findings *findings)
{
	struct strings devices = { 0 };
	const struct used_port *first = NULL;

	if (usage->ports.n && usage->ports.at->pkey_index > 0 &&
	    variable_value(variables, "NVSHMEM_HCA_LIST"))
		FIND(findings, FINDING_PKEY_UNUSABLE, node->name,
		     "NVSHMEM always takes the pkey at index 0, and NCCL's is another",
		     "its traffic may not pass", "have that partition put at index 0");
	EACH(used, usage->ports)
		if (pkey_fault(used)) {
			PUSH(devices, port_short_name(used->port->device, used->port->number));
			first = first ? first : used;
		}
	if (first)
		FIND(findings, FINDING_PKEY_UNUSABLE, node->name,
		     fmt("%s selects %s on %s", pkey_selector(variables), pkey_fault(first),
			 devices.n > 1 && devices.n == usage->ports.n ? "every rail" :
									strings_join(devices, ",")),
		     nccl_pkey_at(first->port, first->pkey_index) ?
			     "two limited members of a partition cannot talk" :
			     "NCCL's connections will fail",
		     .devices = devices);
	else if (variable_is_detected(variables, "NCCL_IB_PKEY_VALUE"))
		FIND(findings, FINDING_PKEY_MISSING, node->name,
		     fmt("pkey %s is not at one index on all rails",
			 variable_value(variables, "NCCL_IB_PKEY_VALUE")),
		     "only NCCL 2.32 and later will use it");
}

const char *pkeys_in_use(const struct nccl_usage *usage)
{
	struct strings keys = { 0 };

	EACH(used, usage->ports) {
		int key = nccl_pkey_at(used->port, used->pkey_index);

		if (!(key & PKEY_FULL_MEMBER))
			return NULL;
		strings_add_once(&keys, fmt("0x%04x", key));
	}
	strings_sort(&keys);
	return keys.n ? strings_join(keys, ",") : NULL;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Settings that are well formed, and may suit another step, but cannot work with this one. */
#include "decide/variables/variables.h"
#include "nccl/net.h"

void review_graph(const struct subject *subject)
{
	const struct node *node = subject->node;
	const char *gpus = node->facts.value[FACT_GPUS];

	if (gpus && node->graph_gpus > strtol(gpus, NULL, 10) &&
	    variable_value(subject->variables, "NCCL_GRAPH_FILE"))
		FIND(subject->findings, FINDING_GRAPH_MISMATCH, node->name,
		     fmt("%s is for %d GPUs a node, and the step has %s",
			 cited(subject, "NCCL_GRAPH_FILE"), node->graph_gpus, gpus),
		     "NCCL will fail to start");
}

/* NULL if it has none. A host's name is not looked up, as that could hold up the launch. */
static const char *comm_id_fault(const struct subject *subject)
{
	const struct interface *bootstrap = subject->usage.bootstrap.interface;
	struct address root;

	if (!nccl_comm_id_address(variable_value(subject->variables, "NCCL_COMM_ID"), &root))
		return NULL;
	if (!bootstrap && !subject->node->inventory->interfaces_left_out)
		return "is in the subnet of no interface";
	if (bootstrap && !subject->node->alone && text_equal(bootstrap->name, "lo"))
		return "leads each node to itself";
	return NULL;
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
static void review_master(const struct node *node, const struct choice *choice, const char *settled,
			  struct findings *findings)
{
	const char *fault = NULL;

	if (!address_routable(node->master_address) ||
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

void review_step(const struct subject *subject)
{
	const struct node *node = subject->node;
	const char *fault = comm_id_fault(subject);

	if (fault)
		FIND(subject->findings, FINDING_COMM_ID_UNREACHABLE, node->name,
		     fmt("%s %s", cited(subject, "NCCL_COMM_ID"), fault),
		     "NCCL will fail to start, whatever NCCL_SOCKET_IFNAME says");
	if (!subject->choice || node->alone)
		return;
	review_master(node, subject->choice, variable_value(subject->variables, "MASTER_ADDR"),
		      subject->findings);
	/* libfabric then finds no provider, and NCCL goes on without its plugin, and silently. */
	if (node->policy->fabric == FABRIC_EXTERNAL && !*node->inventory->external_fabric &&
	    text_equal(variable_value(subject->variables, "FI_PROVIDER"), "efa"))
		FIND(subject->findings, FINDING_VALUE_HARMFUL, node->name,
		     fmt("%s finds no EFA adapter", cited(subject, "FI_PROVIDER")),
		     "NCCL is left to choose, and may use TCP",
		     "choose the profile of this cluster's fabric, or \"auto\"");
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/ports.h"

uint64_t gpus_within(const struct offered_port *port, enum distance distance)
{
	uint64_t gpus = 0;

	for (size_t gpu = 0; gpu < port->to_gpus.n; gpu++)
		gpus |= (uint64_t)(port->to_gpus.at[gpu] <= distance) << gpu;
	return gpus;
}

/* clang-format off */
const struct fault_text fault_texts[PORT_FAULTS] = {
	[FAULT_DOWN] = { "is down", "are down", "have the ports repaired" },
	[FAULT_INIT] = { "waits for the subnet manager", "wait for the subnet manager",
		"have the subnet manager started" },
	[FAULT_DENIED] = { "does not open for this user", "do not open for this user",
		"have /dev/infiniband/uverbs* opened to all users" },
	[FAULT_NO_PROVIDER] = { "has no verbs provider", "have no verbs provider",
		"have ibverbs-providers, or the maker's provider, installed" },
	[FAULT_HUNG] = { "does not answer", "do not answer", NULL },
	[FAULT_BELOW_MIN_RATE] = { "is below min-rate", "are below min-rate",
		"have the links checked, or min-rate lowered" },
	[FAULT_NO_PKEY] = { "lacks the policy's pkey", "lack the policy's pkey",
		"check the policy's pkey and the subnet manager's partitions" },
	[FAULT_SLOW] = { "runs at only", "run at only", NULL },
	[FAULT_NO_ADDRESS] = { "has no usable IP address", "have no usable IP address",
		"check the ports' addresses with \"snccl show\"" },
	[FAULT_SAME_ADDRESS] = { "has the same IP address as another node",
		"have the same IP addresses as another node",
		"check the ports' addresses with \"snccl show\"" },
	[FAULT_NO_ROUTE] = { "has no route to the other nodes' ports",
		"have no route to the other nodes' ports",
		"check the ports' addresses and routes, or name the rails with \"hcas\"" },
	[FAULT_DEAD] = { "is active but passes no RDMA traffic", "are active but pass no RDMA traffic",
		"run \"snccl check\", and have the cables, VLANs and partitions checked" },
	[FAULT_NO_PEER] = { "leads to no other node", "lead to no other node",
		"check the ports' addresses and routes, or name the rails with \"hcas\"" },
};
/* clang-format on */

const char *fault_words(enum port_fault fault)
{
	return fault == FAULT_SLOW ? "is too slow" : fault_texts[fault].one;
}

bool divides_evenly(size_t rails, size_t gpus)
{
	return rails && (!gpus || rails % gpus == 0 || gpus % rails == 0);
}

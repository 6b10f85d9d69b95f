// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/task_view.h"

#include <unistd.h>

#include "decide/variables/variables.h"

/* Missing libraries are only a guess, so by themselves they stop no task. */
unsigned int task_fatal_trouble(const struct policy *policy)
{
	bool needs_rdma = policy->fabric == FABRIC_IB || policy->fabric == FABRIC_ROCE;

	return (needs_rdma ? TROUBLE_DEVICES : 0) |
	       (policy->fail.has[FINDING_DEVICES_HIDDEN] ? TROUBLE_DEVICES | TROUBLE_SOME_DEVICES :
							   0) |
	       (policy->fail.has[FINDING_VERBS_MISSING] ? TROUBLE_VERBS : 0) |
	       (policy->fail.has[FINDING_MEMLOCK_LOW] ? TROUBLE_MEMLOCK : 0);
}

struct findings task_findings(const struct node *described, struct task_view view)
{
	unsigned int fatal = task_fatal_trouble(described->policy);
	const char *node = described->name;
	struct findings findings = { 0 };

	if (view.trouble & TROUBLE_DEVICES)
		FIND(&findings, FINDING_DEVICES_HIDDEN, node,
		     "tasks cannot open the chosen devices in /dev/infiniband",
		     fatal & TROUBLE_DEVICES ?
			     "they do not start without RDMA" :
			     "NCCL will use TCP, over an interface of its own choice",
		     .severity = error_if(fatal & TROUBLE_DEVICES));
	else if (view.trouble & TROUBLE_VERBS)
		FIND(&findings, FINDING_VERBS_MISSING, node,
		     "tasks see no libibverbs, or no provider for the chosen ports",
		     "NCCL will use TCP, over an interface of its own choice");
	if (view.trouble & TROUBLE_SOME_DEVICES)
		FIND(&findings, FINDING_DEVICES_HIDDEN, node,
		     "tasks can open only some of the chosen devices in /dev/infiniband",
		     "NCCL passes over the others, and crosses the rails if other nodes have more");
	/* A limit that the node knew of has been told with the launch. */
	if (view.trouble & TROUBLE_MEMLOCK && !memlock_is_low(described->memlock) && getuid() != 0)
		PUSH(findings, memlock_finding(node, (int64_t)view.memlock));
	return findings_judged(findings, &described->policy->fail, &described->policy->quiet);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/node.h"

#include <sys/resource.h>
#include <unistd.h>

#include "probe/open_devices.h"
#include "probe/probe.h"
#include "probe/software.h"
#include "probe/user_settings.h"

struct node node_describe(const struct setup *setup)
{
	const struct job_step *step = &setup->step;
	bool one_node = step->in_step.nodes == 1;
	struct policy *policy = NEW(struct policy);
	struct node node = {
		.name = step->options.node,
		.policy = policy,
		.facts = setup_facts(setup, NULL),
		.alone = one_node && setup->duties.source != FROM_JOB,
		.one_node_step = step->one_node || (one_node && !setup->options.for_script),
		.memlock = MEMLOCK_UNLIMITED,
	};

	*policy = setup->policy;
	if (policy->mode == MODE_OFF || !(setup->sets || setup->probes || setup->watches))
		return node;
	software_expand_folders(policy);
	node.user_settings = user_settings_read(policy, step->environment.at);
	node.graph_gpus = user_graph_gpus(&node, step->environment.at);
	return node;
}

struct node node_probe(const struct setup *setup, const struct node *described)
{
	struct inventory *inventory = NEW(struct inventory);
	struct node node = *described;
	struct rlimit limit;

	/* The handshake uses the devices that the probe opens, and choose() closes them. */
	if (setup->source == FROM_STEP && !setup->policy.no_handshake)
		open_devices_keep();
	*inventory = probe_node(node.name);
	node.inventory = inventory;
	/* root may lock any amount. */
	if (getuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
		node.memlock = step_memlock(&setup->step, inventory->memlock,
					    limit.rlim_max > INT64_MAX ? MEMLOCK_UNLIMITED :
									 (int64_t)limit.rlim_max);
	return node;
}

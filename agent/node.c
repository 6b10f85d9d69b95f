// SPDX-License-Identifier: GPL-2.0-or-later
/* The stages that look at the node. */
#include "agent/agent.h"

#include <sys/resource.h>

#include "probe/probe.h"
#include "probe/software.h"
#include "probe/verbs.h"
#include "util/timed_call.h"

#define FILES_PATIENCE_MS 2000
#define LEAST_FILES_PATIENCE_MS 250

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
		.master_host = step_variable(step, "MASTER_ADDR"),
		.memlock = MEMLOCK_UNLIMITED,
	};

	if (node.master_host)
		address_parse(node.master_host, &node.master_address);
	/* A wildcard stands for nothing until the folders have been listed. */
	*policy = setup->policy;
	policy->settings = (struct settings){ 0 };
	EACH(setting, setup->policy.settings)
		if (!setting->prepend || !strpbrk(setting->value, "*?["))
			PUSH(policy->settings, *setting);
	node.user_settings = user_settings_in(&setup->policy, step->environment.at);
	return node;
}

struct node node_probe(const struct setup *setup, const struct node *described)
{
	struct inventory *inventory = NEW(struct inventory);
	struct node node = *described;
	int left = clock_left(setup->step.options.deadline);
	struct rlimit limit;

	/* Only where other nodes depend on it is a late node worth the tasks' time. */
	*inventory = setup->duties.probes && !node.alone && setup->source != FROM_NOWHERE ?
			     probe_tree("", node.name, left / 2) :
			     probe_node(node.name);
	node.inventory = inventory;
	/* The handshake uses the devices that the probe has opened, and choose() closes them. */
	if (setup->source != FROM_STEP)
		verbs_close_devices(inventory);
	/* root may lock any amount. */
	if (getuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
		node.memlock = step_memlock(&setup->step, inventory->memlock,
					    limit.rlim_max > INT64_MAX ? MEMLOCK_UNLIMITED :
									 (int64_t)limit.rlim_max);
	return node;
}

/* It belongs to the thread that reads the files, which may never return. */
struct file_inquiry {
	struct job_step step;
	struct policy policy;
	struct node node;
};

/* The step's environment, with a first PWD that is the tasks' own under --chdir. */
static const char *const *in_tasks_folder(const struct job_step *step)
{
	const char *folder = step_variable(step, FOLDER_VARIABLE);
	const char *callers = step_variable(step, "PWD");
	struct strings environment = { 0 };

	if (!folder || (*folder != '/' && !callers))
		return step->environment.at;
	PUSH(environment, fmt("PWD=%s/%s", *folder == '/' ? "" : callers, folder));
	strings_append(&environment, step->environment);
	PUSH(environment, NULL);
	return environment.at;
}

static void read_files(void *data)
{
	struct file_inquiry *inquiry = data;
	const char *const *environment = in_tasks_folder(&inquiry->step);
	struct node *node = &inquiry->node;

	software_expand_folders(&inquiry->policy);
	node->policy = &inquiry->policy;
	node->user_settings = user_settings_read(node->policy, environment);
	node->graph_gpus = user_graph_gpus(node, environment);
	if (node->inventory)
		software_find_net_plugins(node, step_variable(&inquiry->step, "LD_LIBRARY_PATH"));
}

struct node node_read_files(const struct setup *setup, const struct node *probed)
{
	struct file_inquiry *inquiry = NEW(struct file_inquiry);
	int patience = MIN(FILES_PATIENCE_MS, clock_left(setup->step.options.deadline) / 2);
	struct node late = *probed;

	if (!setup->sets && !setup->probes && !setup->watches)
		return *probed;
	*inquiry = (struct file_inquiry){ setup->step, setup->policy, *probed };
	inquiry->policy.settings = (struct settings){ 0 };
	EACH(setting, setup->policy.settings)
		PUSH(inquiry->policy.settings, *setting);
	late.late_files = timed_call_start(read_files, inquiry);
	return timed_call_wait(late.late_files,
			       clock_ms() + MAX(patience, LEAST_FILES_PATIENCE_MS)) ?
		       inquiry->node :
		       late;
}

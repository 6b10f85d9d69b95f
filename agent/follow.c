// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mpirun starts the ranks on its own node itself, with whatever the script has exported or unset,
 * and the others through its daemons. snccl cannot reach the former, so it is the daemons that give
 * way: even against a pin, if ranks that differ in the variable would hang.
 */
#include "agent/agent.h"

#include "decide/compare.h"
#include "nccl/variable.h"

#define HCA "NCCL_IB_HCA"
#define REASON "as in the job's script"

static const char *in_script(const struct setup *setup, const char *name)
{
	return step_variable(&setup->step, fmt(CALLER_PREFIX "%s", name));
}

/* NCCL's variables that the script has exported or unset itself, and all their prefixed copies. */
static struct strings names_to_follow(const struct setup *setup)
{
	const char *record = in_script(setup, RECORD_VARIABLE);
	struct strings given = { 0 };
	struct strings names = { 0 };
	struct record_entry entry;

	for (int i = 0; record && i < RECORD_MAX_ENTRIES && record_next(&record, &entry); i++) {
		const char *value = in_script(setup, entry.name);
		bool kept = value && !record_undo(&entry, value) && variable_is_nccls(entry.name);

		if (strstr(entry.name, "NCCL_"))
			PUSH(*(kept ? &given : &names), text_copy(entry.name));
	}
	EACH(variable, setup->step.environment) {
		const char *rest = text_after(*variable, CALLER_PREFIX);
		const char *name = rest ? text_slice(rest, strcspn(rest, "=")) : NULL;

		if (name && !strings_have(given, name) && names.n < RECORD_MAX_ENTRIES)
			strings_add_once(&names, name);
	}
	KEEP(name, names, variable_name_valid(*name) && !text_after(*name, "SNCCL_"));
	return names;
}

/* Where the script has no value, NCCL reads its files, which are taken to be as on this node. */
static const char *scripts_value(const struct setup *setup, const struct node *node,
				 const char *name)
{
	const char *exported = in_script(setup, name);
	const struct setting *line = NULL;

	EACH(setting, node->user_settings)
		if (layer_is_file(setting->layer) && text_equal(setting->name, name) &&
		    (!line || setting->layer >= line->layer))
			line = setting;
	return exported || !line ? exported : line->value;
}

/* Each sender's traffic class is its own affair, so a pin of it is worth keeping. */
static bool must_be_alike(const char *name)
{
	struct strings classes =
		text_split("NCCL_IB_TC NCCL_IB_FIFO_TC NCCL_GIN_IB_TC NCCL_IB_SL", " ");

	return text_equal(name, HCA) || (variable_must_match(name) && !strings_have(classes, name));
}

static void follow(const struct setup *setup, const char *name, const char *value,
		   struct variables *variables, struct findings *findings)
{
	const struct variable *own = variable_named(*variables, name);
	bool pinned = own && own->winner && layer_is_pin(own->winner->layer);
	bool ignored = own && own->ignored.n;
	const char *has = value ? fmt("%s=%s", name, value) : fmt("no %s", name);

	if (text_equal(value && *value ? value : NULL, variable_value(*variables, name)) ||
	    (!own && !must_be_alike(name)))
		return;
	/* Then the site has the step refused, which splits nothing either. */
	if (value && ((pinned && setup->policy.fail.has[FINDING_VALUE_PINNED]) ||
		      (ignored && setup->policy.fail.has[FINDING_VALUE_IGNORED])))
		return;
	if ((pinned || ignored) && !must_be_alike(name)) {
		FIND(findings, FINDING_RANKS_DIFFER, NULL,
		     fmt("the ranks that the launcher starts itself%s have %s",
			 setup->step.script.node ? fmt(", on %s,", setup->step.script.node) : "",
			 has),
		     "the site's policy holds for all others");
		variables_override(variables, name, own->value, pinned ? own->winner->source : "");
		return;
	}
	if (pinned || ignored)
		FIND(findings, FINDING_SCRIPT_PORTS_KEPT, NULL, fmt("the job's script has %s", has),
		     "this step follows it, in place of what the policy says, so that its ranks are "
		     "like those that the script starts itself");
	variables_override(variables, name, value, REASON);
}

static size_t count_ports(struct variables variables, const char *list,
			  const struct node_group *group)
{
	return nccl_fabric(NULL, variables) == FABRIC_AUTO ? ports_admitted(group->ports, list).n :
							     0;
}

/* NCCL pairs ports by index, so each node must have as many as the script's. */
static void even_ports(const struct setup *setup, const struct node *node,
		       struct variables *variables, struct findings *findings)
{
	const struct node_group *here = job_agreement_group(setup->agreement, node->name);
	const struct node_group *there =
		job_agreement_group(setup->agreement, setup->step.script.node);
	const char *scripts = scripts_value(setup, node, HCA);

	/* A node without GPUs has no say on rails, and runs no rank that uses them. */
	if (!here || !there || !here->choice.rails_reason || !there->choice.rails_reason)
		return;

	size_t wanted = count_ports(*variables, scripts, there);
	size_t has = count_ports(*variables, variable_value(*variables, HCA), here);
	/* The job has been told if no one list fits all its nodes, and so the script has none. */
	if (has != wanted && count_ports(*variables, scripts, here) == wanted)
		variables_override(variables, HCA, scripts, REASON);
	else if (has != wanted)
		FIND(findings, FINDING_PORTS_SPLIT, node->name,
		     fmt("this step has %s, and the job's script has %zu",
			 text_counted(has, "port"), wanted),
		     "if the script starts ranks itself, as mpirun does, NCCL may hang or fail");
}

struct variables follow_script(const struct setup *setup, const struct node *node,
			       struct variables variables, struct findings *findings)
{
	struct strings names = names_to_follow(setup);

	EACH(name, names)
		follow(setup, *name, scripts_value(setup, node, *name), &variables, findings);
	if (setup->agreement && step_variable(&setup->step, CALLER_VARIABLE))
		even_ports(setup, node, &variables, findings);
	return variables;
}

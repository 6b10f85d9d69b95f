// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/follow.h"

#include "decide/portable.h"
#include "nccl/usage.h"
#include "slurm/handoff/exported.h"
#include "slurm/handoff/handoff.h"

#define HCA "NCCL_IB_HCA"
#define REASON "as many ports as the job's script has"

static const char *const names[] = PORT_VARIABLES;

static const char *exported_by_script(const struct setup *setup, const char *name)
{
	return step_variable(&setup->step, fmt(CALLER_PREFIX "%s", name));
}

/* Whether the script has exported or unset the variable, as far as the step can tell. */
static bool script_changed(const struct setup *setup, const char *name)
{
	const char *record = step_variable(&setup->step, RECORD_VARIABLE);
	const char *value = exported_by_script(setup, name);
	struct record_entry entry;

	while (record && record_next(&record, &entry))
		if (text_equal(entry.name, name))
			return !value || record_undo(&entry, value);
	return record ? value : step_variable(&setup->step, name);
}

/* Where the script has no value, NCCL reads its files, which are taken to be as on this node. */
static const char *scripts_value(const struct setup *setup, const struct node *node,
				 const char *name)
{
	const char *exported = exported_by_script(setup, name);
	const struct setting *line = NULL;

	EACH(setting, node->user_settings)
		if (setting->layer != LAYER_USER_ENVIRONMENT && text_equal(setting->name, name) &&
		    (!line || setting->layer >= line->layer))
			line = setting;
	return exported || !line ? exported : line->value;
}

/* The step's variables, but with the script's values of those that select ports. */
static struct variables like_script(const struct setup *setup, const struct node *node,
				    struct variables variables, bool only_changed)
{
	for (size_t i = 0; i < COUNT(names); i++) {
		const char *value = scripts_value(setup, node, names[i]);

		if (!text_equal(value, variable_value(variables, names[i])) &&
		    (!only_changed || script_changed(setup, names[i])))
			variables_override(&variables, names[i], value, REASON);
	}
	return variables;
}

static struct strings selected(struct variables variables, const struct node_group *group)
{
	if (nccl_fabric(NULL, variables) != FABRIC_AUTO)
		return (struct strings){ 0 };
	return ports_admitted(group->ports, variable_value(variables, HCA));
}

/* A step that has a profile or a value of its own is meant to differ from the script. */
static bool differs_on_purpose(const struct setup *setup, const struct job_agreement *agreement)
{
	for (size_t i = 0; i < COUNT(names); i++) {
		const char *own = step_variable(&setup->step, names[i]);

		if (own && !text_equal(own, exported_by_script(setup, names[i])))
			return true;
	}
	return !text_equal(setup->options.profiles,
			   agreement ? agreement->profiles : setup->step.script_profiles);
}

/* Then the site has the step refused, which splits nothing either. */
static bool loss_is_fatal(const struct setup *setup, struct variables variables)
{
	for (size_t i = 0; i < COUNT(names); i++) {
		const struct variable *variable = variable_named(variables, names[i]);

		if (variable && step_variable(&setup->step, names[i]) &&
		    (variable->ignored.n ? setup->policy.fail.has[FINDING_VALUE_IGNORED] :
					   layer_is_pin(variable->winner->layer) &&
						   setup->policy.fail.has[FINDING_VALUE_PINNED]))
			return true;
	}
	return false;
}

/* Where the script differs from the step: "NCCL_NET=Socket and no NCCL_IB_HCA". */
static const char *differences(struct variables script, struct variables own)
{
	struct strings words = { 0 };

	for (size_t i = 0; i < COUNT(names); i++) {
		const char *value = variable_value(script, names[i]);

		if (!text_equal(value, variable_value(own, names[i])))
			PUSH(words, value ? fmt("%s=%s", names[i], value) : fmt("no %s", names[i]));
	}
	return strings_join(words, " and ");
}

static void report_following(const char *has, struct findings *findings)
{
	if (*has)
		FIND(findings, FINDING_SCRIPT_PORTS_KEPT, NULL, fmt("the job's script has %s", has),
		     "this step follows it, in place of what snccl would set, so as to have as many "
		     "ports as the ranks that the script starts itself");
}

/* Whether the script still selects its ports as the agreement has left it to. */
static bool is_as_given(const struct setup *setup, const struct job_agreement *agreement,
			struct variables variables)
{
	for (size_t i = 0; i < COUNT(names); i++) {
		const struct named_value *given = named_value_in(agreement->portable, names[i]);

		if (!text_equal(exported_by_script(setup, names[i]),
				given ? given->value : variable_value(variables, names[i])))
			return false;
	}
	return true;
}

static bool gives_every_node(const struct job_agreement *agreement, struct variables variables,
			     size_t count)
{
	EACH(group, agreement->groups)
		if (group->choice.rails_reason && selected(variables, group).n != count)
			return false;
	return true;
}

/* The list for the same rails under this node's names. NULL if some port is on no agreed rail. */
static const char *translated(struct strings ports, const struct choice *there,
			      const struct choice *here)
{
	struct strings own = { 0 };

	for (size_t i = 0; i < there->ports.n && i < here->ports.n; i++)
		if (strings_have(ports,
				 port_name(there->ports.at[i].device, there->ports.at[i].number)))
			PUSH(own, port_name(here->ports.at[i].device, here->ports.at[i].number));
	return own.n && own.n == ports.n ? fmt("=%s", strings_join(own, ",")) : NULL;
}

static struct variables follow(const struct setup *setup, const struct node *node,
			       const struct job_agreement *agreement, struct variables own,
			       struct findings *findings)
{
	const struct node_group *here = job_agreement_group(agreement, node->name);
	const struct node_group *there = job_agreement_group(agreement, setup->step.script_node);

	/* A node without GPUs has no say on rails, and runs no rank that uses them. */
	if (!here || !there || !here->choice.rails_reason || !there->choice.rails_reason)
		return own;

	struct variables script = like_script(setup, node, own, false);
	struct strings wanted = selected(script, there);
	struct strings has = selected(own, here);
	bool as_given = is_as_given(setup, agreement, own);

	if (has.n == wanted.n &&
	    (as_given ||
	     text_equal(strings_join(has, ","), strings_join(selected(script, here), ","))))
		return own;
	/* The script has changed nothing, and in a job of three nodes this cannot be mpirun's step.
	 */
	if (as_given && setup->step.in_step.nodes == 1 && setup->step.in_job.nodes > 2)
		return own;
	if (gives_every_node(agreement, script, wanted.n)) {
		/* If it is as given, the job has been told that no list fits all its nodes. */
		report_following(as_given ? "" : differences(script, own), findings);
		return script;
	}
	if (has.n == wanted.n)
		return own;

	const char *list = translated(wanted, &there->choice, &here->choice);
	if (list) {
		report_following(text_counted(wanted.n, "port"), findings);
		variables_override(&script, HCA, list, REASON);
		return script;
	}
	FIND(findings, FINDING_PORTS_SPLIT, node->name,
	     fmt("this step has %s, and the job's script has %zu", text_counted(has.n, "port"),
		 wanted.n),
	     "if the script starts ranks itself, as mpirun does, NCCL may hang or fail");
	return own;
}

struct variables follow_script(const struct setup *setup, const struct node *node,
			       struct variables variables, struct findings *findings)
{
	if (!setup->step.script_node || !step_variable(&setup->step, CALLER_VARIABLE))
		return variables;

	const struct job_agreement *agreement = setup->agreement;
	if (differs_on_purpose(setup, agreement) || loss_is_fatal(setup, variables))
		return variables;
	if (agreement && agreement->groups.n)
		return follow(setup, node, agreement, variables, findings);

	/* The other nodes' ports are unknown, so it follows whatever the script has changed. */
	struct variables script = like_script(setup, node, variables, true);
	report_following(differences(script, variables), findings);
	return script;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mpirun starts the first node's ranks itself, with whatever the script has exported or unset, and
 * the others in a partial step. NCCL pairs ports by index, so both must have the same number. snccl
 * cannot reach the former, so it is the partial step that gives way, even against a pin.
 */
#include <string.h>

#include "agent/inherit.h"
#include "decide/portable.h"
#include "handoff/handoff.h"
#include "handoff/record.h"

static const char *const names[] = PORT_VARIABLES;

enum {
	HCA,
	DISABLE,
	NET,
};

/* The values of those variables, NULL where one is unset. */
struct selection {
	const char *value[COUNT(names)];
};

static const char *exported_by_script(const struct agent *agent, const char *name)
{
	return job_variable(&agent->job, fmt(CALLER_PREFIX "%s", name));
}

/* Whether the script has exported or unset the variable, as far as the step can tell. */
static bool script_changed(const struct agent *agent, const char *name)
{
	const char *record = job_variable(&agent->job, RECORD_VARIABLE);
	const char *value = exported_by_script(agent, name);
	struct record_entry entry;

	while (record && record_next(&record, &entry))
		if (text_equal(entry.name, name))
			return !value || record_undo(&entry, value);
	return record ? value : job_variable(&agent->job, name);
}

/* Where the script has no value, NCCL reads its files, which are taken to be as on this node. */
static struct selection scripts_selection(const struct agent *agent)
{
	struct selection selection = { 0 };

	for (size_t i = 0; i < COUNT(names); i++) {
		const struct setting *line = NULL;

		EACH(setting, agent->node.outside)
			if (setting->layer != LAYER_USER_ENVIRONMENT &&
			    text_equal(setting->name, names[i]) &&
			    (!line || setting->layer >= line->layer))
				line = setting;
		selection.value[i] = exported_by_script(agent, names[i]);
		if (!selection.value[i] && line)
			selection.value[i] = line->value;
	}
	return selection;
}

static struct selection own_selection(struct variables variables)
{
	struct selection selection = { 0 };

	for (size_t i = 0; i < COUNT(names); i++)
		selection.value[i] = variable_value(variables, names[i]);
	return selection;
}

static struct strings selected(struct selection selection, struct strings ports)
{
	const char *disable = selection.value[DISABLE];
	const char *net = selection.value[NET];

	if ((disable && strtol(disable, NULL, 0)) || (net && strcasecmp(net, "Socket") == 0))
		return (struct strings){ 0 };
	return ports_admitted(ports, selection.value[HCA]);
}

/* A step that has a profile or a value of its own is meant to differ from the script. */
static bool differs_on_purpose(const struct agent *agent, const struct job_agreement *agreement)
{
	for (size_t i = 0; i < COUNT(names); i++) {
		const char *own = job_variable(&agent->job, names[i]);

		if (own && !text_equal(own, exported_by_script(agent, names[i])))
			return true;
	}
	return !text_equal(strings_join(agent->policy.profiles, ","),
			   agreement ? agreement->profiles : agent->job.script_profiles);
}

/* Then the site has the step refused, which splits nothing either. */
static bool loss_is_fatal(const struct agent *agent, struct variables variables)
{
	for (size_t i = 0; i < COUNT(names); i++) {
		const struct variable *variable = variable_named(variables, names[i]);

		if (variable && job_variable(&agent->job, names[i]) &&
		    (variable->ignored.n ? agent->policy.fail.has[FINDING_VALUE_IGNORED] :
					   layer_is_pin(variable->winner->layer) &&
						   agent->policy.fail.has[FINDING_VALUE_PINNED]))
			return true;
	}
	return false;
}

static const char *in_words(const char *name, const char *value)
{
	return value ? fmt("%s=%s", name, value) : fmt("no %s", name);
}

/* Returns what the script has where that differs from what the step had. */
static struct strings adopt(struct selection script, struct variables *variables)
{
	struct strings changes = { 0 };

	for (size_t i = 0; i < COUNT(names); i++) {
		if (text_equal(script.value[i], variable_value(*variables, names[i])))
			continue;
		result_override(variables, names[i], script.value[i], "as in the job's script");
		PUSH(changes, in_words(names[i], script.value[i]));
	}
	return changes;
}

static void report_adopted(struct strings changes, struct findings *findings)
{
	if (changes.n)
		FIND(findings, FINDING_SCRIPT_PORTS_KEPT, NULL,
		     fmt("the job's script has %s", strings_join(changes, " and ")),
		     "this step does the same, in place of what snccl would set, so that it has as "
		     "many ports as the ranks that the script starts itself");
}

/* The other nodes' ports are unknown, so the step follows whatever the script itself has changed.
 */
static struct variables follow_blindly(const struct agent *agent, struct variables variables,
				       struct findings *findings)
{
	struct selection script = scripts_selection(agent);

	for (size_t i = 0; i < COUNT(names); i++)
		if (!script_changed(agent, names[i]))
			script.value[i] = variable_value(variables, names[i]);
	report_adopted(adopt(script, &variables), findings);
	return variables;
}

static bool gives_every_node(const struct job_agreement *agreement, struct selection selection,
			     size_t count)
{
	EACH(group, agreement->groups)
		if (group->choice.rails_reason && selected(selection, group->ports).n != count)
			return false;
	return true;
}

/* Whether the script still selects its ports as the agreement has left it to. */
static bool is_as_given(const struct agent *agent, const struct job_agreement *agreement,
			struct variables variables)
{
	const struct named_value *given = named_value_in(agreement->portable, names[HCA]);

	for (size_t i = 0; i < COUNT(names); i++) {
		const char *value =
			i == HCA && given ? given->value : variable_value(variables, names[i]);

		if (!text_equal(exported_by_script(agent, names[i]), value))
			return false;
	}
	return true;
}

static struct variables follow(const struct agent *agent, const struct job_agreement *agreement,
			       struct variables variables, struct findings *findings)
{
	const struct node_group *here = job_agreement_group(agreement, agent->node.name);
	const struct node_group *there = job_agreement_group(agreement, agent->job.script_node);
	struct selection script = scripts_selection(agent);

	/* A node without GPUs has no say on rails, and runs no rank that uses them. */
	if (!here || !there || !here->choice.rails_reason || !there->choice.rails_reason)
		return variables;

	struct strings own = selected(own_selection(variables), here->ports);
	size_t count = selected(script, there->ports).n;
	bool as_given = is_as_given(agent, agreement, variables);

	if (own.n == count &&
	    (as_given ||
	     text_equal(strings_join(own, ","), strings_join(selected(script, here->ports), ","))))
		return variables;
	if (gives_every_node(agreement, script, count)) {
		struct strings changes = adopt(script, &variables);

		/* Otherwise the job has been told that no list fits all its nodes. */
		if (!as_given)
			report_adopted(changes, findings);
	} else if (own.n != count) {
		FIND(findings, FINDING_PORTS_SPLIT, agent->node.name,
		     fmt("this step has %s, and the script, with %s, has %zu",
			 text_counted(own.n, "port"), in_words(names[HCA], script.value[HCA]),
			 count),
		     "if the script starts ranks itself, as mpirun does, NCCL may hang or fail");
	}
	return variables;
}

struct variables agent_follow_script(const struct agent *agent, struct variables variables,
				     struct findings *findings)
{
	const struct job *job = &agent->job;

	if (job->role != ROLE_PARTIAL_STEP || !job->script_node ||
	    !job_variable(job, CALLER_VARIABLE))
		return variables;

	const struct job_agreement *agreement = agent_job_agreement(agent);
	if (differs_on_purpose(agent, agreement) || loss_is_fatal(agent, variables))
		return variables;
	return agreement && agreement->groups.n ? follow(agent, agreement, variables, findings) :
						  follow_blindly(agent, variables, findings);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Making the job's agreement. The script's agent asks the script's task for it. That task runs
 * "snccl env", and so one step on all nodes, whose agent on the script's node reports the result.
 */
#include "agent/inherit.h"
#include "slurm/handoff/handoff.h"

#define SCRIPT_GETS "the script and its partial steps get only the policy's values"

bool agent_starts_job_agreement(const struct agent *agent)
{
	const struct policy *policy = &agent->policy;

	return agent->job.role == ROLE_SCRIPT && policy->mode == MODE_ON && !policy->opted_out &&
	       !policy->no_job_agreement && !agent->troubles.n;
}

static bool names_hardware(const struct variable *variable)
{
	static const char *const names[] = { "NCCL_IB_HCA",	   "NCCL_SOCKET_IFNAME",
					     "GLOO_SOCKET_IFNAME", "NCCL_IB_GID_INDEX",
					     "NCCL_IB_ADDR_RANGE", "NCCL_IB_PKEY" };
	static const enum fact facts[] = { FACT_IFNAME, FACT_IFNAMES, FACT_HCAS, FACT_GID_INDEX };

	for (size_t i = 0; i < COUNT(names); i++)
		if (text_equal(variable->name, names[i]))
			return true;
	for (size_t i = 0; i < COUNT(facts); i++)
		if (facts_mention(variable->winner->value, facts[i]))
			return true;
	return false;
}

static bool is_stated(const struct variable *variable)
{
	return variable->winner->layer != LAYER_DETECTED &&
	       text_equal(variable->winner->value, variable->value);
}

static void describe_hardware(const struct inventory *inventory, struct variables variables,
			      struct contribution *contribution)
{
	EACH(port, inventory->ports)
		if (port_usable(port))
			PUSH(contribution->ports, port_name(port->device, port->number));
	EACH(interface, inventory->interfaces)
		PUSH(contribution->interfaces, interface->name);
	EACH(variable, variables)
		if (result_sets(variable) && names_hardware(variable))
			PUSH(contribution->hardware,
			     (struct named_value){ variable->name, variable->value,
						   is_stated(variable) });
}

struct contribution agent_contribution(struct agent *agent, const struct choice *choice)
{
	const struct job *job = &agent->job;
	const struct job_agreement *earlier = job->in_step.rank ? NULL : agent_job_agreement(agent);
	struct contribution contribution = { .told = earlier ? earlier->told : NULL };

	if (job->role != ROLE_JOB_AGREEMENT)
		return contribution;
	contribution.reports = job->rank_zero;
	if (choice)
		describe_hardware(agent->node.inventory, agent_variables(agent, choice),
				  &contribution);
	return contribution;
}

static const char *signed_text(const struct agent *agent, struct job_agreement agreement)
{
	agreement.run = agent->job.run;
	agreement.nodelist = agent->job.in_step.nodelist;
	agreement.profiles = strings_join(agent->policy.profiles, ",");
	return job_agreement_encode(agreement);
}

/* Adds the warning to the result. Where the site allows no such failure, it is a refusal. */
static void report_failure(const struct agent *agent, const char *fact, struct step_result *result)
{
	bool refused =
		agent->job.options.strict || agent->policy.fail.has[FINDING_JOB_AGREEMENT_FAILED];
	struct findings findings = { 0 };

	FIND(&findings, FINDING_JOB_AGREEMENT_FAILED, NULL, fact,
	     refused ?
		     "the script gets only the policy's values, and its partial steps are refused" :
		     SCRIPT_GETS);

	struct messages messages = findings_fold(
		findings_judged(findings, NULL, refused ? NULL : &agent->policy.quiet));
	EACH(message, messages)
		PUSH(result->say, message->text);
	if (refused)
		result->agreement =
			signed_text(agent, (struct job_agreement){ .refusal = "its failure" });
}

void agent_serve_script(const struct agent *agent, bool agree, struct step_result *result)
{
	result->script = fmt("%s/%s/%s", agent->job.run, agent->node.name,
			     strings_join(agent->policy.profiles, ","));
	result->agree = agree;
	/* The task uses the rest of this result only if it gets no other. */
	if (agree)
		report_failure(agent, "the step in which the job's nodes were to agree failed",
			       result);
}

void agent_report_agreement(struct agent *agent, const struct outcome *outcome,
			    struct step_result *result)
{
	struct job_agreement agreement = { .refusal = "an error" };
	bool heard = outcome->shared && job_agreement_decode(outcome->shared, &agreement);

	/* The tasks run whatever has happened: "snccl env" reads a refusal in the report. */
	result->runs_anyway = true;
	result->reports = agent->job.rank_zero;
	if (!result->reports)
		return;
	if (heard || result->fail)
		result->agreement = signed_text(agent, agreement);
	if (!outcome->choice || !job_is_coordinated(&agent->job))
		return;
	if (!result->agreement) {
		result->variables = agent_variables(agent, NULL);
		report_failure(agent,
			       "the nodes differ too much for their agreement to fit in a variable",
			       result);
		return;
	}
	EACH(portable, agreement.portable)
		result_override(&result->variables, portable->name, portable->value,
				"right on every node of the job");
}

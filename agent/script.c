// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Making the job's agreement. The script's agent asks the script's task for it. That task runs
 * "snccl env", and so one step on all nodes, whose agent on the script's node reports the result.
 */
#include "agent/agent.h"

static bool names_hardware(const struct variable *variable)
{
	const char *names = "NCCL_IB_HCA NCCL_SOCKET_IFNAME GLOO_SOCKET_IFNAME NCCL_IB_GID_INDEX "
			    "NCCL_IB_ADDR_RANGE NCCL_IB_PKEY";
	const char *value = variable->winner->value;

	return strings_have(text_split(names, " "), variable->name) ||
	       facts_mention(value, FACT_IFNAME) || facts_mention(value, FACT_IFNAMES) ||
	       facts_mention(value, FACT_HCAS) || facts_mention(value, FACT_GID_INDEX);
}

static bool is_stated(const struct variable *variable)
{
	return variable->winner->layer != LAYER_DETECTED &&
	       text_equal(variable->winner->value, variable->value);
}

struct contribution script_contribution(const struct setup *setup,
					const struct inventory *inventory,
					struct variables variables)
{
	struct contribution contribution = { .reports = setup->duties.shares && setup->rank_zero };

	if (setup->agreement && !setup->step.in_step.rank)
		contribution.told = setup->agreement->told;
	if (!setup->duties.shares || !inventory)
		return contribution;
	EACH(port, inventory->ports)
		if (port_usable(port))
			PUSH(contribution.ports, port_name(port->device, port->number));
	EACH(interface, inventory->interfaces)
		PUSH(contribution.interfaces, interface->name);
	EACH(variable, variables)
		if (variable_is_exported(variable) && names_hardware(variable))
			PUSH(contribution.hardware,
			     (struct named_value){ variable->name, variable->value,
						   is_stated(variable) });
	return contribution;
}

static const char *signed_text(const struct setup *setup, struct job_agreement agreement)
{
	agreement.leader = setup->step.leader;
	agreement.nodelist = setup->step.in_step.nodelist;
	agreement.profiles = setup->options.profiles;
	agreement.tentative =
		step_variable(&setup->step, FOR_SCRIPT_VARIABLE) && !setup->step.script.spans_job;
	return job_agreement_encode(agreement);
}

/* Adds the warning to the result. Where the site allows no such failure, it is a refusal. */
static void report_failure(const struct setup *setup, const char *fact, struct job_result *result)
{
	bool refused =
		setup->step.options.strict || setup->policy.fail.has[FINDING_JOB_AGREEMENT_FAILED];
	struct findings findings = { 0 };

	FIND(&findings, FINDING_JOB_AGREEMENT_FAILED, NULL, fact,
	     refused ?
		     "the script gets only the policy's values, and its partial steps are refused" :
		     "the script and its partial steps get only the policy's values");

	struct messages messages = findings_fold(
		findings_judged(findings, NULL, refused ? NULL : &setup->policy.quiet));
	EACH(message, messages)
		PUSH(result->say, message->text);
	if (refused)
		result->agreement =
			signed_text(setup, (struct job_agreement){ .refusal = "its failure" });
}

struct job_result script_serve(const struct setup *setup, bool agree)
{
	struct job_result result = { setup->script, setup->site, .agree = agree };

	/* The task uses the rest of this result only if it gets no other. */
	if (agree)
		report_failure(setup, "the step in which the job's nodes were to agree failed",
			       &result);
	return result;
}

struct job_result script_report(const struct setup *setup, const struct outcome *outcome,
				bool refused)
{
	struct job_result result = { .reports = setup->rank_zero, .runs_anyway = true };
	struct job_agreement agreement = { .refusal = "an error" };
	bool heard = outcome->shared && job_agreement_decode(outcome->shared, &agreement);

	if (!result.reports)
		return result;
	if (heard || refused)
		result.agreement = signed_text(setup, agreement);
	if (!outcome->choice || setup->source != FROM_STEP)
		return result;
	result.too_large = !result.agreement;
	if (result.too_large)
		report_failure(setup,
			       "the nodes differ too much for their agreement to fit in a variable",
			       &result);
	else
		result.portable = agreement.portable;
	return result;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/role.h"

#include "slurm/handoff/handoff.h"

const struct duties role_duties[ROLE_COUNT] = {
	[ROLE_LEFT_ALONE] = { .source = FROM_NOWHERE },
	[ROLE_SINGLE_NODE] = { FROM_NODE, .watches = true, .probes = true },
	[ROLE_OWN_STEP] = { FROM_STEP, .watches = true, .probes = true },
	[ROLE_JOB_AGREEMENT] = { FROM_STEP, .probes = true, .shares = true },
	[ROLE_SCRIPT] = { FROM_JOB, .watches = true, .spans_job = true, .leads_job = true },
	[ROLE_DAEMONS] = { FROM_JOB, .watches = true, .probes = true, .spans_job = true,
			   .is_part = true, .follows = true },
	[ROLE_ONE_NODE] = { FROM_JOB, .watches = true, .probes = true, .spans_job = true,
			    .is_part = true },
	[ROLE_OWN_RANKS] = { FROM_JOB, .watches = true, .probes = true, .is_part = true },
	[ROLE_ASYNC_STEP] = { FROM_JOB, .watches = true, .probes = true },
};

static enum role role_by_itself(const struct job_step *step, bool agreed)
{
	if (step->in_step.nodes == 1)
		return ROLE_SINGLE_NODE;
	return agreed && !step_variable(step, COORDINATOR_VARIABLE) ? ROLE_ASYNC_STEP :
								      ROLE_OWN_STEP;
}

/* The daemons must be like the ranks that their launcher starts beside itself. */
static enum role role_of_daemons(const struct job_step *step, bool agreed)
{
	const char *given = step_variable(step, CALLER_PREFIX RECORD_VARIABLE);
	bool holds_all = step->in_step.nodes >= step->in_job.nodes &&
			 (!step->script.node || place_holds(&step->in_step, step->script.node));

	if (!agreed && holds_all)
		return ROLE_OWN_STEP;
	if (agreed || step->script.node || !step_variable(step, CALLER_VARIABLE))
		return ROLE_DAEMONS;
	/* The launcher is the task of a step, or in a script that snccl has not served. */
	if (!given)
		return ROLE_LEFT_ALONE;
	return strstr(given, "NCCL_IB_HCA:") ? role_by_itself(step, false) : ROLE_DAEMONS;
}

/* If its tasks get ranks, it has a rank 0 of its own, unless it is one task like the others. */
static enum role role_of_one_node(const struct job_step *step, const struct policy *policy,
				  const struct job_agreement *agreement)
{
	bool one_task = text_equal(step_variable(step, "SLURM_STEP_NUM_TASKS"), "1");

	if (!settings_mention(policy->settings, FACT_RANK))
		return ROLE_ONE_NODE;
	if (agreement && agreement->groups.n)
		return one_task ? ROLE_ONE_NODE : ROLE_OWN_RANKS;
	return agreement && text_equal(agreement->profiles, strings_join(policy->profiles, ",")) ?
		       ROLE_ONE_NODE :
		       ROLE_SINGLE_NODE;
}

enum role role_of(const struct job_step *step, const struct policy *policy,
		  const struct job_agreement *agreement)
{
	bool agreed = agreement && agreement->groups.n;

	if (step->options.left_alone)
		return ROLE_LEFT_ALONE;
	if (!step->options.step)
		return step->one_node ? ROLE_SINGLE_NODE : ROLE_SCRIPT;
	if (step->in_step.rank == step->in_step.nodes)
		return ROLE_ONE_NODE; /* its list of nodes makes no sense */
	if (text_equal(step->tool, "env"))
		return ROLE_JOB_AGREEMENT;
	if (step->tool || step->one_node)
		return role_by_itself(step, false);
	if (step->options.daemons)
		return role_of_daemons(step, agreed);
	return step->in_step.nodes == 1 ? role_of_one_node(step, policy, agreement) :
					  role_by_itself(step, agreed);
}

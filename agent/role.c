// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/role.h"

#include "model/fact.h"
#include "slurm/handoff/handoff.h"

const struct duties role_duties[ROLE_COUNT] = {
	[ROLE_LEFT_ALONE] = { .source = FROM_NOWHERE },
	[ROLE_SINGLE_NODE] = { FROM_NODE, .watches = true, .probes = true },
	[ROLE_OWN_STEP] = { FROM_STEP, .watches = true, .probes = true },
	[ROLE_JOB_AGREEMENT] = { FROM_STEP, .probes = true, .shares = true },
	[ROLE_SCRIPT] = { FROM_JOB, .watches = true, .spans_job = true, .leads_job = true },
	[ROLE_PARTIAL_STEP] = { FROM_JOB, .watches = true, .probes = true, .spans_job = true,
				.follows = true, .folds = true },
	[ROLE_OWN_RANKS] = { FROM_JOB, .watches = true, .probes = true, .follows = true },
	[ROLE_ASYNC_STEP] = { FROM_JOB, .watches = true, .probes = true },
};

/* Open MPI starts its daemons on all nodes but the one that runs mpirun. */
static bool is_like_mpiruns(const struct job_step *step)
{
	const char *launcher = step_variable(step, CALLER_VARIABLE);

	if (step->in_step.nodes + 1 != step->in_job.nodes)
		return false;
	if (!place_holds(&step->in_job, launcher))
		launcher = place_holds(&step->in_job, step->script_node) ? step->script_node :
									   step->first_of_job;
	return !place_holds(&step->in_step, launcher);
}

static enum role role_on_several_nodes(const struct job_step *step, bool agreed)
{
	return agreed && !step_variable(step, COORDINATOR_VARIABLE) ? ROLE_ASYNC_STEP :
								      ROLE_OWN_STEP;
}

enum role role_of(const struct job_step *step, const struct policy *policy,
		  const struct job_agreement *agreement)
{
	size_t nodes = step->in_step.nodes;
	bool agreed = agreement && agreement->groups.n;

	if (step->options.left_alone)
		return ROLE_LEFT_ALONE;
	if (!step->options.step)
		return step->one_node ? ROLE_SINGLE_NODE : ROLE_SCRIPT;
	if (step->in_step.rank == nodes)
		return ROLE_PARTIAL_STEP;
	if (text_equal(step->tool, "env"))
		return ROLE_JOB_AGREEMENT;
	if (nodes == 1 && (step->tool || step->one_node))
		return ROLE_SINGLE_NODE;
	if (nodes > 1 && (step->tool || !is_like_mpiruns(step)))
		return role_on_several_nodes(step, agreed);
	if (!settings_mention(policy->settings, FACT_RANK))
		return ROLE_PARTIAL_STEP;

	/*
	 * A launcher's daemons are one a node, and have the job's profile. Any other step whose
	 * tasks are given ranks has a rank 0 of its own, so the job's master is not its master.
	 */
	bool one_a_node =
		text_equal(step_variable(step, "SLURM_STEP_NUM_TASKS"), fmt("%zu", nodes));
	bool jobs_profile =
		agreement && text_equal(agreement->profiles, strings_join(policy->profiles, ","));
	if (nodes > 1)
		return one_a_node && jobs_profile ? ROLE_PARTIAL_STEP :
						    role_on_several_nodes(step, agreed);
	if (agreed)
		return one_a_node ? ROLE_PARTIAL_STEP : ROLE_OWN_RANKS;
	return jobs_profile ? ROLE_PARTIAL_STEP : ROLE_SINGLE_NODE;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/watch.h"

#include <stdlib.h>
#include <unistd.h>

#include "slurm/handoff/handoff.h"

static bool has_words(const struct step *step)
{
	return step->agent.lifeline >= 0 && (step->part == STEP_SERVED || step->reports);
}

/* A step of one node has no coordinator, and its agent no other way to the user. */
void watch_task_starts(spank_t spank, const struct arguments *arguments, const struct step *step)
{
	/* Slurm's own item counts within one component of a heterogeneous step. */
	const char *rank = step->script ? NULL : job_variable(spank, "SLURM_PROCID");
	struct task_news news = { TASK_STARTS, getpid(),
				  .rank = rank ? (int)strtol(rank, NULL, 10) : -1 };
	int local_rank = 0;

	spank_get_item(spank, S_TASK_ID, &local_rank);
	if (has_words(step))
		lifeline_send(step->agent.lifeline, news,
			      local_rank == 0 && arguments->mode == PLUGIN_ON ? STDERR_FILENO : -1);
}

/*
 * The exit hook would be too late for the agent's last words. Before it, slurmstepd waits for the
 * tasks' stderr to close, srun is told that they have ended, and proctrack/linuxproc kills the
 * agent.
 */
void watch_task_ended(spank_t spank, struct step *step)
{
	uint32_t tasks = 0;
	struct task_news news = { .event = TASK_ENDED };

	if (!has_words(step))
		return;
	spank_get_item(spank, S_TASK_PID, &news.pid);
	spank_get_item(spank, S_TASK_EXIT_STATUS, &news.status);
	spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &tasks);
	lifeline_send(step->agent.lifeline, news, -1);
	if (++step->tasks_ended >= tasks)
		watch_step_ended(step);
}

void watch_step_ended(struct step *step)
{
	helper_dismiss(&step->agent, NODE_WAITS_MS(step->reports));
}

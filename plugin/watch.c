// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/watch.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "slurm/handoff/lifeline.h"

static bool has_words(const struct step *step)
{
	return step->agent.lifeline >= 0 && (step->part == STEP_SERVED || step->reports);
}

/* A step of one node has no coordinator, and its agent no other way to the user. */
void watch_task_starts(spank_t spank, const struct arguments *arguments, const struct step *step)
{
	int local_rank = 0;

	spank_get_item(spank, S_TASK_ID, &local_rank);
	if (local_rank == 0 && arguments->mode == PLUGIN_ON && has_words(step))
		lifeline_send(step->agent.lifeline, TASK_STARTS, STDERR_FILENO);
}

/*
 * The exit hook would be too late for the agent's last words. Before it, slurmstepd waits for the
 * tasks' stderr to close, srun is told that they have ended, and proctrack/linuxproc kills the
 * agent.
 */
void watch_task_ended(spank_t spank, struct step *step)
{
	uint32_t tasks = 0;
	int status = 0;

	if (!has_words(step))
		return;
	spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
	spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &tasks);
	if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL))
		lifeline_send(step->agent.lifeline, TASK_CANCELLED, -1);
	if (status)
		lifeline_send(step->agent.lifeline, TASK_FAILED, -1);
	if (++step->tasks_ended >= tasks)
		watch_step_ended(step);
}

void watch_step_ended(struct step *step)
{
	helper_dismiss(&step->agent, NODE_WAITS_MS(step->reports));
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* What the agent must know of the tasks to watch over them. */
#pragma once

#include "plugin/plugin.h"

/* In each task, as the last thing before its program runs. */
void watch_task_starts(spank_t spank, const struct arguments *arguments, const struct step *step);

/* In slurmstepd. */
void watch_task_ended(spank_t spank, struct step *step);
void watch_step_ended(struct step *step);

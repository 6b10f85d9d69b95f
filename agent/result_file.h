// SPDX-License-Identifier: GPL-2.0-or-later
/* Leaves a result for the tasks, in the form that handoff.h describes. */
#pragma once

#include "agent/result.h"

/* Replaces any earlier result, in one write. */
void result_leave(const struct result *result);

/* Lets the tasks start. */
void result_release(void);

// SPDX-License-Identifier: GPL-2.0-or-later
/* An event in the words that the user reads. */
#pragma once

#include "model/event.h"

/* What follows when the agreement cannot be had. */
#define POLICY_ONLY "nothing is detected, and only the policy's values are set"
#define STRICT_FAILS "plugstack.conf says \"strict\", so the step does not start"

/* Its news, folded into a few lines, and any table that was asked for. None while observing. */
struct strings user_lines(const struct event *event);

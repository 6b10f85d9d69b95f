// SPDX-License-Identifier: GPL-2.0-or-later
/* The sinks of events. All that a step's helpers say goes through here. */
#pragma once

#include "output/user_lines.h"

/* To stderr, and to the logs. */
void tell(const struct event *event);

/* The two halves of that, for an event that reaches the user by some other way. */
void tell_user(struct strings lines);
void tell_logs(const struct event *event);

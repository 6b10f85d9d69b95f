// SPDX-License-Identifier: GPL-2.0-or-later
/* All that a step's helpers say goes through here, to sinks that cannot hold them up. */
#pragma once

#include "output/user_lines.h"

/* To stderr, and to the logs. */
void tell(const struct event *event);

/* The two halves of that, for an event that reaches the user by some other way. */
void tell_user(struct strings lines);
void tell_logs(const struct event *event);

/* Waits a moment for the sinks, which is enough for any that is not stalled. */
void tell_flush(void);

/* For a helper that nobody waits for any more: gives stalled sinks a last chance, and ends stderr.
 */
void tell_linger(void);

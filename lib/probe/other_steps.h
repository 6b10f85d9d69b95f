// SPDX-License-Identifier: GPL-2.0-or-later
/* Who else runs on a node, and so moves the same counters. */
#pragma once

#include "model/traffic.h"

/* The bits of enum other_steps, as they are now. It takes no lasting memory, so it may be asked for
 * weeks. */
unsigned int other_steps_read(const char *root, const char *node, const char *job,
			      const char *step);

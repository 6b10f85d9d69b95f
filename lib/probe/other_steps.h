// SPDX-License-Identifier: GPL-2.0-or-later
/* Who else runs on a node, and so moves the same counters. */
#pragma once

enum other_steps {
	OTHERS_OF_THIS_JOB = 1, /* of the same job */
	OTHERS_OF_OTHER_JOBS = 2,
	OTHERS_UNKNOWN = 4,
};

/* Those bits, as they are now. It takes no lasting memory, so it may be asked for weeks. */
unsigned int other_steps_read(const char *root, const char *node, const char *job,
			      const char *step);

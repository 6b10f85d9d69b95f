// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who else runs on a node, and so moves the same counters. Each slurmstepd listens on
 * SPOOL/NODE_JOB.STEP. Any user can list those sockets, also where other users' processes are
 * hidden, and slurmctld is not asked.
 */
#include <limits.h>

#include "probe/probe.h"

/* From slurm.h. The batch script, the extern step and the interactive shell are above it. */
#define LAST_ORDINARY_STEP 0xfffffff0

unsigned int other_steps_read(const char *root, const char *node, const char *job, const char *step)
{
	unsigned int other_steps = OTHERS_UNKNOWN; /* until the step has seen itself */
	char line[PATH_MAX];

	snprintf(line, sizeof(line), "%s/proc/net/unix", root);

	FILE *file = fopen(line, "re");
	if (!file)
		return other_steps;
	while (fgets(line, sizeof(line), file)) {
		const char *slash = strrchr(line, '/');
		const char *rest = slash ? text_after(slash + 1, node) : NULL;
		unsigned long seen_job, seen_step;
		char end[2];

		// NOLINTNEXTLINE(cert-err34-c): a number that overflows is only another job's
		if (!rest || sscanf(rest, "_%lu.%lu%1[.\n]", &seen_job, &seen_step, end) != 3)
			continue;
		if (seen_job != strtoul(job, NULL, 10))
			other_steps |= OTHERS_OF_OTHER_JOBS;
		else if (seen_step == strtoul(step, NULL, 10))
			other_steps &= ~OTHERS_UNKNOWN;
		else if (seen_step <= LAST_ORDINARY_STEP)
			other_steps |= OTHERS_OF_THIS_JOB;
	}
	fclose(file);
	return other_steps;
}

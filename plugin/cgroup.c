// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Under cgroup v2, slurmstepd is in SCOPE/JOB/STEP/slurm by the time it loads plugins. An agent
 * that stayed there would get the step's signals, and be killed before its last words. Slurm would
 * sleep for a second if it was slow to die, and drain the node if it was stuck in a sick driver.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "plugin/plugin.h"

#define UNIFIED "0::"
#define OWN_PART "/slurm\n"

int cgroup_open_waiting_room(void)
{
	FILE *own = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX];
	char path[PATH_MAX + 64];
	int fd = -1;

	while (own && fd < 0 && fgets(line, sizeof(line), own)) {
		char *last = strrchr(line, '/');

		if (strncmp(line, UNIFIED, strlen(UNIFIED)) != 0 || !last ||
		    strcmp(last, OWN_PART) != 0)
			continue;
		*last = '\0';
		snprintf(path, sizeof(path), "/sys/fs/cgroup%s/../../system/cgroup.procs",
			 line + strlen(UNIFIED));
		fd = open(path, O_WRONLY | O_CLOEXEC);
	}
	if (own)
		fclose(own);
	return fd;
}

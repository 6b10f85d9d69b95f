// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A SPANK plugin that does to a task what a container runtime does, at the same moment as pyxis.
 * Its arguments:
 *
 *   empty=FOLDER    the folder is empty
 *   hide=PATTERN    the files that match do not exist
 *   set=NAME=VALUE  the image's variable replaces the job's
 *   memlock=BYTES   the task's limit is lowered
 */
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <slurm/spank.h>

SPANK_PLUGIN(container, 1)

/* Any folder will do, since each task mounts its own tmpfs there. */
#define LAYER "/run/netns"

static int empty(const char *folder)
{
	return unshare(CLONE_NEWNS) || mount("empty", folder, "tmpfs", 0, NULL);
}

/* Lays whiteouts over the folder: overlayfs reads a device 0:0 as "no such file". */
static int hide_in(const char *folder, const glob_t *found)
{
	char text[PATH_MAX];

	if (empty(LAYER))
		return -1;
	for (size_t i = 0; i < found->gl_pathc; i++) {
		const char *name = strrchr(found->gl_pathv[i], '/');

		snprintf(text, sizeof(text), "%s%s", folder, name);
		if (strcmp(text, found->gl_pathv[i]) != 0)
			continue;
		snprintf(text, sizeof(text), LAYER "%s", name);
		if (mknod(text, S_IFCHR, 0))
			return -1;
	}
	snprintf(text, sizeof(text), "lowerdir=" LAYER ":%s", folder);
	return mount("image", folder, "overlay", 0, text);
}

static int hide(const char *pattern)
{
	struct stat file;
	glob_t found;

	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return -1;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (lstat(found.gl_pathv[i], &file) == 0 &&
		    hide_in(dirname(strdupa(found.gl_pathv[i])), &found))
			return -1;
	return 0;
}

static int set(spank_t spank, const char *assignment)
{
	const char *value = strchr(assignment, '=') + 1;
	char *name = strndup(assignment, value - 1 - assignment);
	int failed = spank_setenv(spank, name, value, 1) != ESPANK_SUCCESS;

	free(name);
	return failed;
}

static int limit_memlock(const char *bytes)
{
	struct rlimit limit;

	limit.rlim_cur = limit.rlim_max = strtoul(bytes, NULL, 10);
	return setrlimit(RLIMIT_MEMLOCK, &limit);
}

static const char *after(const char *argument, const char *key)
{
	return strncmp(argument, key, strlen(key)) == 0 ? argument + strlen(key) : NULL;
}

int slurm_spank_task_init_privileged(spank_t spank, int count, char **arguments)
{
	(void)spank;
	for (int i = 0; i < count; i++) {
		const char *folder = after(arguments[i], "empty=");
		const char *pattern = after(arguments[i], "hide=");

		if ((folder && empty(folder)) || (pattern && hide(pattern)))
			return -1;
	}
	return 0;
}

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
	for (int i = 0; i < count; i++) {
		const char *assignment = after(arguments[i], "set=");
		const char *bytes = after(arguments[i], "memlock=");

		if ((assignment && set(spank, assignment)) || (bytes && limit_memlock(bytes)))
			return -1;
	}
	return 0;
}

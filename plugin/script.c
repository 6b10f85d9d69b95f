// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the job's agreement, from the task that is about to become the job's script. The agent
 * must not: it is outside the job's cgroup, and the user's environment can make srun run anything.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "paths.h"
#include "plugin/plugin.h"

/* The helper keeps to the timeout by itself. It must not read the script's stdin. */
static void run_helper(spank_t spank, int timeout_ms, int output)
{
	char option[32];
	const char *const argv[] = { "snccl", "env", option, NULL };
	char *const *environment = (char *const *)job_environment(spank);
	posix_spawn_file_actions_t actions;
	pid_t helper;

	snprintf(option, sizeof(option), "--for-script=%d", timeout_ms);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (!posix_spawn(&helper, SNCCL_PROGRAM, &actions, NULL, (char *const *)argv, environment))
		TEMP_FAILURE_RETRY(waitpid(helper, NULL, 0));
	posix_spawn_file_actions_destroy(&actions);
}

struct result script_agree(spank_t spank, const struct arguments *arguments,
			   const struct step *step, struct result result)
{
	const char *agree = result_find(result, OP_AGREE);
	struct stat root;

	if (!agree)
		return result;

	/* pyxis has entered the container by now, where there is no snccl and perhaps no srun. */
	bool in_container = stat("/", &root) == 0 &&
			    (root.st_dev != step->root.st_dev || root.st_ino != step->root.st_ino);
	struct result without = { result.start, agree - 1 };
	int output = in_container ? -1 : memfd_create("snccl-agreement", MFD_CLOEXEC);
	if (output < 0)
		return without;
	/* The step of the agreement must know of the script, and get none of its other values. */
	EACH_RECORD(record, without)
		if (*record == OP_KEEP && strstr(record, "SLURM_SNCCL_") == record + 1)
			result_export(spank, (struct result){ record, strchr(record, '\0') + 1 },
				      true);
	run_helper(spank, arguments->timeout_ms, output);

	struct result agreed = result_read(output);
	close(output);
	return agreed.start ? agreed : result;
}

/* The plugin does this itself, so that the step's tasks need load no more than "true". */
void script_report(spank_t spank)
{
	FILE *out = fdopen(dup(STDOUT_FILENO), "w");

	if (!out)
		return;
	fwrite(REPORT_MARK, 1, sizeof(REPORT_MARK), out);
	environment_write(job_environment(spank), out);
	fwrite("\0\n", 1, 2, out);
	fclose(out);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/talk.h"

#include <unistd.h>

#include "policy/site.h"
#include "slurm/whole_job.h"

#define SQUEUE_PATIENCE_MS 20000

/* A user's defaults that would add tasks, take srun's pipes away or start containers. */
#define UNFIT_DEFAULTS \
	"SLURM_NTASKS* SLURM_STD*MODE=* SLURM_UNBUFFEREDIO=* SLURM_LABELIO=* SLURM_EXPORT_ENV=* SLURM_*_BIND=* SLURM_DISTRIBUTION=* SLURM_EXCLUSIVE=* PYXIS_*"

#define UNFIT_OPTIONS "--input* -i* --output* -o* --error* -e* --pty --unbuffered -u :"

/* The last "--name=VALUE", "--name VALUE", "-nVALUE" or "-n VALUE", or else the given value. */
static const char *option_value(struct strings options, const char *name, const char *value)
{
	const char *joined = name[1] == '-' ? fmt("%s=", name) : name;

	EACH(option, options)
		if (text_equal(*option, name) && option < LAST(options))
			value = option[1];
		else if (text_after(*option, joined))
			value = text_after(*option, joined);
	return value;
}

/*
 * Notes the job's nodes, and returns whether it asked for --gpus. squeue lists the job's fellow
 * array tasks as well, and the other components of a heterogeneous job, whose names have a "+".
 */
static bool ask_squeue(const char *job, struct strings *nodes)
{
	struct strings argv = text_split(
		"squeue --noheader --Format=JobID:|,JobArrayID:|,NodeList:|,tres-per-job:", " ");
	bool counts_gpus = false;
	struct strings lines;
	const char *error;

	PUSH(argv, fmt("--jobs=%s", job));
	child_run(argv, "SQUEUE_", SQUEUE_PATIENCE_MS, &lines, &error);
	EACH(line, lines) {
		struct strings fields = text_split(*line, "|");

		if (fields.n != 4)
			continue;

		bool own = text_equal(fields.at[0], job) || text_equal(fields.at[1], job);
		if (own || strchr(fields.at[1], '+'))
			hostlist_expand(fields.at[2], nodes, &error);
		counts_gpus |= own && strstr(fields.at[3], "gpu");
	}
	return counts_gpus;
}

bool srun_prepare(struct srun *srun, struct strings options, bool needs_gpus, const char **error)
{
	const char *job = option_value(options, "--jobid", getenv("SLURM_JOB_ID"));
	const char *count = option_value(options, "--nodes", option_value(options, "-N", ""));
	const char *inherited = getenv("_SLURM_SPANK_OPTION_snccl_nccl_profile");
	const char *profiles =
		option_value(options, "--nccl-profile",
			     inherited ? inherited : getenv(PASSED_ON("nccl_profile")));
	bool beside_others = job && !needs_gpus && !strings_have(options, "--exclusive");

	EACH(option, options)
		if (strings_match(text_split(UNFIT_OPTIONS, " "), *option))
			return failure(error, "srun's \"%s\" does not go with a %s", *option,
				       srun->tool);
	srun->argv = text_split(fmt("srun --job-name=snccl-%s", srun->tool), " ");
	srun->environment =
		job ? whole_job_environment(WITHOUT_GPUS) : environment_without(UNFIT_DEFAULTS);
	srun->in_job = job;
	srun->opted_out = profiles && strings_have(text_split(profiles, ", "), NO_PROFILE);
	if (beside_others)
		PUSH(srun->argv, "--overlap");
	/* In a job that asked for --gpus, Slurm 22.05 gives an overlapping step none. */
	if (job && ask_squeue(job, &srun->job_nodes) && beside_others)
		PUSH(srun->argv, "--gres=none");
	strings_append(&srun->argv, options);
	/* In a job, or with a range such as -N1-64, this would make srun take the fewest nodes. */
	if (!job && !strchr(count, '-'))
		PUSH(srun->argv, "--ntasks-per-node=1");
	return true;
}

struct child *srun_start(const struct srun *srun, struct strings words, const char *variable,
			 const char **error)
{
	struct strings argv = { 0 };
	struct strings environment = { 0 };

	strings_append(&argv, srun->argv);
	strings_append(&argv, words);
	strings_append(&environment, srun->environment);
	if (variable) {
		KEEP(old, environment, strncmp(*old, variable, strcspn(variable, "=") + 1) != 0);
		PUSH(environment, variable);
	}
	return child_start(argv, environment, error);
}

void show_progress(const char *text)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r\033[K%s", text_printable(text));
}

void show_line(const char *line)
{
	show_progress("");
	fprintf(stderr, "%s\n", text_printable(line));
}

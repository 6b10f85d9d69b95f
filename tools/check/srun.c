// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/srun.h"

#include <string.h>
#include <sys/param.h>

#include "policy/section.h"
#include "slurm/handoff/handoff.h"
#include "util/child.h"
#include "util/hostlist.h"

#define SQUEUE_PATIENCE_MS 20000

/* An allocation's task counts would override ours, and the rest would take srun's pipes away. */
static const char *const inherited[] = {
	"SLURM_NTASKS",	      "SLURM_NPROCS",	  "SLURM_NTASKS_PER_GPU", "SLURM_NTASKS_PER_TRES",
	"SLURM_STDINMODE",    "SLURM_STDOUTMODE", "SLURM_STDERRMODE",	  "SLURM_UNBUFFEREDIO",
	"SLURM_LABELIO",      "SLURM_EXPORT_ENV", "SLURM_CPU_BIND",	  "SLURM_MEM_BIND",
	"SLURM_DISTRIBUTION", "SLURM_EXCLUSIVE",
};

/* The last "--name=VALUE", "--name VALUE", "-nVALUE" or "-n VALUE" among the options, or NULL. */
static const char *option_value(struct strings options, const char *name)
{
	const char *joined = name[1] == '-' ? fmt("%s=", name) : name;
	const char *value = NULL;

	EACH(option, options)
		if (text_equal(*option, name) && option < LAST(options))
			value = option[1];
		else if (text_after(*option, joined))
			value = text_after(*option, joined);
	return value;
}

static const char *either(const char *first, const char *second)
{
	return first ? first : second;
}

/* srun fails if --exclude leaves fewer nodes than its environment counts. */
static void set_node_count(struct strings nodes, struct strings options)
{
	const char *list = either(option_value(options, "--exclude"), option_value(options, "-x"));
	struct strings excluded = { 0 };
	const char *error;
	size_t count = 0;

	if (list)
		hostlist_expand(list, &excluded, &error);
	EACH(node, nodes)
		count += !strings_have(excluded, *node);
	setenv("SLURM_JOB_NUM_NODES", fmt("%zu", MAX(count, 1)), 1);
	setenv("SLURM_NNODES", fmt("%zu", MAX(count, 1)), 1);
}

/*
 * srun takes as many nodes as its environment counts. Under --jobid that is one, and inside a step
 * it is the step's, so only the controller knows the job's. squeue lists the job's fellow array
 * tasks as well, and the other components of a heterogeneous job, whose names have a "+".
 */
static void take_all_nodes(const char *job, struct strings options, struct srun *srun,
			   bool *counts_gpus)
{
	struct strings argv = text_split(
		"squeue --noheader --Format=JobID:|,JobArrayID:|,NodeList:|,tres-per-job:", " ");
	struct strings *nodes = &srun->job_nodes;
	struct strings lines;
	const char *error;

	PUSH(argv, fmt("--jobs=%s", job));
	child_run(argv, "SQUEUE_", SQUEUE_PATIENCE_MS, &lines, &error);
	EACH(line, lines) {
		struct strings fields = text_split(*line, "|");
		size_t before = nodes->n;

		if (fields.n != 4)
			continue;

		bool own = text_equal(fields.at[0], job) || text_equal(fields.at[1], job);
		if (own || strchr(fields.at[1], '+'))
			hostlist_expand(fields.at[2], nodes, &error);
		if (own && nodes->n > before) {
			set_node_count(
				(struct strings){ { nodes->at + before, nodes->n - before } },
				options);
			*counts_gpus = strstr(fields.at[3], "gpu");
		}
	}
}

struct srun srun_prepare(struct strings options, bool needs_gpus)
{
	const char *job = either(option_value(options, "--jobid"), getenv("SLURM_JOB_ID"));
	const char *profiles = either(option_value(options, "--nccl-profile"),
				      either(getenv("_SLURM_SPANK_OPTION_snccl_nccl_profile"),
					     getenv(PASSED_ON("nccl_profile"))));
	struct srun srun = {
		.argv = text_split("srun --job-name=snccl-check", " "),
		.in_job = job,
		.opted_out = profiles && strings_have(text_split(profiles, ", "), NO_PROFILE),
	};
	bool counts_gpus = false;

	if (job)
		take_all_nodes(job, options, &srun, &counts_gpus);
	if (job && !needs_gpus && !strings_have(options, "--exclusive")) {
		PUSH(srun.argv, "--overlap");
		/* In a job that asked for --gpus, Slurm 22.05 gives an overlapping step none. */
		if (counts_gpus)
			PUSH(srun.argv, "--gres=none");
	}
	EACH(option, options)
		PUSH(srun.argv, *option);
	PUSH(srun.argv, "--ntasks-per-node=1");
	for (size_t i = 0; i < COUNT(inherited); i++)
		unsetenv(inherited[i]);
	return srun;
}

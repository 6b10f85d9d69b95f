// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/job.h"

#include <string.h>

#include "model/inventory.h"
#include "probe/user_settings.h"
#include "slurm/handoff/exported.h"
#include "tests/unit/test.h"

#define BATCH NULL
#define SCRIPT_OF "SLURM_SNCCL_SCRIPT="
#define COMPONENT_OF "SLURM_HET_SIZE=2 SLURM_JOB_PARTITION_HET_GROUP_1=a SLURM_JOB_ID_HET_GROUP_1="

/* Node n2's view of a step of job 7. Spaces part the variables. */
static struct job job_of(const char *step, const char *variables)
{
	struct agent_options options = { .node = "n2", .job = "7", .step = step, .tasks = "4" };
	char *block = text_copy(variables);

	for (char *at = block; (at = strchr(at, ' '));)
		*at++ = '\0';
	return job_describe(&options, block, strlen(variables) + 1);
}

static const struct {
	const char *step;
	const char *step_nodes;
	const char *job_nodes;
	const char *more;
	enum role role;
} steps[] = {
	{ BATCH, "stale[1-9]", "n2", "", ROLE_SINGLE_NODE },
	{ "0", "n2", "n2", "", ROLE_SINGLE_NODE },
	{ "0", "n[1-4]", "n[1-4]", "", ROLE_OWN_STEP },
	{ "0", "n[1-3]", "n[1-4]", "", ROLE_OWN_STEP },
	{ "0", "n[2-3]", "n[1-4]", "", ROLE_OWN_STEP },
	{ BATCH, "n[2-4]", "n[2-4]", "", ROLE_SCRIPT },
	{ "0", "n2", "n[1-4]", "", ROLE_PARTIAL_STEP },
	{ "0", "n[2-4]", "n[1-4]", "", ROLE_PARTIAL_STEP },
	{ "0", "n2", "n2", "SLURM_NODELIST=n[1-4]", ROLE_PARTIAL_STEP },
	{ "0", "n2", "n2", "SLURM_NODELIST=other[1-4]", ROLE_SINGLE_NODE },
	{ BATCH, "n2", "n2", COMPONENT_OF "7", ROLE_SCRIPT },
	{ BATCH, "n2", "n2", COMPONENT_OF "5", ROLE_SINGLE_NODE },
	{ "0", "n[2-4]", "n[1-4]", "SNCCL_TOOL=check", ROLE_OWN_STEP },
	{ BATCH, "n2", "n[2-4]", "SNCCL_TOOL=env", ROLE_SCRIPT },
	{ "0", "n[3-4]", "n[1-4]", "SNCCL_TOOL=env", ROLE_PARTIAL_STEP },
	{ "0", "n[1-4]", "n[1-4]", "SNCCL_TOOL=env", ROLE_JOB_AGREEMENT },
	{ "0", "n[1-3]", "n[1-4]", SCRIPT_OF "7.0/n4/auto", ROLE_PARTIAL_STEP },
	{ "0", "n[2-4]", "n[1-4]", SCRIPT_OF "7.0/n4/auto", ROLE_OWN_STEP },
	{ "0", "n[2-4]", "n[1-4]", SCRIPT_OF "6.0/n4/auto", ROLE_PARTIAL_STEP },
	{ "0", "n[1-999999999]", "n[1-4]", "", ROLE_PARTIAL_STEP },
	{ "0", "n1,\tn2", "n[1-2]", "", ROLE_PARTIAL_STEP },
};

TEST_LOOP(a_steps_role_follows_from_its_nodes_and_the_jobs, COUNT(steps))
{
	struct job job = job_of(steps[_i].step,
				fmt("SLURM_STEP_NODELIST=%s SLURM_JOB_NODELIST=%s %s",
				    steps[_i].step_nodes, steps[_i].job_nodes, steps[_i].more));

	ck_assert_int_eq(job.role, steps[_i].role);
}

TEST(the_node_that_runs_rank_0_is_node_0)
{
	struct job job = job_of("0", "SLURM_STEP_NODELIST=n[1-3]");
	const char *const ranks[] = { "1", "0", "2" };

	for (size_t master = 0; master < COUNT(ranks); master++) {
		struct facts facts = { 0 };

		job_number_node(&job, false, master, &facts);
		ck_assert_str_eq(facts.value[FACT_NODE_RANK], ranks[master]);
		ck_assert_pstr_eq(facts.value[FACT_IS_MASTER], master == 1 ? "1" : NULL);
	}
}

TEST_LOOP(a_component_of_a_heterogeneous_job_has_its_own_partition, 2)
{
	const char *word = _i ? "PACK" : "HET";
	const char *groups =
		fmt("SLURM_JOB_PARTITION=cpu SLURM_JOB_ID_%s_GROUP_0=6 SLURM_JOB_ID_%s_GROUP_1=7 "
		    "SLURM_JOB_PARTITION_%s_GROUP_0=cpu SLURM_JOB_PARTITION_%s_GROUP_1=gpu",
		    word, word, word, word);

	ck_assert_str_eq(job_of("0", fmt("SLURM_HET_SIZE=2 %s", groups)).partition, "gpu");
	ck_assert_str_eq(job_of("0", groups).partition, "cpu");
}

TEST(of_several_partitions_the_job_runs_in_the_first)
{
	ck_assert_str_eq(job_of("0", "SLURM_JOB_PARTITION=h100,main").partition, "h100");
}

TEST(a_step_has_its_own_gpus_and_a_script_the_jobs)
{
	const char *gpus = "SLURM_GPUS_ON_NODE=2 SLURM_STEP_GPUS=0,63 SLURM_JOB_GPUS=1,2";

	ck_assert(job_of("0", gpus).gpu_indexes == (1 | (uint64_t)1 << 63));
	ck_assert(job_of(BATCH, gpus).gpu_indexes == 6);
	ck_assert(job_of("0", "SLURM_STEP_GPUS=MIG-1f,64").gpu_indexes == UINT64_MAX);
	ck_assert_int_eq(job_of("0", gpus).gpus, 2);
	ck_assert_int_eq(job_of("0", "SLURM_GPUS_ON_NODE=-1").gpus, 0);
}

TEST(ranks_count_in_the_step_or_the_job_and_a_script_has_none)
{
	const char *lists = "SLURM_STEP_NODELIST=n[2-3] SLURM_JOB_NODELIST=n[1-4]";
	struct job step = job_of("0", lists);
	struct job script = job_of(BATCH, lists);

	ck_assert_str_eq(job_facts(&step, false).value[FACT_NODE_RANK], "0");
	ck_assert_str_eq(job_facts(&step, true).value[FACT_NODE_RANK], "1");
	ck_assert_str_eq(job_facts(&step, true).value[FACT_NODES], "4");
	ck_assert_str_eq(job_facts(&step, false).value[FACT_LOCAL_RANKS], "4");
	ck_assert_ptr_null(job_facts(&script, false).value[FACT_RANK]);
}

static const struct {
	const char *variable;
	int64_t hard;
	int64_t tasks;
} memlocks[] = {
	{ "", MEMLOCK_UNLIMITED, 4096 },
	{ "SLURM_RLIMIT_MEMLOCK=1024", MEMLOCK_UNLIMITED, 1024 },
	{ "SLURM_RLIMIT_MEMLOCK=U65536", 1 << 30, 65536 },
	{ "SLURM_RLIMIT_MEMLOCK=65536", 8192, 8192 },
	{ "SLURM_RLIMIT_MEMLOCK=18446744073709551615", MEMLOCK_UNLIMITED, MEMLOCK_UNLIMITED },
	{ "SLURM_RLIMIT_MEMLOCK=18446744073709551615", 8192, 8192 },
};

TEST_LOOP(tasks_get_the_propagated_memlock_limit_up_to_the_hard_one, COUNT(memlocks))
{
	struct job job = job_of("0", memlocks[_i].variable);

	ck_assert_int_eq(job_memlock(&job, 4096, memlocks[_i].hard), memlocks[_i].tasks);
}

TEST(what_snccl_exported_is_taken_back_unless_the_user_changed_it)
{
	struct text record;
	FILE *out = text_open(&record);

	record_write(out, "SAME", "=mlx5_0:1,mlx5_1:1", 0);
	record_write(out, "CHANGED", "ours", 0);
	record_write(out, "GONE", "ours", 0);
	record_write(out, "LIBS", "/ours:/theirs", strlen("/ours:"));

	struct job job = job_of("0", fmt("SAME==mlx5_0:1,mlx5_1:1 SAME_TOO=1 CHANGED=theirs "
					 "LIBS=/ours:/theirs " RECORD_VARIABLE "=%s",
					 text_close(&record)));
	ck_assert_ptr_null(job_variable(&job, "SAME"));
	ck_assert_ptr_null(job_variable(&job, "GONE"));
	ck_assert_str_eq(job_variable(&job, "SAME_TOO"), "1");
	ck_assert_str_eq(job_variable(&job, "CHANGED"), "theirs");
	ck_assert_str_eq(job_variable(&job, "LIBS"), "/theirs");
}

TEST(a_record_of_a_running_job_reads_the_same_after_an_upgrade)
{
	const char *record = "A:e40c292c:0,";
	struct record_entry entry;

	ck_assert(record_next(&record, &entry));
	ck_assert_ptr_null(record_undo(&entry, "a"));
	ck_assert(!record_next(&record, &entry));
}

TEST(a_damaged_record_ends_where_the_damage_starts)
{
	const char *const damaged[] = { "A",	 ":1:0,",  "A:1",
					"A:1:0", "A:x:0,", fmt("%0256d:1:0,", 0) };
	struct record_entry entry;

	for (size_t i = 0; i < COUNT(damaged); i++) {
		const char *record = damaged[i];

		ck_assert(!record_next(&record, &entry));
	}
	entry = (struct record_entry){ .hash = 0xe40c292c, .prefix = SIZE_MAX };
	ck_assert_ptr_null(record_undo(&entry, "a"));
}

/* Leaves out what this machine's own files say. */
static const char *claims_of(const struct policy *policy, const char *variables)
{
	struct settings settings =
		user_settings_read(policy, job_of("0", variables).environment.at);
	struct strings claims = { 0 };

	EACH(setting, settings)
		if (setting->layer == LAYER_USER_ENVIRONMENT ||
		    text_after(setting->source, test_folder()))
			PUSH(claims, fmt("%s=%s", setting->name, setting->value));
	return strings_join(claims, " ");
}

TEST(only_nccls_variables_and_those_of_the_policy_are_taken_from_the_user)
{
	struct policy policy = { .ignore_user = text_split("UCX_* S*", " ") };

	PUSH(policy.settings, (struct setting){ "OURS", "1", "file:1", LAYER_SITE, false });
	ck_assert_str_eq(claims_of(&policy, "API_KEY=x NCCL_DEBUG= OURS=2 UCX_TLS=rc NCCL_A-B=1 "
					    "SLURM_JOB_ID=7 SNCCL_TOOL=env NCCL_BARE"),
			 "NCCL_DEBUG= OURS=2 UCX_TLS=rc");
}

TEST(a_named_nccl_conf_is_found_from_the_jobs_folder_and_shows_nothing_else)
{
	test_file("my.conf", "PASSWORD=x\nNCCL_IB_TC=104\n");
	ck_assert_str_eq(claims_of(&(struct policy){ 0 },
				   fmt("PWD=%s NCCL_CONF_FILE=my.conf", test_folder())),
			 "NCCL_CONF_FILE=my.conf NCCL_IB_TC=104");
}

TEST(the_policy_may_name_the_nccl_conf_and_pin_it)
{
	struct policy policy = { 0 };

	PUSH(policy.settings,
	     (struct setting){ "NCCL_CONF_FILE", test_file("site.conf", "NCCL_IB_TC=96\n"),
			       "file:1", LAYER_SITE_PIN, false });
	ck_assert_str_eq(claims_of(&policy, "NCCL_CONF_FILE=/none"),
			 "NCCL_CONF_FILE=/none NCCL_IB_TC=96");
}

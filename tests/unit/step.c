// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/step.h"

#include <string.h>

#include "model/inventory.h"
#include "probe/software.h"
#include "slurm/handoff/handoff.h"
#include "tests/unit/agent_help.h"

TEST_LOOP(a_component_of_a_heterogeneous_job_has_its_own_partition, 2)
{
	const char *word = _i ? "PACK" : "HET";
	const char *groups =
		fmt("SLURM_JOB_PARTITION=cpu SLURM_JOB_ID_%s_GROUP_0=6 SLURM_JOB_ID_%s_GROUP_1=7 "
		    "SLURM_JOB_PARTITION_%s_GROUP_0=cpu SLURM_JOB_PARTITION_%s_GROUP_1=gpu",
		    word, word, word, word);

	ck_assert_str_eq(step_of("0", fmt("SLURM_HET_SIZE=2 %s", groups)).partition, "gpu");
	ck_assert_str_eq(step_of("0", groups).partition, "cpu");
}

TEST(of_several_partitions_the_job_runs_in_the_first)
{
	ck_assert_str_eq(step_of("0", "SLURM_JOB_PARTITION=h100,main").partition, "h100");
}

TEST(a_step_has_its_own_gpus_and_a_script_the_jobs)
{
	const char *gpus = "SLURM_GPUS_ON_NODE=2 SLURM_STEP_GPUS=0,63 SLURM_JOB_GPUS=1,2";

	ck_assert(step_of("0", gpus).gpu_indexes == (1 | (uint64_t)1 << 63));
	ck_assert(step_of(BATCH, gpus).gpu_indexes == 6);
	ck_assert(step_of("0", "SLURM_STEP_GPUS=MIG-1f,64").gpu_indexes == UINT64_MAX);
	ck_assert_int_eq(step_of("0", gpus).gpus, 2);
	ck_assert_int_eq(step_of("0", "SLURM_GPUS_ON_NODE=-1").gpus, 0);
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
	struct job_step step = step_of("0", memlocks[_i].variable);

	ck_assert_int_eq(step_memlock(&step, 4096, memlocks[_i].hard), memlocks[_i].tasks);
}

TEST(what_snccl_exported_is_taken_back_unless_the_user_changed_it)
{
	struct text record;
	FILE *out = text_open(&record);

	record_write(out, "SAME", "=mlx5_0:1,mlx5_1:1", 0);
	record_write(out, "CHANGED", "ours", 0);
	record_write(out, "GONE", "ours", 0);
	record_write(out, "LIBS", "/ours:/theirs", strlen("/ours:"));

	struct job_step step = step_of("0", fmt("SAME==mlx5_0:1,mlx5_1:1 SAME_TOO=1 CHANGED=theirs "
						"LIBS=/ours:/theirs " RECORD_VARIABLE "=%s",
						text_close(&record)));
	ck_assert_ptr_null(step_variable(&step, "SAME"));
	ck_assert_ptr_null(step_variable(&step, "GONE"));
	ck_assert_str_eq(step_variable(&step, "SAME_TOO"), "1");
	ck_assert_str_eq(step_variable(&step, "CHANGED"), "theirs");
	ck_assert_str_eq(step_variable(&step, "LIBS"), "/theirs");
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
		user_settings_read(policy, step_of("0", variables).environment.at);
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

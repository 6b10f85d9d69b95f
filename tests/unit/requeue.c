// SPDX-License-Identifier: GPL-2.0-or-later
/* What is read from scontrol, and said to sbatch and scontrol, to move a job. */
#include "slurm/requeue.h"

#include <string.h>

#include "tests/unit/test.h"

/* The first value of a field counts. */
static const char *shown(const char *ids, const char *own)
{
	return fmt("%s JobName=my Requeue=0 job\n"
		   "   %s\n"
		   "   Priority=1 Account=(null) QOS=high\n"
		   "   Requeue=1 Restarts=0 BatchFlag=1\n"
		   "   RunTime=00:00:01 TimeLimit=1-00:00:00 Deadline=N/A\n"
		   "   Partition=gpu ReqNodeList=(null) ExcNodeList=n[7-8]\n"
		   "   NodeList=n[1-2]\n"
		   "   NumNodes=2 NumCPUs=8 NumTasks=4 CPUs/Task=2\n"
		   "   MinMemoryCPU=2G Features=(a|b)&c Contiguous=0\n"
		   "   Command=/home/u/job.sh Reservation=none\n",
		   ids, own);
}

static struct job_parts parsed(const char *text, const char *id)
{
	return job_parts_parse(text_split(text, "\n"), id);
}

static struct job_parts job_with(const char *own)
{
	return parsed(shown("JobId=12", own), "12");
}

static struct strings sick(void)
{
	return text_split("n2", " ");
}

TEST(the_trial_asks_for_what_the_job_did_and_takes_nothing_from_its_name_or_command)
{
	ck_assert_str_eq(
		strings_join(job_trial(*job_with("").at, sick()), " "),
		"sbatch --test-only --wrap=true --job-name=snccl --partition=gpu --qos=high "
		"--constraint=(a|b)&c --time=1-00:00:00 --nodes=2 --cpus-per-task=2 "
		"--mem-per-cpu=2G --ntasks=4 --exclude=n[2,7-8]");
	ck_assert_str_eq(job_field(*job_with("").at, "Requeue"), "1");
}

static const char *const gpus[][2] = {
	{ "TresPerNode=gres:gpu:8", "--gres=gpu:8" },
	{ "TresPerNode=gres:gpu", "--gres=gpu" },
	{ "TresPerNode=gres/gpu:h100:4,gres/nic:2", "--gres=gpu:h100:4,nic:2" },
	{ "TresPerJob=gres/gpu:16", "--gpus=16" },
	{ "TresPerTask=cpu=4,gres/gpu:a100=1", "--gpus-per-task=a100:1" },
};

TEST_LOOP(each_release_writes_gpus_in_its_own_way, COUNT(gpus))
{
	ck_assert(strings_have(job_trial(*job_with(gpus[_i][0]).at, sick()), gpus[_i][1]));
}

TEST(a_job_is_counted_requeued_and_changed_and_never_held)
{
	ck_assert_str_eq(job_move_script(job_with(""), sick()),
			 "trap '' TERM && "
			 "scontrol update JobId=12 Comment='snccl: move 1, restart 1, from n2' && "
			 "scontrol requeue Incomplete 12 && "
			 "scontrol update JobId=12 ExcNodeList='n[2,7-8]'");
}

static const struct {
	const char *fields;
	int moves;
	const char *from;
} histories[] = {
	{ "Restarts=5", 0, NULL },
	{ "Restarts=5\nComment=snccl: move 2, restart 5, from n2 and 9 more ", 2, "n2 and 9 more" },
	{ "Restarts=6\nComment=snccl: move 2, restart 5, from n2", 2, NULL },
	{ "Restarts=4\nComment=snccl: move 2, restart 5, from n2", 1, NULL },
	{ "Restarts=2\nComment={\"team\": \"vision\"}", 2, NULL },
	{ "Restarts=2\nAdminComment=a Comment=b", 0, NULL },
};

TEST_LOOP(only_moves_are_counted_unless_the_comment_is_the_users, COUNT(histories))
{
	struct job_parts job = job_with(histories[_i].fields);

	ck_assert_int_eq(job_moves(job), histories[_i].moves);
	ck_assert(text_equal(job_moved_from(job), histories[_i].from));
	ck_assert(!strstr(job_move_script(job, sick()), "Comment") ==
		  !!strstr(histories[_i].fields, "team"));
}

TEST(the_last_task_of_an_array_is_not_taken_for_the_array)
{
	struct job_parts job = parsed(fmt("%s%s", shown("JobId=13 ArrayJobId=12 ArrayTaskId=0", ""),
					  shown("JobId=12 ArrayJobId=12 ArrayTaskId=1", "")),
				      "12");

	ck_assert_uint_eq(job.n, 1);
	assert_contains(job_move_script(job, sick()),
			"Incomplete 12_1 && scontrol update JobId=12_1 ");
}

TEST(each_part_of_a_heterogeneous_job_keeps_its_own_exclusions)
{
	struct job_parts job =
		parsed(fmt("%s%s", shown("JobId=12 HetJobId=12 HetJobOffset=0", ""),
			   shown("JobId=13 HetJobId=12 HetJobOffset=1", "ExcNodeList=(null)")),
		       "12");

	assert_contains(job_move_script(job, sick()),
			"Incomplete 12 && scontrol update JobId=12+0 ExcNodeList='n[2,7-8]' && "
			"scontrol update JobId=12+1 ExcNodeList=n2");
}

TEST(what_is_no_job_has_no_parts)
{
	ck_assert_uint_eq(parsed("slurm_load_jobs error: Invalid job id specified", "12").n, 0);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/agent_help.h"
#include "tests/unit/policy_help.h"

#define COMPONENT_OF "SLURM_HET_SIZE=2 SLURM_JOB_PARTITION_HET_GROUP_1=a SLURM_JOB_ID_HET_GROUP_1="
#define WHOLE_JOB "SLURM_STEP_NODELIST=n[1-4] SLURM_JOB_NODELIST=n[1-4]"
#define ONE_OF_FOUR "SLURM_STEP_NODELIST=n2 SLURM_JOB_NODELIST=n[1-4]"

#define SCRIPT SCRIPT_OF "7/n1/0/0/auto "
#define CALLER "SLURM_SNCCL_CALLER=1 "
#define GIVEN_PORTS "SLURM_SNCCL_CALLER_SNCCL_EXPORTED=NCCL_IB_HCA:1:0, "
#define DAEMONS true

static const struct {
	const char *step;
	const char *step_nodes;
	const char *job_nodes;
	const char *more;
	bool daemons;
	enum role role;
} steps[] = {
	{ BATCH, "stale[1-9]", "n2", "", false, ROLE_SINGLE_NODE },
	{ "0", "n2", "n2", "", false, ROLE_SINGLE_NODE },
	{ "0", "n[1-4]", "n[1-4]", "", false, ROLE_OWN_STEP },
	{ "0", "n[2-4]", "n[1-4]", SCRIPT, false, ROLE_OWN_STEP },
	{ BATCH, "n[2-4]", "n[2-4]", "", false, ROLE_SCRIPT },
	{ "0", "n2", "n[1-4]", "", false, ROLE_ONE_NODE },
	{ "0", "n2", "n2", "SLURM_NODELIST=n[1-4]", false, ROLE_ONE_NODE },
	{ "0", "n2", "n2", "SLURM_NODELIST=other[1-4]", false, ROLE_SINGLE_NODE },
	{ BATCH, "n2", "n2", COMPONENT_OF "7", false, ROLE_SCRIPT },
	{ BATCH, "n2", "n2", COMPONENT_OF "5", false, ROLE_SINGLE_NODE },
	{ "0", "n[2-4]", "n[1-4]", "SNCCL_TOOL=check", DAEMONS, ROLE_OWN_STEP },
	{ BATCH, "n2", "n[2-4]", "SNCCL_TOOL=env", false, ROLE_SCRIPT },
	{ "0", "n[3-4]", "n[1-4]", "SNCCL_TOOL=env", false, ROLE_ONE_NODE },
	{ "0", "n[1-4]", "n[1-4]", "SNCCL_TOOL=env", false, ROLE_JOB_AGREEMENT },
	{ "0", "n[2-4]", "n[1-4]", SCRIPT CALLER, DAEMONS, ROLE_DAEMONS },
	{ "0", "n[2-4]", "n[1-4]", SCRIPT CALLER "SLURM_RESTART_COUNT=1", DAEMONS, ROLE_DAEMONS },
	{ "0", "n2", "n[1-2]", SCRIPT CALLER, DAEMONS, ROLE_DAEMONS },
	{ "0", "n[2-4]", "n[1-4]", "", DAEMONS, ROLE_DAEMONS },
	{ "0", "n[1-4]", "n[1-4]", SCRIPT CALLER, DAEMONS, ROLE_OWN_STEP },
	{ "0", "n[2-4]", "n[1-4]", CALLER, DAEMONS, ROLE_LEFT_ALONE },
	{ "0", "n[2-4]", "n[1-4]", CALLER SCRIPT_OF "6/n1/0/0/auto", DAEMONS, ROLE_LEFT_ALONE },
	{ "0", "n[2-4]", "n[1-4]", CALLER GIVEN_PORTS, DAEMONS, ROLE_OWN_STEP },
	{ "0", "n[1-999999999]", "n[1-4]", "", false, ROLE_ONE_NODE },
	{ "0", "n1,\tn2", "n[1-2]", "", false, ROLE_ONE_NODE },
};

TEST_LOOP(a_steps_role_follows_from_its_program_and_its_size, COUNT(steps))
{
	struct job_step step = step_of(
		steps[_i].step, fmt("SLURM_STEP_NODELIST=%s SLURM_JOB_NODELIST=%s %s",
				    steps[_i].step_nodes, steps[_i].job_nodes, steps[_i].more));

	step.options.daemons = steps[_i].daemons;
	ck_assert_int_eq(role_of(&step, &(struct policy){ 0 }, NULL), steps[_i].role);
}

TEST(the_jobs_agreement_serves_a_step_without_a_coordinator_and_one_with_its_own_ranks)
{
	struct policy torch = setup_of(step_of("0", WHOLE_JOB), "[site]\nRANK = ${rank}\n").policy;
	struct job_step whole = step_of("0", WHOLE_JOB);
	struct job_step eight_tasks = step_of("0", ONE_OF_FOUR " SLURM_STEP_NUM_TASKS=8");
	struct job_agreement agreement = { 0 };

	PUSH(agreement.groups, (struct node_group){ .nodes = "n[1-4]" });
	ck_assert_int_eq(role_of(&whole, &torch, &agreement), ROLE_ASYNC_STEP);
	ck_assert_int_eq(role_of(&eight_tasks, &torch, &agreement), ROLE_OWN_RANKS);
}

TEST_LOOP(only_a_part_of_a_job_has_the_policy_as_it_was_at_the_scripts_start, 2)
{
	struct job_step step = step_of("0", _i ? SCRIPT ONE_OF_FOUR : SCRIPT WHOLE_JOB);
	const struct site *before = site_of("# then\r\n[site]\r\ndscp = 26 # lossless\r\n");
	struct setup setup =
		setup_make(&step, (struct readings){ site_of("[site]\ndscp = 24\n"),
						     .earlier = site_of(site_text(before)) });

	ck_assert_str_eq(value_in(setup.policy, "NCCL_IB_TC"), _i ? "104" : "96");
}

static const struct {
	const char *step;
	const char *variables;
	const char *policy;
	enum source source;
	const char *does;
} duties[] = {
	{ "0", WHOLE_JOB, "", FROM_STEP, "sets probes watches" },
	{ "0", WHOLE_JOB, "watch = off\nreport = on", FROM_STEP, "sets probes measures" },
	{ "0", WHOLE_JOB, "mode = observe", FROM_STEP, "probes watches" },
	{ "0", WHOLE_JOB, "mode = off", FROM_NOWHERE, "" },
	{ "0", WHOLE_JOB, "no-such-key = 1", FROM_STEP, "sets probes watches" },
	{ "0", WHOLE_JOB " SNCCL_TOOL=check", "report = on", FROM_STEP, "sets probes" },
	{ "0", ONE_OF_FOUR, "", FROM_JOB, "sets probes watches" },
	{ "0", ONE_OF_FOUR, "no-such-key = 1", FROM_JOB, "sets probes watches" },
	{ "0", ONE_OF_FOUR " SNCCL_TOOL=env", "", FROM_NODE, "sets probes" },
	{ BATCH, WHOLE_JOB, "job-agreement = always", FROM_JOB, "sets watches starts" },
	{ BATCH, WHOLE_JOB, "", FROM_JOB, "sets watches" },
};

TEST_LOOP(the_policy_narrows_the_duties_of_a_role, COUNT(duties))
{
	struct setup setup = setup_of(step_of(duties[_i].step, duties[_i].variables),
				      fmt("[site]\n%s\n", duties[_i].policy));

	ck_assert_int_eq(setup.source, duties[_i].source);
	ck_assert_str_eq(
		text_trim(fmt("%s%s%s%s%s", setup.sets ? " sets" : "",
			      setup.probes ? " probes" : "", setup.watches ? " watches" : "",
			      setup.measures ? " measures" : "",
			      setup.starts_agreement ? " starts" : "")),
		duties[_i].does);
}

TEST(the_node_that_runs_rank_0_is_node_0)
{
	struct setup setup = setup_of(step_of("0", "SLURM_STEP_NODELIST=n[1-3]"), "");
	const char *const ranks[] = { "1", "0", "2" };

	for (int master = 0; master < (int)COUNT(ranks); master++) {
		struct facts facts = setup_facts(&setup, &(struct choice){ .master_node = master });

		ck_assert_str_eq(facts.value[FACT_NODE_RANK], ranks[master]);
		ck_assert_pstr_eq(facts.value[FACT_IS_MASTER], master == 1 ? "1" : NULL);
	}
}

TEST(nodes_count_in_the_step_or_the_agreed_job_and_a_script_has_no_ranks)
{
	const struct choice choice = { 0 };
	const char *variables = fmt(ONE_OF_FOUR " %s", agreed_on(choice, "auto"));
	struct setup step = setup_of(step_of("0", variables), "");
	struct setup script = setup_of(step_of(BATCH, variables), "");

	ck_assert_str_eq(setup_facts(&step, NULL).value[FACT_NODE_RANK], "0");
	ck_assert_str_eq(setup_facts(&step, &choice).value[FACT_NODE_RANK], "1");
	ck_assert_str_eq(setup_facts(&step, &choice).value[FACT_NODES], "4");
	ck_assert_str_eq(setup_facts(&step, NULL).value[FACT_LOCAL_RANKS], "4");
	ck_assert_ptr_null(setup_facts(&script, NULL).value[FACT_RANK]);
	ck_assert_ptr_null(script.agreement);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/agent.h"
#include "proto/packet.h"
#include "slurm/handoff/handoff.h"
#include "tests/unit/agent_help.h"
#include "tests/unit/cluster.h"
#include "util/timed_call.h"

#define JOB "SLURM_JOB_NODELIST=n[1-4] SLURM_SNCCL_COORDINATOR=1:a "
#define WHOLE_JOB JOB "SLURM_STEP_NODELIST=n[1-4] "
#define ONE_NODE JOB "SLURM_STEP_NODELIST=n2 SLURM_STEP_NUM_TASKS=1 "
#define PINS "[site]\npin NCCL_IB_TIMEOUT = 22\n"

/* What four healthy nodes would give n2. */
static struct choice healthy_choice(void)
{
	ib_nodes(4);
	return launch().plan.decision.choices[1];
}

static struct node node_of(const struct setup *setup)
{
	return (struct node){ "n2", &setup->policy, .inventory = &N(2)->inventory,
			      .memlock = MEMLOCK_UNLIMITED };
}

static struct result inherited(const struct setup *setup)
{
	struct node node = node_of(setup);
	struct offer offer = offer_make(&(struct offer_input){
		node.inventory, node.policy, .gpus = 8, .gpu_indexes = UINT64_MAX });
	struct decision alone = agreement_alone(&offer);
	struct outcome outcome =
		inherit(setup, &node, &(struct outcome){ alone.choices, .roles = alone.roles });

	return result_make(setup, &node, &outcome);
}

static const char *said(struct result result)
{
	return strings_join(result.say, "\n");
}

TEST(the_fallback_has_the_pins_and_only_the_first_node_speaks_for_it)
{
	struct setup second = setup_of(step_of("0", WHOLE_JOB), PINS);
	struct setup first = setup_of(step_of("0", JOB "SLURM_STEP_NODELIST=n[2-3]"), PINS);
	struct result result =
		result_fallback(&second, &(struct node){ "n2", .policy = &second.policy });

	ck_assert_str_eq(variable_value(result.variables, "NCCL_IB_TIMEOUT"), "22");
	ck_assert(!result.say.n && !result.fail);
	assert_contains(
		said(result_fallback(&first, &(struct node){ "n2", .policy = &first.policy })),
		"[agent-lost]");
}

TEST(under_strict_the_fallback_stops_the_tasks)
{
	struct job_step step = step_of("0", WHOLE_JOB);

	step.options.strict = true;

	struct setup setup = setup_of(step, "");
	ck_assert(result_fallback(&setup, &(struct node){ "n2", .policy = &setup.policy }).fail);
}

TEST(an_observer_sets_and_says_nothing_but_logs)
{
	healthy_choice();

	struct setup setup = setup_of(step_of("0", ONE_NODE), PINS "mode = observe\n");
	struct node node = node_of(&setup);
	struct result result = inherited(&setup);

	ck_assert_uint_eq(result_fallback(&setup, &node).variables.n, 0);
	ck_assert(!result.say.n && result.logs && result.launch.options->observing);
}

TEST(an_agreed_step_leaves_the_telling_to_its_coordinator)
{
	struct choice choice = healthy_choice();
	struct setup setup = setup_of(step_of("0", WHOLE_JOB), "");
	struct node node = node_of(&setup);
	struct result result =
		result_make(&setup, &node, &(struct outcome){ &choice, .coordinated = true });

	assert_contains(variable_value(result.variables, "NCCL_IB_HCA"), "mlx5_7:1");
	ck_assert(!result.say.n && !result.logs && result.choice == &choice);
}

TEST(a_step_keeps_an_agreed_port_that_has_gone_down_and_tells_of_it)
{
	const char *agreement = agreed_on(healthy_choice(), "auto");
	struct setup setup = setup_of(step_of("0", fmt(ONE_NODE "%s", agreement)), "");

	take_down(N(2), "mlx5_5");

	struct result result = inherited(&setup);
	assert_contains(variable_value(result.variables, "NCCL_IB_HCA"), "mlx5_5:1");
	ck_assert(findings_codes(result.notices).has[FINDING_AGREED_PORT_DOWN]);
}

TEST(a_step_takes_no_agreement_that_names_what_its_node_lacks)
{
	const char *agreement = agreed_on(healthy_choice(), "auto");
	struct setup setup = setup_of(step_of("0", fmt(ONE_NODE "%s", agreement)), "");

	pull_card(N(2), "mlx5_5");

	struct result result = inherited(&setup);
	ck_assert_ptr_null(variable_value(result.variables, "NCCL_IB_HCA"));
	ck_assert(findings_codes(result.notices).has[FINDING_ANSWER_IN_DOUBT]);
}

TEST_LOOP(a_refused_agreement_stops_only_the_steps_with_its_profile, 2)
{
	const char *text = job_agreement_encode(
		(struct job_agreement){ "7", "n[1-4]", _i ? "auto" : "ib", .refusal = "a fault" });
	struct setup setup =
		setup_of(step_of("0", fmt(ONE_NODE AGREEMENT_VARIABLE "=%s", text)), "");

	healthy_choice();

	struct result result = inherited(&setup);
	ck_assert_int_eq(result.fail, _i);
	ck_assert(
		findings_codes(_i ? result.launch.news : result.notices).has[FINDING_JOB_REFUSED]);
}

TEST_LOOP(a_step_on_one_node_has_the_jobs_master_unless_it_holds_all_its_ranks, 2)
{
	struct job_step step =
		step_of("0", fmt("SLURM_STEP_NUM_TASKS=%d " ONE_NODE "%s", _i ? 4 : 1,
				 agreed_on(healthy_choice(), "auto,torch")));

	step.options.profiles = "torch";

	struct setup setup = setup_of(step, "");
	struct variables variables = inherited(&setup).variables;
	ck_assert_str_eq(variable_value(variables, "MASTER_ADDR"), _i ? "10.0.0.2" : "10.0.0.1");
	ck_assert_str_eq(variable_value(variables, "PET_NNODES"), _i ? "1" : "4");
}

TEST(hidden_devices_stop_a_task_only_where_the_profile_needs_rdma)
{
	struct policy policy = { 0 };
	struct node node = { "n2", &policy, .memlock = MEMLOCK_UNLIMITED };
	struct task_view view = { .trouble = TROUBLE_DEVICES };

	ck_assert_int_eq(task_findings(&node, view).at->severity, SEVERITY_WARNING);
	policy.fabric = FABRIC_IB;
	ck_assert(findings_fatal(task_findings(&node, view)));
}

TEST(without_the_jobs_agreement_a_node_gets_no_ports_and_tells_its_own_fault)
{
	struct setup setup = setup_of(step_of("0", ONE_NODE), "");

	ib_nodes(4);
	ck_assert_uint_eq(inherited(&setup).notices.n, 0);
	take_down(N(2), "mlx5_5");

	struct result result = inherited(&setup);
	ck_assert_ptr_null(variable_value(result.variables, "NCCL_IB_HCA"));
	assert_contains(findings_fold(result.notices).at->text, "n2: mlx5_5 is down");
	assert_contains(findings_fold(result.notices).at->text, "$(snccl env)");
}

TEST_LOOP(a_node_that_may_run_no_rank_sends_no_one_node_step_over_tcp, 2)
{
	struct job_agreement agreement = { "7", "n[1-4]", "auto", .tentative = _i };

	ib_nodes(4);
	N(4)->inventory.ports.n = 0;
	PUSH(agreement.groups,
	     (struct node_group){ "n[1-4]", .choice = launch().plan.decision.choices[1] });

	struct setup setup = setup_of(step_of("0", fmt(ONE_NODE AGREEMENT_VARIABLE "=%s",
						       job_agreement_encode(agreement))),
				      "");
	struct variables variables = inherited(&setup).variables;
	ck_assert_pstr_eq(variable_value(variables, "NCCL_NET"), _i ? NULL : "Socket");
	ck_assert_int_eq(variable_value(variables, "NCCL_IB_HCA") != NULL, _i);
}

TEST(late_files_rule_out_detection_and_keep_the_pins)
{
	healthy_choice();

	struct setup setup = setup_of(step_of("0", WHOLE_JOB), PINS);
	struct node node = node_of(&setup);

	node.late_files = timed_call_start(free, NULL);

	struct result result = result_make(&setup, &node, &(struct outcome){ 0 });
	ck_assert(findings_codes(result.launch.news).has[FINDING_FILES_LATE]);
	ck_assert_str_eq(variable_value(result.variables, "NCCL_IB_TIMEOUT"), "22");
}

/* What the script has, where snccl gave it the first three. */
static const struct {
	const char *script;
	const char *name;
	const char *daemons_have;
	const char *told;
} scripts[] = {
	{ "NCCL_ALGO=Ring NCCL_IB_TC=104 NCCL_PROTO=LL", "NCCL_ALGO", "Ring", "" },
	{ "NCCL_ALGO=Tree NCCL_IB_TC=104 NCCL_PROTO=LL", "NCCL_ALGO", "Tree", "script-ports-kept" },
	{ "NCCL_ALGO=Ring NCCL_IB_TC=0 NCCL_PROTO=LL", "NCCL_IB_TC", "104", "ranks-differ" },
	{ "NCCL_ALGO=Ring NCCL_IB_TC=104", "NCCL_PROTO", NULL, "" },
	{ "NCCL_ALGO=Ring NCCL_IB_TC=104 NCCL_PROTO=LL NCCL_NET=IB", "NCCL_NET", "IB", "" },
	{ "NCCL_ALGO=Ring NCCL_IB_TC=104 NCCL_PROTO=LL NCCL_DEBUG=INFO", "NCCL_DEBUG", NULL, "" },
};

TEST_LOOP(a_launchers_daemons_follow_what_the_script_has_changed, COUNT(scripts))
{
	struct strings variables = text_split(scripts[_i].script, " ");
	struct text record;
	FILE *out = text_open(&record);

	record_write(out, "NCCL_ALGO", "Ring", 0);
	record_write(out, "NCCL_IB_TC", "104", 0);
	record_write(out, "NCCL_PROTO", "LL", 0);
	PUSH(variables, fmt(RECORD_VARIABLE "=%s", text_close(&record)));
	ib_nodes(4);

	struct job_step step =
		step_of("0", fmt(ONE_NODE SCRIPT_OF "7/n1/0/1/auto " CALLER_PREFIX "%s",
				 strings_join(variables, " " CALLER_PREFIX)));
	step.options.daemons = true;

	struct setup setup =
		setup_of(step, "[site]\npin NCCL_ALGO = Ring\npin dscp = 26\nNCCL_PROTO = LL\n");
	struct result result = inherited(&setup);
	struct finding_set codes = findings_codes(result.notices);
	ck_assert_pstr_eq(variable_value(result.variables, scripts[_i].name),
			  scripts[_i].daemons_have);
	ck_assert_str_eq(strings_join(finding_set_names(&codes), ","), scripts[_i].told);
}

TEST(the_profile_apptainer_carries_every_variable_through_a_clean_environment)
{
	struct choice choice = healthy_choice();
	struct job_step step = step_of("0", WHOLE_JOB);

	step.options.profiles = "tcp,torch,apptainer";

	struct setup setup = setup_of(step, PINS);
	struct node node = node_of(&setup);
	struct variables all =
		result_make(&setup, &node, &(struct outcome){ &choice, .coordinated = true })
			.variables;
	EACH(variable, all)
		if (!text_after(variable->name, "APPTAINERENV_"))
			ck_assert_pstr_eq(
				variable_value(all, fmt("APPTAINERENV_%s", variable->name)),
				variable->value);
	ck_assert_str_eq(variable_value(all, "APPTAINERENV_NCCL_IB_DISABLE"), "1");
	ck_assert(
		facts_mention(variable_named(all, "APPTAINERENV_RANK")->winner->value, FACT_RANK));
}

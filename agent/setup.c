// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/setup.h"

#include "output/tell.h"
#include "proto/packet.h"
#include "slurm/handoff/handoff.h"

#define POLICY_ERRORS_TOLD 3

/* Every task of the job carries it in its environment. */
#define LONGEST_SITE 32768

struct finding setup_trouble(const struct setup *setup, enum finding_code code, const char *fact)
{
	bool strict = setup->step.options.strict;
	const char *effect =
		code == FINDING_ANSWER_IN_DOUBT ?
			"it has only the policy's values, and other nodes may have more" :
			POLICY_ONLY;

	return (struct finding){ .code = code,
				 .node = setup->step.options.node,
				 .fact = fact,
				 .effect = strict ? STRICT_FAILS : effect,
				 .severity = error_if(strict) };
}

static void resolve_policy(struct setup *setup, const struct site *site,
			   const char *default_profiles)
{
	const struct agent_options *options = &setup->step.options;
	const struct job_step *step = &setup->step;
	const char *network = options->step ? step_variable(step, NETWORK_VARIABLE) : NULL;
	struct policy_query query = { options->node,
				      step->partition,
				      default_profiles,
				      options->profiles,
				      step->one_node,
				      network ? network : step_variable(step, "SLURM_NETWORK"),
				      options->step && !step->one_node && !step->tool };
	struct strings errors = site_errors(site);
	struct policy *policy = &setup->policy;
	const char *error;

	setup->troubles.n = 0;
	for (size_t i = 0; i < MIN(errors.n, POLICY_ERRORS_TOLD); i++)
		PUSH(setup->troubles, setup_trouble(setup, FINDING_POLICY_BROKEN, errors.at[i]));

	/* A broken file may well be where the profile was meant to come from. */
	enum policy_outcome outcome = site_resolve(site, &query, policy, &error);
	if (outcome == POLICY_REFUSED && !errors.n)
		FIND(&setup->troubles, FINDING_PROFILE_REFUSED, options->node, error,
		     .severity = SEVERITY_ERROR);
	else if (outcome != POLICY_OK && errors.n < POLICY_ERRORS_TOLD)
		PUSH(setup->troubles, setup_trouble(setup, FINDING_POLICY_BROKEN, error));
	if (options->observe && policy->mode == MODE_ON)
		policy->mode = MODE_OBSERVE;
	/* A check must hear of every finding, and tests the ports by itself. */
	if (options->step && text_equal(step->tool, "check")) {
		policy->quiet = (struct finding_set){ 0 };
		policy->no_handshake = true;
	}
	/* Measuring must not change a step that is left alone. */
	if (options->left_alone)
		*policy = (struct policy){ .mode = policy->mode, .quiet = policy->quiet };
}

/* A script that is about to start may have inherited that of the job which submitted it. */
static const struct job_agreement *agreement_of(const struct job_step *step)
{
	const char *text = step_variable(step, AGREEMENT_VARIABLE);
	struct job_agreement *agreement = NEW(struct job_agreement);

	if (!text || !step->options.step || !job_agreement_decode(text, agreement))
		return NULL;
	return text_equal(agreement->leader, step->leader) ? agreement : NULL;
}

static bool has_rank_zero(const struct job_step *step, const struct duties *duties)
{
	if (!duties->shares)
		return step->options.rank_zero || step->in_step.nodes == 1;
	/* "sbatch --batch" can put the script on any node. */
	if (place_holds(&step->in_step, step->script.node))
		return text_equal(step->script.node, step->options.node);
	return step->in_step.rank == 0;
}

static struct step_options options_of(const struct setup *setup)
{
	const struct job_step *step = &setup->step;
	const char *record = setup->policy.record ? setup->policy.record : "on";
	bool keeps_record = !text_equal(record, "off") && !step->options.left_alone &&
			    (!step->tool || setup->duties.shares);

	return (struct step_options){
		.job = step->options.job,
		.step = step->options.step ? step->options.step : "batch",
		.profiles = strings_join(setup->policy.profiles, ","),
		.fail = setup->policy.fail,
		.quiet = setup->policy.quiet,
		.partition = step->partition,
		.id = step->id,
		.cluster = step->cluster,
		.restarts = step->restarts,
		.record = keeps_record ? record : NULL,
		.several_nodes = step->options.step ? step->in_step.nodes > 1 : !step->one_node,
		.larger_job = !step->one_node,
		.observing = setup->policy.mode != MODE_ON,
		.for_script = !step->options.step || setup->duties.shares,
		.for_check = step->options.step && text_equal(step->tool, "check"),
		.leaves_nodes_out = step->in_step.nodes < step->in_job.nodes && !step->tool,
		.has_policy_file = setup->policy.has_file,
		.explain = step->options.explain,
		.requeues = setup->policy.requeues,
	};
}

/* A script passes on what its steps must know of it, even where snccl sets nothing. */
static void describe_script(struct setup *setup, struct readings readings)
{
	const struct agent_options *options = &setup->step.options;
	const struct policy *policy = &setup->policy;
	const char *site = as_one_word(fmt("\n%s", site_text(readings.site)));
	enum need need = policy->job_agreement == AGREE_ALWAYS ? NEED_ALL_NODES : NEED_NONE;

	if (policy->job_agreement == AGREE_AT_NEED && readings.script && setup->sets)
		need = need_of(readings.script, policy->settings);
	setup->starts_agreement =
		need && setup->sets && setup->source == FROM_JOB && !setup->troubles.n;
	setup->script =
		script_text(setup->step.leader,
			    (struct script){ options->node, readings.time, need == NEED_ALL_NODES,
					     options->default_profiles });
	setup->site = strlen(site) <= LONGEST_SITE ? site : NULL;
}

struct setup setup_make(const struct job_step *step, struct readings readings)
{
	struct setup setup = { *step, .agreement = agreement_of(step) };
	const struct policy *policy = &setup.policy;
	const struct duties *duties = &setup.duties;

	if (readings.site)
		resolve_policy(&setup, readings.site, step->options.default_profiles);
	setup.duties = role_duties[role_of(step, policy, setup.agreement)];
	if (duties->is_part && step->script.node && readings.site)
		resolve_policy(&setup, readings.earlier ? readings.earlier : readings.site,
			       step->script.default_profiles);
	setup.options = options_of(&setup);
	setup.rank_zero = has_rank_zero(step, duties);

	bool on = policy->mode == MODE_ON;
	bool in_use = policy->mode != MODE_OFF && !policy->opted_out;
	setup.source = in_use ? duties->source : FROM_NOWHERE;
	if (setup.source == FROM_STEP && step->in_step.nodes == 1)
		setup.source = FROM_NODE;
	setup.sets = on && duties->source != FROM_NOWHERE;
	/* The steps of snccl's own tools run no program of the user's. */
	setup.watches = in_use && duties->watches && !policy->no_watch && !step->tool;
	setup.measures =
		on && !step->tool && (policy->report || step_variable(step, REPORT_VARIABLE));
	setup.probes = setup.measures || (in_use && duties->probes);
	if (duties->leads_job && readings.site)
		describe_script(&setup, readings);
	return setup;
}

struct facts setup_facts(const struct setup *setup, const struct choice *choice)
{
	const struct job_step *step = &setup->step;
	bool has_tasks = !setup->options.for_script;
	struct facts facts = { .value = {
				       [FACT_JOB] = step->options.job,
				       [FACT_STEP] = has_tasks ? step->options.step : "batch",
				       [FACT_NODE] = step->options.node,
				       [FACT_GPUS] = step->gpus ? fmt("%d", step->gpus) : NULL,
			       } };

	/* Slurm's list of the job would hold only one component of a heterogeneous one. */
	struct place place = choice && setup->duties.spans_job ?
				     place_among(setup->agreement->nodelist, step->options.node) :
				     step->in_step;
	size_t master = choice ? choice->master_node : 0;
	if (place.rank < place.nodes) {
		facts.value[FACT_NODES] = fmt("%zu", place.nodes);
		/* The node that runs rank 0 is node 0. */
		facts.value[FACT_NODE_RANK] =
			fmt("%zu", place.rank == master ? 0 : place.rank + (place.rank < master));
		facts.value[FACT_IS_MASTER] = place.rank == master ? "1" : NULL;
	}
	if (setup->duties.shares && step_variable(step, SCRIPT_GPUS_VARIABLE))
		facts.value[FACT_GPUS] = step_variable(step, SCRIPT_GPUS_VARIABLE);
	/* A script is no rank, and mpirun would copy its values to all. */
	if (has_tasks) {
		/* These three differ by task, so the plugin fills them in. */
		facts.value[FACT_LOCAL_GPU] = "the task's GPU";
		facts.value[FACT_RANK] = "$SLURM_PROCID";
		facts.value[FACT_LOCAL_RANK] = "$SLURM_LOCALID";
		facts.value[FACT_RANKS] = step_variable(step, "SLURM_STEP_NUM_TASKS");
		facts.value[FACT_LOCAL_RANKS] = step->options.tasks;
	}
	return facts;
}

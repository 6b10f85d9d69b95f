// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/agent.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/inherit.h"
#include "agent/watcher.h"
#include "output/fault_teller.h"
#include "policy/site.h"
#include "probe/software.h"
#include "probe/user_settings.h"
#include "slurm/handoff/lifeline.h"
#include "util/clock.h"

#define POLICY_ERRORS_TOLD 3

/* To reach the coordinator, even if the step's deadline has passed. */
#define LEAST_PATIENCE_MS 10000

static void note_broken_policy(struct agent *agent, const char *error)
{
	if (agent->troubles.n < POLICY_ERRORS_TOLD)
		PUSH(agent->troubles, agent_finding(agent, FINDING_POLICY_BROKEN, error));
}

static bool is_check(const struct job *job)
{
	return job->options.step && text_equal(job_variable(job, TOOL_VARIABLE), "check");
}

static void load_policy(struct agent *agent, const char *profiles_folder)
{
	const struct agent_options *options = &agent->job.options;
	const struct site *site = site_load(profiles_folder, options->config);
	struct policy_query query = { options->node, agent->job.partition,
				      options->default_profiles, options->profiles,
				      agent->job.one_node };
	struct strings errors = site_errors(site);
	const char *error;

	EACH(each, errors)
		note_broken_policy(agent, *each);

	/* A broken file may well be where the profile was meant to come from. */
	enum policy_outcome outcome = site_resolve(site, &query, &agent->policy, &error);
	if (outcome == POLICY_REFUSED && !errors.n)
		FIND(&agent->troubles, FINDING_PROFILE_REFUSED, options->node, error,
		     .severity = SEVERITY_ERROR);
	else if (outcome != POLICY_OK)
		note_broken_policy(agent, error);
	if (options->observe && agent->policy.mode == MODE_ON)
		agent->policy.mode = MODE_OBSERVE;
	/* A check must hear of every finding, and tests the ports by itself. */
	if (is_check(&agent->job)) {
		agent->policy.quiet = (struct finding_set){ 0 };
		agent->policy.no_handshake = true;
	}
}

static bool policy_mentions(const struct policy *policy, enum fact fact)
{
	EACH(setting, policy->settings)
		if (facts_mention(setting->value, fact))
			return true;
	return false;
}

/*
 * A launcher's daemons are one a node, and have the job's profile. Any other step whose tasks are
 * given ranks has a rank 0 of its own, so the job's master is not its master.
 */
static void find_own_ranks(struct agent *agent)
{
	struct job *job = &agent->job;
	const struct job_agreement *agreement = agent_job_agreement(agent);
	bool agreed = agreement && agreement->groups.n;
	bool one_a_node = text_equal(job_variable(job, "SLURM_STEP_NUM_TASKS"),
				     fmt("%zu", job->in_step.nodes));
	bool jobs_profile = agreement && text_equal(agreement->profiles,
						    strings_join(agent->policy.profiles, ","));

	if (job->role != ROLE_PARTIAL_STEP || job->in_step.rank == job->in_step.nodes ||
	    !policy_mentions(&agent->policy, FACT_RANK))
		return;
	if (job->in_step.nodes == 1 && agreed)
		job->own_ranks = !one_a_node;
	else if (job->in_step.nodes == 1 && !jobs_profile)
		job->role = ROLE_SINGLE_NODE;
	else if (job->in_step.nodes > 1 && (!one_a_node || !jobs_profile))
		job->role = ROLE_OWN_STEP;
}

static void describe_node(struct agent *agent)
{
	const struct job *job = &agent->job;
	bool for_script = !job->options.step || job->role == ROLE_JOB_AGREEMENT;

	software_expand_folders(&agent->policy);
	agent->node = (struct node){
		.name = job->options.node,
		.policy = &agent->policy,
		.user_settings = user_settings_read(&agent->policy, job->environment.at),
		.facts = job_facts(job, false),
		.alone = job->in_step.nodes == 1 && !job_inherits(job),
		.one_node_step = job->one_node || (job->in_step.nodes == 1 && !for_script),
		.memlock = MEMLOCK_UNLIMITED,
	};
	agent->node.graph_gpus = user_graph_gpus(&agent->node, job->environment.at);
	agent->options = (struct step_options){
		.job = job->options.job,
		.step = job->options.step ? job->options.step : "batch",
		.profiles = strings_join(agent->policy.profiles, ","),
		.fail = agent->policy.fail,
		.quiet = agent->policy.quiet,
		.partition = job->partition,
		.observing = agent->policy.mode != MODE_ON,
		.for_script = for_script,
		.for_check = is_check(job),
		.has_policy_file = agent->policy.has_file,
		.explain = job->options.explain,
		.abstain = agent->troubles.n > 0,
	};
}

static bool wants_report(const struct agent *agent)
{
	const struct job *job = &agent->job;

	return agent->policy.mode == MODE_ON && !job_variable(job, TOOL_VARIABLE) &&
	       (agent->policy.report || job_variable(job, REPORT_VARIABLE));
}

static struct outcome find_outcome(struct agent *agent)
{
	if (job_is_coordinated(&agent->job) && !agent->policy.opted_out)
		return agent_agree(agent);
	if (agent->troubles.n || agent->policy.opted_out)
		return (struct outcome){ .own_news = findings_fatal(agent->troubles) };
	return job_inherits(&agent->job) ? agent_inherit(agent) : agent_decide_alone(agent);
}

static void log_step(const struct agent *agent, const struct choice *choice, bool refused)
{
	struct logged_step step = logged_step_of(&agent->options);
	struct review review = agent->review;

	step.nodelist = agent->job.in_step.nodelist;
	step.refused = refused;
	step.choice = choice;
	step.reviews = (struct reviews){ { &review, 1 } };
	step.milliseconds = clock_ms() - agent->started;
	syslog_step(&step, review.findings);
}

/* Without an agreement NCCL still uses the node's links. A script's agent is told of them later. */
static void start_watching(struct agent *agent)
{
	bool step = agent->job.role == ROLE_OWN_STEP || agent->job.role == ROLE_PARTIAL_STEP;

	if (step && !agent->node.inventory && !agent->policy.opted_out)
		agent_probe(agent);
	agent->watcher = watcher_start("", &agent->node, agent->choice);
}

/* What happens to the counters and the links from here on is the step's. */
static void release_tasks(struct agent *agent, const struct choice *choice)
{
	agent->choice = choice;
	if (agent_watches(agent))
		start_watching(agent);
	if (agent->reports)
		agent_measure(agent);
	result_release();
}

static void serve(struct agent *agent)
{
	struct outcome if_lost = { .own_news = agent->job.in_step.nodes == 1 };

	PUSH(if_lost.findings, agent_finding(agent, FINDING_AGENT_LOST, "the agent died or hung"));
	agent_leave(agent, if_lost);

	struct outcome outcome = find_outcome(agent);
	bool refused = agent_leave(agent, outcome);
	if (refused && agent->policy.mode == MODE_ON)
		result_release();
	else
		release_tasks(agent, outcome.choice);
	/* The step of the job's agreement writes the line for a script. */
	if (!outcome.coordinated && agent->job.in_step.rank == 0 &&
	    (refused || !agent_starts_job_agreement(agent)))
		log_step(agent, outcome.choice, refused);
}

static enum node_mode run_served(struct agent *agent, const char *profiles_folder)
{
	load_policy(agent, profiles_folder);
	agent->reports = wants_report(agent);
	if (agent->policy.mode != MODE_ON) {
		agent_stand_by(agent);
		result_release();
	}
	if (agent->policy.mode == MODE_OFF)
		return NODE_OFF;
	find_own_ranks(agent);
	describe_node(agent);
	serve(agent);
	return NODE_APART;
}

/* Measuring must not change a step, so of the policy only its mode and "quiet" count. */
static enum node_mode run_left_alone(struct agent *agent, const char *profiles_folder)
{
	if (job_variable(&agent->job, REPORT_VARIABLE)) {
		load_policy(agent, profiles_folder);
		agent->policy =
			(struct policy){ .mode = agent->policy.mode, .quiet = agent->policy.quiet };
		agent->reports = wants_report(agent);
		describe_node(agent);
		release_tasks(agent, NULL);
	}
	return NODE_LEFT_ALONE;
}

static struct job read_job(const struct agent_options *options)
{
	off_t size = lseek(FD_JOB_ENVIRONMENT, 0, SEEK_END);
	char *environment = NEW_N(char, MAX(size, 0) + 1);
	ssize_t got = pread(FD_JOB_ENVIRONMENT, environment, MAX(size, 0), 0);

	return job_describe(options, environment, MAX(got, 0));
}

/*
 * Finishes what the plugin began: it stays untraceable, drops the group that made it so, and dies
 * with slurmstepd. Had that died already, the lifeline would end it.
 */
static void settle_in(void)
{
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || setresgid(getegid(), getegid(), getegid()) < 0)
		_exit(1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	ignore_signals_for_tasks();
}

void agent_run(const struct agent_options *options, const char *profiles_folder)
{
	struct agent agent = { .started = clock_ms() };

	settle_in();
	agent.job = read_job(options);

	enum node_mode mode = agent.job.role == ROLE_LEFT_ALONE ?
				      run_left_alone(&agent, profiles_folder) :
				      run_served(&agent, profiles_folder);
	/* A node that took no part greets too, or the coordinator would wait for it. */
	if (agent.session.state == SESSION_UNUSED)
		agent.session =
			session_open(&agent.job, mode, agent.reports,
				     MAX(options->deadline, clock_ms() + LEAST_PATIENCE_MS));
	agent_attend(&agent);
}

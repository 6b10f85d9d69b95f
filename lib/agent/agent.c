// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/agent.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/result.h"
#include "agent/software.h"
#include "agent/user_settings.h"
#include "policy/site.h"
#include "util/clock.h"

#define POLICY_ERRORS_TOLD 3

static void note_broken_policy(struct agent *agent, const char *error)
{
	if (agent->troubles.n < POLICY_ERRORS_TOLD)
		PUSH(agent->troubles, agent_finding(agent, FINDING_POLICY_BROKEN, error));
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
}

static void describe_node(struct agent *agent)
{
	const struct job *job = &agent->job;

	software_expand_folders(&agent->policy);
	agent->node = (struct node){
		.name = job->options.node,
		.policy = &agent->policy,
		.outside = outside_settings(&agent->policy, job->environment.at),
		.facts = job_facts(job, false),
		.alone = job->in_step.nodes == 1 && !job->partial,
		.memlock = MEMLOCK_UNLIMITED,
	};
	agent->terms = (struct terms){
		.job = job->options.job,
		.step = job->options.step ? job->options.step : "batch",
		.restart = job->restart,
		.profiles = strings_join(agent->policy.profiles, ","),
		.fail = agent->policy.fail,
		.quiet = agent->policy.quiet,
		.explain = job->options.explain,
		.share = job->for_env,
		.abstain = agent->troubles.n > 0,
	};
}

/* srun's coordinator would otherwise hold its port, and perhaps other nodes, until the deadline. */
static void excuse(struct agent *agent, enum stance stance)
{
	if (agent->job.in_step.nodes < 2)
		return;
	agent->session = session_open(&agent->job, stance);
	session_close(&agent->session);
}

static void serve(struct agent *agent)
{
	bool apart = agent->policy.opted_out || agent->job.partial;
	struct outcome if_lost = { .own_news = agent->job.in_step.nodes == 1 };

	describe_node(agent);
	PUSH(if_lost.findings, agent_finding(agent, FINDING_AGENT_LOST, "the agent died or hung"));
	agent_leave(agent, if_lost);

	if (!apart && agent->job.in_step.nodes > 1) {
		agent_finish(agent, agent_agree(agent));
		return;
	}
	if (agent->troubles.n || agent->policy.opted_out)
		agent_finish(agent,
			     (struct outcome){ .own_news = findings_fatal(agent->troubles) });
	else
		agent_finish(agent, apart ? agent_inherit(agent) : agent_decide_alone(agent));
	excuse(agent, STANCE_APART);
}

/* Measuring must not change a step, so of the policy only its mode and "quiet" count. */
static void measure_only(struct agent *agent, const char *profiles_folder)
{
	if (!job_variable(&agent->job, REPORT_VARIABLE))
		return;
	load_policy(agent, profiles_folder);
	agent->policy = (struct policy){ .mode = agent->policy.mode, .quiet = agent->policy.quiet };
	describe_node(agent);
	agent_report_prepare(agent, NULL, agent->policy.mode == MODE_ON ? STANCE_ON : STANCE_OFF);
	result_release();
	agent_report_start(agent);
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
	signal(SIGPIPE, SIG_IGN);
	/* Under proctrack/linuxproc it gets the signals that tell tasks to checkpoint. */
	signal(SIGUSR1, SIG_IGN);
	signal(SIGUSR2, SIG_IGN);
}

void agent_run(const struct agent_options *options, const char *profiles_folder)
{
	struct agent agent = { .started = clock_ms(), .session.link.fd = -1 };

	settle_in();
	agent.job = read_job(options);
	if (options->left_alone || options->only_report) {
		measure_only(&agent, profiles_folder);
		if (options->left_alone)
			excuse(&agent, STANCE_LEFT_ALONE);
		agent_idle(&agent);
		return;
	}

	load_policy(&agent, profiles_folder);
	if (agent.policy.mode != MODE_ON) {
		result_leave(&(struct step_result){ 0 });
		agent_report_prepare(&agent, NULL, STANCE_OFF);
		result_release();
		agent_report_start(&agent);
	}
	if (agent.policy.mode == MODE_OFF)
		excuse(&agent, STANCE_OFF);
	else
		serve(&agent);
	agent_idle(&agent);
}

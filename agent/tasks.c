// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent's dealings with the tasks: what it leaves them, and what they tell it. */
#include <unistd.h>

#include "agent/inherit.h"
#include "model/told.h"
#include "output/tell.h"

struct finding agent_finding(const struct agent *agent, enum finding_code code, const char *fact)
{
	bool strict = agent->job.options.strict;
	const char *effect =
		code == FINDING_ANSWER_IN_DOUBT ?
			"it has only the policy's values, and other nodes may have more" :
			POLICY_ONLY;

	return (struct finding){ .code = code,
				 .node = agent->job.options.node,
				 .fact = fact,
				 .effect = strict ? STRICT_FAILS : effect,
				 .severity = error_if(strict) };
}

/* Missing libraries are only a guess, so by themselves they stop no task. */
static unsigned int fatal_trouble(const struct policy *policy)
{
	bool needs_rdma = policy->fabric == FABRIC_IB || policy->fabric == FABRIC_ROCE;

	return (needs_rdma ? TROUBLE_DEVICES : 0) |
	       (policy->fail.has[FINDING_DEVICES_HIDDEN] ? TROUBLE_DEVICES | TROUBLE_SOME_DEVICES :
							   0) |
	       (policy->fail.has[FINDING_VERBS_MISSING] ? TROUBLE_VERBS : 0) |
	       (policy->fail.has[FINDING_MEMLOCK_LOW] ? TROUBLE_MEMLOCK : 0);
}

/* A step that holds all its ranks on this node is its own master. */
static const struct choice *with_own_master(const struct agent *agent, const struct choice *choice)
{
	const struct address *address = interface_address(
		inventory_interface(agent->node.inventory, choice->interfaces.at[0]),
		choice->family);
	struct choice *own = NEW(struct choice);

	*own = *choice;
	own->master = address ? *address : (struct address){ 0 };
	own->master_node = 0;
	return own;
}

struct variables agent_variables(struct agent *agent, const struct choice *choice)
{
	const struct job *job = &agent->job;
	bool whole_job = choice && job_inherits(job) && !job->own_ranks;

	if (job->own_ranks && choice && choice->interfaces.n)
		choice = with_own_master(agent, choice);
	agent->node.facts = job_facts(job, whole_job);
	if (choice)
		job_number_node(job, whole_job, choice->master_node, &agent->node.facts);
	return node_variables(&agent->node, choice);
}

void agent_stand_by(const struct agent *agent)
{
	struct step_result result = { 0 };

	if (agent->job.options.explain && agent->job.in_step.rank == 0)
		PUSH(result.say,
		     fmt("snccl: the site's policy says mode = %s, so snccl sets nothing",
			 agent->policy.mode == MODE_OFF ? "off" : "observe"));
	result_leave(&result);
}

/* It is the result that stays in force if the agent dies. */
static bool is_provisional(const struct outcome *outcome)
{
	return findings_codes(outcome->findings).has[FINDING_AGENT_LOST];
}

static struct findings untold(const struct agent *agent, struct findings findings)
{
	bool tell_all = agent->options.explain || job_variable(&agent->job, TOOL_VARIABLE);
	const struct job_agreement *agreement =
		findings.n && !tell_all ? agent_job_agreement(agent) : NULL;

	return told_filter(agreement ? agreement->told : NULL, findings);
}

static void tell_user(struct agent *agent, const struct outcome *outcome, struct findings judged,
		      struct step_result *result)
{
	const struct job *job = &agent->job;
	const char *why = outcome->choice ? NULL : agent_why_undetected(agent);
	bool first = job->in_step.rank == 0;

	/* Each node of a partial step judges alone, and the coordinator folds what they find. */
	if (job->role == ROLE_PARTIAL_STEP && job->in_step.nodes > 1 && !is_provisional(outcome)) {
		struct findings own = { 0 };

		findings_append(&own, judged);
		KEEP(finding, own, finding->node);
		agent_notify(agent, own);
		KEEP(finding, judged, first && !finding->node);
	}
	if (!first && !(outcome->own_news && judged.n))
		return;
	result->say =
		lines_of_launch(&agent->options, judged, (struct reviews){ { &agent->review, 1 } });

	struct strings roles = lines_of_roles(&agent->options, outcome->roles);
	EACH(line, roles)
		PUSH(result->say, *line);
	if (why && agent->options.explain && !result->fail)
		PUSH(result->say, fmt("snccl: nothing is detected for this step: %s", why));
}

/* Without a coordinator, the node judges its own findings. */
static void judge_here(struct agent *agent, const struct outcome *outcome,
		       struct step_result *result)
{
	const struct policy *policy = &agent->policy;
	struct findings findings = { 0 };

	result->variables = agent_follow_script(agent, result->variables, &findings);
	agent->review = node_review(&agent->node, outcome->choice, result->variables);
	findings_append(&findings, agent->review.findings);
	findings_append(&findings, agent->troubles);
	findings_append(&findings, outcome->findings);
	agent->review.findings = findings;

	struct findings judged = findings_judged(findings, &policy->fail, &policy->quiet);
	result->fail |= findings_fatal(judged);
	if (policy->mode == MODE_ON)
		tell_user(agent, outcome, untold(agent, judged), result);
}

static struct step_result result_of(struct agent *agent, const struct outcome *outcome)
{
	struct step_result result = { .variables = agent_variables(agent, outcome->choice),
				      .fail = outcome->fail };

	if (!outcome->coordinated)
		judge_here(agent, outcome, &result);
	EACH(trouble, agent->troubles)
		if (trouble->code == FINDING_POLICY_BROKEN)
			PUSH(result.log, text_printable(fmt("snccl: error: %s", trouble->fact)));
	if (outcome->choice && outcome->choice->ports.n && !agent->node.alone) {
		result.inventory = agent->node.inventory;
		result.choice = outcome->choice;
		result.fatal_trouble = fatal_trouble(&agent->policy);
	}
	if (agent->job.role == ROLE_SCRIPT)
		agent_serve_script(agent,
				   agent_starts_job_agreement(agent) && !result.fail &&
					   !is_provisional(outcome),
				   &result);
	if (agent->job.role == ROLE_JOB_AGREEMENT)
		agent_report_agreement(agent, outcome, &result);
	return result;
}

bool agent_leave(struct agent *agent, struct outcome outcome)
{
	struct step_result result = result_of(agent, &outcome);

	if (agent->policy.mode == MODE_ON)
		result_leave(&result);
	return result.fail;
}

struct findings agent_task_findings(const struct agent *agent, struct task_view view)
{
	unsigned int fatal = fatal_trouble(&agent->policy);
	const char *node = agent->node.name;
	struct findings findings = { 0 };

	if (view.trouble & TROUBLE_DEVICES)
		FIND(&findings, FINDING_DEVICES_HIDDEN, node,
		     "tasks cannot open the chosen devices in /dev/infiniband",
		     fatal & TROUBLE_DEVICES ?
			     "they do not start without RDMA" :
			     "NCCL will use TCP, over an interface of its own choice",
		     .severity = error_if(fatal & TROUBLE_DEVICES));
	else if (view.trouble & TROUBLE_VERBS)
		FIND(&findings, FINDING_VERBS_MISSING, node,
		     "tasks see no libibverbs, or no provider for the chosen ports",
		     "NCCL will use TCP, over an interface of its own choice");
	if (view.trouble & TROUBLE_SOME_DEVICES)
		FIND(&findings, FINDING_DEVICES_HIDDEN, node,
		     "tasks can open only some of the chosen devices in /dev/infiniband",
		     "NCCL passes over the others, and crosses the rails if other nodes have more");
	if (view.trouble & TROUBLE_MEMLOCK &&
	    !findings_codes(agent->review.findings).has[FINDING_MEMLOCK_LOW] && getuid() != 0)
		PUSH(findings, memlock_finding(node, (int64_t)view.memlock));
	findings = findings_judged(findings, &agent->policy.fail, &agent->policy.quiet);
	return findings;
}

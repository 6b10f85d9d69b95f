// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent's dealings with the tasks: what it leaves them, and what they tell it. */
#include <unistd.h>

#include "agent/agent.h"
#include "agent/result.h"
#include "log/tell.h"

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

	return (needs_rdma || policy->fail.has[FINDING_DEVICES_HIDDEN] ? TROUBLE_DEVICES : 0) |
	       (policy->fail.has[FINDING_VERBS_MISSING] ? TROUBLE_VERBS : 0) |
	       (policy->fail.has[FINDING_MEMLOCK_LOW] ? TROUBLE_MEMLOCK : 0);
}

static bool speaks(const struct agent *agent, const struct outcome *outcome)
{
	return !outcome->coordinated && (outcome->own_news || agent->job.in_step.rank == 0);
}

/* Without a coordinator, the node judges its own findings. */
static void judge_here(struct agent *agent, const struct outcome *outcome,
		       struct step_result *result)
{
	struct review review = node_review(&agent->node, outcome->choice, result->variables);
	struct findings findings = review.findings;

	findings_append(&findings, agent->troubles);
	findings_append(&findings, outcome->findings);
	agent->review = review;
	agent->review.findings = findings;
	findings = findings_judged(findings, &agent->policy.fail, &agent->policy.quiet);
	result->fail |= findings_fatal(findings);
	if (speaks(agent, outcome))
		result->say = lines_of_launch(&agent->options, findings,
					      (struct reviews){ { &review, 1 } });
}

static struct step_result result_of(struct agent *agent, const struct outcome *outcome)
{
	struct step_result result = { .variables = node_variables(&agent->node, outcome->choice),
				      .agreement = outcome->shared,
				      .for_env = agent->job.for_env,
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
	if (view.trouble & TROUBLE_MEMLOCK &&
	    !findings_codes(agent->review.findings).has[FINDING_MEMLOCK_LOW] && getuid() != 0)
		PUSH(findings, memlock_finding(node, (int64_t)view.memlock));
	findings = findings_judged(findings, &agent->policy.fail, &agent->policy.quiet);
	return findings;
}

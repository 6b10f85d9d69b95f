// SPDX-License-Identifier: GPL-2.0-or-later
/* A step that takes its choice from the agreement of the whole job. */
#include "agent/agent.h"
#include "proto/shared.h"

struct outcome agent_inherit(struct agent *agent)
{
	const char *shared = job_variable(&agent->job, AGREEMENT_VARIABLE);
	const char *run = fmt("%s.%s", agent->options.job, agent->options.restart);
	struct outcome outcome = { 0 };
	struct choice *choice = NEW(struct choice);

	if (!shared || !shared_decode(shared, agent->node.name, run, choice))
		return outcome;
	agent_probe(agent);
	if (!strings_have(agent->policy.net_plugins, choice->net_plugin))
		choice->net_plugin = NULL; /* this step has another profile */
	if (agent_has(agent, choice)) {
		agent->node.facts = job_facts(&agent->job, true);
		outcome.choice = choice;
		return outcome;
	}
	outcome.own_news = true;
	PUSH(outcome.findings,
	     agent_finding(agent, FINDING_ANSWER_IN_DOUBT,
			   "a port or interface that \"snccl env\" agreed on is gone"));
	return outcome;
}

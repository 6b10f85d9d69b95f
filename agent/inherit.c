// SPDX-License-Identifier: GPL-2.0-or-later
/* A partial step, which takes its choice from the agreement of the whole job. */
#include "agent/inherit.h"

#include "slurm/handoff/handoff.h"

const struct job_agreement *agent_job_agreement(const struct agent *agent)
{
	const char *text = job_variable(&agent->job, AGREEMENT_VARIABLE);
	struct job_agreement *agreement = NEW(struct job_agreement);

	if (!text || agent->job.role == ROLE_SCRIPT || !job_agreement_decode(text, agreement))
		return NULL;
	return text_equal(agreement->run, agent->job.run) ? agreement : NULL;
}

const char *agent_why_undetected(const struct agent *agent)
{
	const struct job_agreement *agreement = agent_job_agreement(agent);

	if (agent->policy.opted_out)
		return "its profile is \"none\"";
	if (agent->troubles.n || !job_inherits(&agent->job))
		return NULL;
	if (agreement && agreement->refusal)
		return "it lives on the job's agreement, which was refused";
	if (agent->policy.no_job_agreement)
		return "it would live on the job's agreement, and the policy says \"job-agreement = "
		       "off\"; eval \"$(snccl env)\" makes one";
	return "it would live on the job's agreement, and was started without one; eval \"$(snccl "
	       "env)\" makes one";
}

static void report_down(const struct agent *agent, const char *name, struct findings *findings)
{
	struct strings devices = { 0 };

	PUSH(devices, name);
	FIND(findings, FINDING_AGREED_PORT_DOWN, agent->node.name,
	     fmt("%s has gone down since the job's nodes agreed on it", name),
	     "the job's other nodes still use theirs, so NCCL may hang or fail",
	     "agree again with eval \"$(snccl env)\", or start all ranks with one srun",
	     .devices = devices);
}

/* The choice stays whole: the job's other ranks may be running on it already. */
static struct findings gone_down(const struct agent *agent, const struct choice *choice)
{
	const struct inventory *inventory = agent->node.inventory;
	struct findings findings = { 0 };

	EACH(chosen, choice->ports) {
		const struct port *port = inventory_port(inventory, chosen->device, chosen->number);

		if (port->state != PORT_ACTIVE && port->access != ACCESS_HUNG)
			report_down(agent, port_short_name(port->device, port->number), &findings);
	}
	EACH(name, choice->interfaces)
		if (!inventory_interface(inventory, *name)->carrier)
			report_down(agent, *name, &findings);
	return findings;
}

struct outcome agent_inherit(struct agent *agent)
{
	const struct job_agreement *agreement = agent_job_agreement(agent);
	const struct node_group *group =
		agreement ? job_agreement_group(agreement, agent->node.name) : NULL;
	struct outcome outcome = { 0 };

	if (agreement && agreement->refusal &&
	    text_equal(agreement->profiles, strings_join(agent->policy.profiles, ",")))
		FIND(&outcome.findings, FINDING_JOB_REFUSED, NULL,
		     fmt("the job's agreement was refused for %s", agreement->refusal),
		     "this step would live on it, so it does not start",
		     .severity = SEVERITY_ERROR);
	else if (agreement && agreement->refusal)
		FIND(&outcome.findings, FINDING_JOB_REFUSED, NULL,
		     "the job's agreement was refused, and this step's profile has none",
		     "it gets only the policy's values, and no ports or interface",
		     "agree first, with eval \"$(snccl env --profile NAME)\"");
	if (!group)
		return outcome;

	struct choice *choice = NEW(struct choice);
	*choice = group->choice;
	if (!strings_have(agent->policy.net_plugins, choice->net_plugin))
		choice->net_plugin = NULL; /* this step has another profile */
	agent_probe(agent);
	if (agent_has(agent, choice)) {
		/* Slurm's list would hold only one component of a heterogeneous job. */
		agent->job.in_job = job_place_in(&agent->job, agreement->nodelist);
		outcome.choice = choice;
		outcome.findings = gone_down(agent, choice);
	} else {
		PUSH(outcome.findings,
		     agent_finding(agent, FINDING_ANSWER_IN_DOUBT,
				   "a port or interface of the job's agreement is gone"));
	}
	outcome.own_news = outcome.findings.n;
	return outcome;
}

bool agent_borrow(struct agent *agent, struct outcome *outcome)
{
	const struct job_agreement *agreement = agent_job_agreement(agent);

	if (!agreement || !agreement->groups.n || agent->troubles.n)
		return false;
	*outcome = agent_inherit(agent);
	if (!outcome->choice)
		return true;

	/* The agreement knows the address of only one node, and it may not be this step's first. */
	struct choice *choice = NEW(struct choice);
	*choice = *outcome->choice;
	if (choice->master_node || !agent->job.starts_at_first_node) {
		choice->master = (struct address){ 0 };
		choice->master_port = choice->master_node = 0;
	}
	outcome->choice = choice;
	return true;
}

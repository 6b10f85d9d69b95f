// SPDX-License-Identifier: GPL-2.0-or-later
/* A step that takes its choice from the agreement of the whole job. */
#include "agent/agent.h"

#include "decide/rails/rails.h"

/* The choice stays whole: the job's other ranks may be running on it already. */
static struct findings gone_down(const struct node *node, const struct choice *choice)
{
	const struct inventory *inventory = node->inventory;
	struct strings down = { 0 };
	struct findings findings = { 0 };

	EACH(chosen, choice->ports) {
		const struct port *port = inventory_port(inventory, chosen->device, chosen->number);

		if (port->state != PORT_ACTIVE && port->access != ACCESS_HUNG)
			PUSH(down, port_short_name(port->device, port->number));
	}
	EACH(name, choice->interfaces)
		if (!inventory_interface(inventory, *name)->carrier)
			PUSH(down, *name);
	EACH(name, down)
		FIND(&findings, FINDING_AGREED_PORT_DOWN, node->name,
		     fmt("%s has gone down since the job's nodes agreed on it", *name),
		     "the job's other nodes still use theirs, so NCCL may hang or fail",
		     "agree again with eval \"$(snccl env)\", or start all ranks with one srun",
		     .devices = text_split(*name, ""));
	return findings;
}

static struct findings refusals(const struct setup *setup)
{
	const struct job_agreement *agreement = setup->agreement;
	struct findings findings = { 0 };

	if (text_equal(agreement->profiles, setup->options.profiles))
		FIND(&findings, FINDING_JOB_REFUSED, NULL,
		     fmt("the job's agreement was refused for %s", agreement->refusal),
		     "this step would live on it, so it does not start",
		     .severity = SEVERITY_ERROR);
	else
		FIND(&findings, FINDING_JOB_REFUSED, NULL,
		     "the job's agreement was refused, and this step's profile has none",
		     "it gets only the policy's values, and no ports or interface",
		     "agree first, with eval \"$(snccl env --profile NAME)\"");
	return findings;
}

/*
 * For a step with a rank 0 of its own. On one node it is its own master. The agreement knows the
 * address of only one other node, and that may not be the step's first.
 */
static void find_own_master(const struct job_step *step, const struct node *node,
			    struct choice *choice)
{
	if (step->in_step.nodes == 1 && choice->interfaces.n) {
		const struct address *address = interface_address(
			inventory_interface(node->inventory, choice->interfaces.at[0]),
			choice->family);

		choice->master = address ? *address : (struct address){ 0 };
	} else if (choice->master_node || !step->starts_at_first_node) {
		choice->master = (struct address){ 0 };
		choice->master_port = 0;
	}
	choice->master_node = 0;
}

struct findings unagreed_faults(struct step_roles roles)
{
	struct findings findings = { 0 };

	EACH(node, roles) {
		struct strings out = { 0 };
		struct strings facts = { 0 };

		EACH(fate, node->ports) {
			if (fate->role != ROLE_COMPUTE || !fate->fault || fate->fault > FAULT_HUNG)
				continue;
			PUSH(out, port_short_name(fate->port->device, fate->port->number));
			PUSH(facts, fault_words(fate->fault));
		}
		if (out.n)
			FIND(&findings, FINDING_AGREEMENT_MISSING, node->node,
			     fmt("%s%s %s", strings_join(out, ","), out.n > 1 ? ": each" : "",
				 strings_commonest(facts, &(size_t){ 0 })),
			     "the job's nodes have not agreed, so ranks on other nodes have more ports, and NCCL may hang or fail",
			     finding_kinds[FINDING_AGREEMENT_MISSING].remedy, .devices = out);
	}
	return findings;
}

struct outcome inherit(const struct setup *setup, const struct node *node,
		       const struct outcome *alone)
{
	const struct job_agreement *agreement = setup->agreement;
	const struct node_group *group =
		agreement ? job_agreement_group(agreement, node->name) : NULL;
	struct outcome outcome = { 0 };

	if (agreement && agreement->refusal)
		outcome.findings = refusals(setup);
	else if (!group && setup->duties.is_part)
		outcome.findings = unagreed_faults(alone->roles);
	if (!group)
		return outcome;

	struct choice *choice = NEW(struct choice);
	*choice = group->choice;
	if (!strings_have(node->policy->net_plugins, choice->net_plugin))
		choice->net_plugin = NULL; /* this step has another profile */
	outcome.apart = choice->transport == TRANSPORT_FORCED_TCP && agreement->tentative &&
			setup->duties.is_part && !setup->duties.follows;
	/* A node that may never run a rank must not send the job's one-node steps over TCP. */
	if (outcome.apart) {
		choice->transport = alone->choice->transport;
		choice->rails_reason = alone->choice->rails_reason;
		choice->ports = alone->choice->ports;
		choice->rails_present = alone->choice->rails_present;
		choice->gid_range = alone->choice->gid_range;
	}
	if (node_has(node, choice)) {
		if (!setup->duties.spans_job)
			find_own_master(&setup->step, node, choice);
		outcome.choice = choice;
		outcome.findings = gone_down(node, choice);
	} else {
		PUSH(outcome.findings,
		     setup_trouble(setup, FINDING_ANSWER_IN_DOUBT,
				   "a port or interface of the job's agreement is gone"));
	}
	outcome.own_news = outcome.findings.n;
	return outcome;
}

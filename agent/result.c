// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that works out what the tasks get, and what is to be told. */

#include "agent/agent.h"

#include "model/told.h"
#include "output/tell.h"

/* The troubles that stop a task. Missing libraries are only a guess, so by themselves do not. */
static unsigned int task_fatal_trouble(const struct policy *policy)
{
	bool needs_rdma = policy->fabric == FABRIC_IB || policy->fabric == FABRIC_ROCE;

	return (needs_rdma ? TROUBLE_DEVICES : 0) |
	       (policy->fail.has[FINDING_DEVICES_HIDDEN] ? TROUBLE_DEVICES | TROUBLE_SOME_DEVICES :
							   0) |
	       (policy->fail.has[FINDING_VERBS_MISSING] ? TROUBLE_VERBS : 0) |
	       (policy->fail.has[FINDING_MEMLOCK_LOW] ? TROUBLE_MEMLOCK : 0);
}

struct findings task_findings(const struct node *described, struct task_view view)
{
	unsigned int fatal = task_fatal_trouble(described->policy);
	const char *node = described->name;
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
	/* A limit that the node knew of has been told with the launch. */
	if (view.trouble & TROUBLE_MEMLOCK && !memlock_is_low(described->memlock) && getuid() != 0)
		PUSH(findings, memlock_finding(node, (int64_t)view.memlock));
	return findings_judged(findings, &described->policy->fail, &described->policy->quiet);
}

struct variables result_variables(const struct setup *setup, const struct node *node,
				  const struct choice *choice)
{
	struct node numbered = *node;

	numbered.facts = setup_facts(setup, choice);
	return node_variables(&numbered, choice);
}

struct findings result_troubles(const struct setup *setup, const struct node *node)
{
	struct findings troubles = { 0 };

	findings_append(&troubles, setup->troubles);
	if (node->late_files && !setup->policy.opted_out)
		PUSH(troubles,
		     setup_trouble(
			     setup, FINDING_FILES_LATE,
			     "your home folder, or another that NCCL reads, does not answer"));
	return troubles;
}

/* For --nccl-explain: why nothing is detected for the step. NULL if a finding says so. */
static const char *why_undetected(const struct setup *setup)
{
	if (setup->policy.opted_out)
		return "its profile is \"none\"";
	if (setup->source != FROM_JOB || setup->troubles.n)
		return NULL;
	if (setup->agreement && setup->agreement->refusal)
		return "it lives on the job's agreement, which was refused";
	if (setup->policy.job_agreement == AGREE_NEVER)
		return "it would live on the job's agreement, and the policy says \"job-agreement = "
		       "off\"; eval \"$(snccl env)\" makes one";
	if (setup->duties.leads_job)
		return "it shows no need for the job's agreement, and each srun on several nodes "
		       "makes its own; eval \"$(snccl env)\" makes one";
	return "it would live on the job's agreement, and was started without one; eval \"$(snccl "
	       "env)\" makes one";
}

/*
 * The coordinator folds what a step's nodes find, and knows what the job's other steps have told.
 * It gets all, but for what only the first of several nodes need say, and what cannot wait.
 */
static void pass_on(const struct setup *setup, struct result *result)
{
	struct findings *news = &result->launch.news;
	bool several = setup->step.in_step.nodes > 1;

	if (!several && (result->fail || setup->options.explain ||
			 !step_variable(&setup->step, COORDINATOR_VARIABLE)))
		return;
	findings_append(&result->notices, *news);
	KEEP(finding, result->notices, finding->node || !several);
	KEEP(finding, *news, several && !setup->step.in_step.rank && !finding->node);
}

/* Without a coordinator, the node judges its own findings. */
static void judge_here(const struct setup *setup, const struct node *node,
		       const struct outcome *outcome, bool last, struct result *result)
{
	struct review *review = NEW(struct review);
	struct findings findings = { 0 };
	bool tells_all = setup->options.explain || setup->step.tool || !setup->agreement;

	if (setup->duties.follows)
		result->variables = follow_script(setup, node, result->variables, &findings);
	*review = node_review(node, outcome->choice, result->variables);
	findings_append(&findings, review->findings);
	findings_append(&findings, result_troubles(setup, node));
	findings_append(&findings, outcome->findings);

	struct findings judged =
		findings_judged(findings, &setup->policy.fail, &setup->policy.quiet);
	result->fail |= findings_fatal(judged);
	result->launch =
		(struct event){ EVENT_LAUNCH,
				&setup->options,
				findings,
				told_filter(tells_all ? NULL : setup->agreement->told, judged),
				setup->step.in_step.nodelist,
				.refused = result->fail,
				.choice = outcome->choice,
				.reviews = { { review, 1 } },
				.roles = outcome->roles };
	/* The step of the job's agreement writes the line for a script. */
	result->logs = !setup->step.in_step.rank && (result->fail || !setup->starts_agreement);
	if (last && setup->sets && setup->duties.is_part)
		pass_on(setup, result);

	/* The step's first node speaks for all, unless another has news of its own. */
	if (setup->step.in_step.rank && !(outcome->own_news && result->launch.news.n))
		return;
	result->say = user_lines(&result->launch);
	if (!outcome->choice && why_undetected(setup) && setup->options.explain && !result->fail)
		PUSH(result->say,
		     fmt("snccl: nothing is detected for this step: %s", why_undetected(setup)));
}

/* Only the last result can leave anything to be done later: the agent may not live to do it. */
static struct result make(const struct setup *setup, const struct node *node,
			  const struct outcome *outcome, bool last)
{
	const struct choice *choice = outcome->choice;
	struct result result = { result_variables(setup, node, choice), .fail = outcome->fail };

	if (setup->duties.shares && outcome->coordinated)
		result.job = script_report(setup, outcome, result.fail);
	if (result.job.too_large)
		result.variables = result_variables(setup, node, NULL);
	EACH(portable, result.job.portable)
		variables_override(&result.variables, portable->name, portable->value,
				   "right on every node of the job");
	variables_add_prefixed(&result.variables, setup->policy.export_prefixes);
	if (!outcome->coordinated)
		judge_here(setup, node, outcome, last, &result);
	EACH(trouble, setup->troubles)
		if (trouble->code == FINDING_POLICY_BROKEN)
			PUSH(result.log, text_printable(fmt("snccl: error: %s", trouble->fact)));
	if (choice && choice->ports.n && !node->alone) {
		result.inventory = node->inventory;
		result.choice = choice;
		result.fatal_trouble = task_fatal_trouble(&setup->policy);
	}
	if (setup->duties.leads_job)
		result.job = script_serve(setup, last && setup->starts_agreement && !result.fail);
	if (setup->duties.shares && !outcome->coordinated)
		result.job = script_report(setup, outcome, result.fail);
	if (setup->duties.is_part && !setup->step.in_step.rank && node->inventory && !result.fail)
		result.compared = outcome->apart ? PORTS_OWN :
				  choice	 ? PORTS_OF_JOB :
						   PORTS_OF_NCCL;
	return result;
}

struct result result_make(const struct setup *setup, const struct node *node,
			  const struct outcome *outcome)
{
	bool served = setup->duties.source != FROM_NOWHERE && setup->policy.mode != MODE_OFF;

	return served ? make(setup, node, outcome, true) : (struct result){ 0 };
}

struct result result_fallback(const struct setup *setup, const struct node *node)
{
	struct outcome lost = { .own_news = setup->step.in_step.nodes == 1 };
	struct result nothing = { 0 };

	PUSH(lost.findings, setup_trouble(setup, FINDING_AGENT_LOST, "the agent died or hung"));
	if (setup->sets)
		return make(setup, node, &lost, false);
	if (setup->duties.leads_job)
		nothing.job = script_serve(setup, false);
	if (setup->policy.mode != MODE_ON)
		nothing.standing_by = fmt("the site's policy says mode = %s",
					  setup->policy.mode == MODE_OFF ? "off" : "observe");
	return nothing;
}

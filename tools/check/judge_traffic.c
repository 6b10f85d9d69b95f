// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the schedule's verdicts into words. */
#include "tools/check/result.h"

/* Host memory and one queue pair reach less than the line rate, but far more than this share. */
#define FAR_BELOW_LINE_RATE 0.4

static const struct symptom {
	enum finding_code code;
	const char *fact;
} symptoms[] = {
	[OUTCOME_STALLED] = { FINDING_RAIL_STALLS, "stalls under load" },
	[OUTCOME_DEAD] = { FINDING_RAIL_DEAD, "passes no traffic" },
	[OUTCOME_TOO_LARGE] = { FINDING_RAIL_MTU, "passes small messages but not large ones" },
};

static const char *endpoint_name(const struct check_result *result, size_t node, size_t rail)
{
	return check_endpoint(result, node, rail)->name;
}

/* In the node's own names, unless the finding is on several nodes. */
static const char *subject_of(const struct check_result *result, size_t layer, size_t node,
			      bool own)
{
	if (layer == result->schedule.rails.n)
		return "the way across rails";
	return own ? endpoint_name(result, node, layer) : result->rails.at[layer].name;
}

/* NULL where that of the code fits. */
static const char *remedy_of(const struct check_result *result, const struct node_pair *failure)
{
	if (failure->result.outcome != OUTCOME_DEAD)
		return NULL;
	if (failure->layer == result->schedule.rails.n)
		return "mend the routes between rails, or set \"rails = isolated\" in the policy";
	if (!result->rails.at[failure->layer].rdma)
		return "look at the cable, the routes and the firewall";
	return NULL;
}

static const char *fact_of(const struct check_result *result, const struct node_pair *failure,
			   size_t node, bool own)
{
	const char *fact = fmt("%s %s", subject_of(result, failure->layer, node, own),
			       symptoms[failure->result.outcome].fact);

	if (failure->layer < result->schedule.rails.n || !own)
		return fact;

	size_t end = failure->node[1] == node;
	return fmt("%s, as from %s to a peer's %s", fact,
		   endpoint_name(result, node, failure->rail[end]),
		   result->rails.at[failure->rail[!end]].name);
}

/* The doubt is NULL if the node is to blame. Another step's traffic would explain it too. */
static void judge_slow(struct check_result *result, size_t layer, size_t node, const char *doubt)
{
	const struct check_peer *peer = &result->peers.at[node];
	const char *fact = fmt("%s is slow, where others carry %s Gb/s",
			       subject_of(result, layer, node, !doubt),
			       figure(result->verdicts[layer].usual_gbps));

	if (peer->hello.busy)
		FIND(&result->findings, FINDING_RAIL_SLOW, peer->name, fact,
		     "another step of the job was running there", "check again when it has ended");
	else
		FIND(check_list(result, !doubt), FINDING_RAIL_SLOW, peer->name, fact, doubt,
		     doubt ? "look at the link rates, and at the switches' load and error counters" :
			     "look at its link rate, its PCIe link and its error counters",
		     SEVERITY_ERROR);
}

static void blame(struct check_result *result, size_t layer, size_t node)
{
	const struct layer_verdict *verdict = &result->verdicts[layer];
	const struct cell *cell = &verdict->cells[node];
	const char *subject = subject_of(result, layer, node, true);
	const char *name = result->peers.at[node].name;

	if (cell->standing == STANDING_SLOW)
		judge_slow(result, layer, node, NULL);
	else if (cell->group > 1 && cell->failure->result.outcome == OUTCOME_DEAD)
		FIND(&result->blamed, FINDING_RAIL_SPLIT, name,
		     fmt("%s reaches only a group of %zu nodes", subject, cell->group),
		     .severity = SEVERITY_ERROR);
	else
		FIND(&result->blamed, symptoms[cell->failure->result.outcome].code, name,
		     fmt("%s (%s)", fact_of(result, cell->failure, node, true),
			 cell->failure->result.why),
		     NULL, remedy_of(result, cell->failure), SEVERITY_ERROR);
}

/* The same is said of all the nodes among which the faulty one cannot be told. */
static void judge_undecided(struct check_result *result, size_t layer)
{
	const struct cell *cells = result->verdicts[layer].cells;
	const char *doubt = result->peers.n == 2 ? "a third node would tell whose fault it is" :
						   "no single node is to blame";
	const struct node_pair *worst = NULL;

	for (size_t node = 0; node < result->peers.n; node++)
		if (cells[node].standing == STANDING_UNDECIDED && cells[node].failure)
			worst = pair_worse(worst, cells[node].failure);
	for (size_t node = 0; node < result->peers.n; node++) {
		if (cells[node].standing != STANDING_UNDECIDED)
			continue;
		if (cells[node].failure && worst)
			FIND(&result->findings, symptoms[worst->result.outcome].code,
			     result->peers.at[node].name,
			     fmt("%s (%s)", fact_of(result, worst, 0, false), worst->result.why),
			     doubt, remedy_of(result, worst), SEVERITY_ERROR);
		else
			judge_slow(result, layer, node, doubt);
	}
}

static void judge_path(struct check_result *result, const struct node_pair *failure, bool flaky)
{
	const char *a = result->peers.at[failure->node[0]].name;
	const char *b = result->peers.at[failure->node[1]].name;
	const char *fact =
		fmt("between %s and %s, %s (%s), %s", a, b, fact_of(result, failure, 0, false),
		    failure->result.why, flaky ? "but only at times" : "though both reach others");

	for (size_t end = 0; end < 2; end++)
		FIND(&result->findings, flaky ? FINDING_PATH_FLAKY : FINDING_PATH_BROKEN,
		     end ? b : a, fact, .severity = error_if(!flaky));
}

static void judge_line_rate(struct check_result *result, size_t rail)
{
	const struct endpoint *usual = &result->rails.at[rail];
	double gbps = result->verdicts[rail].usual_gbps;

	if (usual->steady && gbps > 0 && gbps < usual->mbps / 1000.0 * FAR_BELOW_LINE_RATE)
		FIND(&result->findings, FINDING_BELOW_LINE_RATE,
		     .fact = fmt("%s carries %s of its %s Gb/s at best, on most nodes", usual->name,
				 figure(gbps), figure(usual->mbps / 1000.0)));
}

/* Beside an error this would be noise, as a node's faulty port leaves its partner's untested. */
static void judge_untested(struct check_result *result)
{
	if (result->blamed.n || findings_fatal(result->findings))
		return;
	for (size_t node = 0; node < result->peers.n; node++)
		EACH(end, result->peers.at[node].hello.usage.endpoints)
			if (check_takes_part(result, node) &&
			    result->verdicts[end->rail].cells[node].standing == STANDING_UNTESTED)
				FIND(&result->findings, FINDING_NOT_TESTED,
				     result->peers.at[node].name,
				     fmt("%s has no peer among these nodes", end->name),
				     .severity = SEVERITY_UNKNOWN);
}

void check_judge_traffic(struct check_result *result)
{
	size_t rails = result->schedule.rails.n;

	result->verdicts = NEW_N(struct layer_verdict, rails + 1);
	for (size_t layer = 0; layer <= rails; layer++) {
		struct layer_verdict verdict = schedule_judge(&result->schedule, layer);

		result->verdicts[layer] = verdict;
		for (size_t node = 0; node < result->peers.n; node++)
			if (verdict.cells[node].standing == STANDING_SLOW ||
			    verdict.cells[node].standing == STANDING_FAULTY)
				blame(result, layer, node);
		judge_undecided(result, layer);
		EACH(failure, verdict.broken)
			judge_path(result, *failure, false);
		EACH(failure, verdict.flaky)
			judge_path(result, *failure, true);
		if (layer < rails)
			judge_line_rate(result, layer);
	}
	judge_untested(result);
}

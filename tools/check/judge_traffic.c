// SPDX-License-Identifier: GPL-2.0-or-later
/* Says where each node stands in each layer, once the rounds are over. */
#include "tools/check/check.h"

/* Host memory and one queue pair reach less than the line rate, but far more than this share. */
#define FAR_BELOW_LINE_RATE 0.4
/* A few more switches on the way stay below this many times the median round trip. */
#define LATE 3

static const struct {
	enum finding_code code;
	const char *status;
	const char *fact;
} symptoms[] = {
	[OUTCOME_STALLED] = { FINDING_RAIL_STALLS, "stalls", "stalls under load" },
	[OUTCOME_DEAD] = { FINDING_RAIL_DEAD, "dead", "passes no traffic" },
	[OUTCOME_TOO_LARGE] = { FINDING_RAIL_MTU, "mtu",
				"passes small messages but not large ones" },
};

/* The one whose failure says more. The first may be NULL, and the result is if neither failed. */
static const struct node_pair *worse(const struct node_pair *worst, const struct node_pair *pair)
{
	return pair->result.outcome > (worst ? worst->result.outcome : OUTCOME_PASSED) ? pair :
											 worst;
}

/* In the node's own names, unless the finding is on several nodes. */
static const char *subject_of(const struct check_result *result, size_t layer, size_t node,
			      bool own)
{
	if (layer == result->rails.n)
		return "the way across rails";
	return own ? check_endpoint(result, node, layer)->name : result->rails.at[layer].name;
}

static const char *fact_of(const struct check_result *result, const struct node_pair *failure,
			   size_t node, bool own)
{
	const char *fact = fmt("%s %s", subject_of(result, failure->layer, node, own),
			       symptoms[failure->result.outcome].fact);
	size_t end = failure->node[1] == node;

	if (own && failure->layer == result->rails.n)
		fact = fmt("%s, as from %s to a peer's %s", fact,
			   subject_of(result, failure->rail[end], node, true),
			   result->rails.at[failure->rail[!end]].name);
	return fmt("%s (%s)", fact, failure->result.why);
}

/* The doubt is NULL if the node is to blame. */
static void report_failure(struct check_result *result, const struct node_pair *failure,
			   size_t node, const char *doubt)
{
	bool dead = failure->result.outcome == OUTCOME_DEAD;
	const char *remedy = NULL;

	if (dead && failure->layer == result->rails.n)
		remedy = "mend the routes between rails, or set \"rails = isolated\" in the policy";
	else if (dead && !result->rails.at[failure->layer].rdma)
		remedy = "look at the cable, the routes and the firewall";
	FIND(check_list(result, !doubt), symptoms[failure->result.outcome].code,
	     result->peers.at[node].name, fact_of(result, failure, node, !doubt), doubt, remedy,
	     SEVERITY_ERROR);
}

/* Another step's traffic would explain it too. */
static void report_slow(struct check_result *result, const struct study *layer, size_t node,
			const char *doubt)
{
	const struct check_peer *peer = &result->peers.at[node];
	const char *fact =
		fmt("%s is slow, where others carry %s Gb/s",
		    subject_of(result, layer->number, node, !doubt), figure(layer->usual_gbps));

	if (peer->hello.busy)
		FIND(&result->findings, FINDING_RAIL_SLOW, peer->name, fact,
		     "another step of the job was running there", "check again when it has ended");
	else
		FIND(check_list(result, !doubt), FINDING_RAIL_SLOW, peer->name, fact, doubt,
		     doubt ? "look at the link rates, and at the switches' load and error counters" :
			     "look at its link rate, its PCIe link and its error counters",
		     SEVERITY_ERROR);
}

static void judge_proven(struct check_result *result, const struct study *layer, size_t node)
{
	struct cell *cell = &layer->cells[node];

	cell->status = cell->gbps >= layer->slow_gbps ? "ok" : "slow";
	if (cell->gbps >= layer->slow_gbps)
		return;
	cell->undecided = layer->slow || layer_fair_runs(layer, node) < FAILURES_TO_BLAME;
	if (!cell->undecided)
		report_slow(result, layer, node, NULL);
}

/* Its failures against the largest other group say the most, and else a node's own do. */
static void judge_unproven(struct check_result *result, const struct study *layer, size_t group)
{
	const struct blame *blame = &layer->blame;
	struct indexes nodes = blame->groups.at[group].ends;
	struct indexes failures =
		blame->groups.n > 1 ? blame_failures(blame, group, !group) : (struct indexes){ 0 };
	bool faulty = nodes.n < blame->groups.at[0].ends.n && blame_apart(blame, group, 0);
	const struct node_pair *worst = NULL;

	EACH(failure, failures)
		worst = worse(worst, layer->node_pairs.at[*failure]);
	EACH(node, nodes) {
		struct cell *cell = &layer->cells[*node];

		cell->failure = worst;
		EACH(pair, cell->node_pairs)
			cell->failure = worst ? worst : worse(cell->failure, *pair);
		if (!cell->failure)
			continue;
		cell->status = symptoms[cell->failure->result.outcome].status;
		cell->undecided = !faulty;
		if (faulty && nodes.n > 1 && cell->failure->result.outcome == OUTCOME_DEAD)
			FIND(&result->blamed, FINDING_RAIL_SPLIT, result->peers.at[*node].name,
			     fmt("%s reaches only a group of %zu nodes",
				 subject_of(result, layer->number, *node, true), nodes.n),
			     .severity = SEVERITY_ERROR);
		else if (faulty)
			report_failure(result, cell->failure, *node, NULL);
	}
}

/* The same is said of all the nodes among which the faulty one cannot be told. */
static void judge_undecided(struct check_result *result, const struct study *layer)
{
	const struct cell *cells = layer->cells;
	const char *doubt = result->peers.n == 2 ? "a third node would tell whose fault it is" :
						   "no single node is to blame";
	const struct node_pair *worst = NULL;

	EACH(node, layer->members)
		if (cells[*node].undecided && cells[*node].failure)
			worst = worse(worst, cells[*node].failure);
	EACH(node, layer->members)
		if (cells[*node].undecided && cells[*node].failure)
			report_failure(result, worst, *node, doubt);
		else if (cells[*node].undecided)
			report_slow(result, layer, *node, doubt);
}

/* A failure between two nodes of one group. Only the first of their failures is told. */
static void judge_path(struct check_result *result, const struct study *layer,
		       const struct node_pair *failure)
{
	const char *a = result->peers.at[failure->node[0]].name;
	const char *b = result->peers.at[failure->node[1]].name;
	const struct node_pair *first = NULL;
	bool flaky = false;

	EACH(pair, layer->cells[failure->node[0]].node_pairs)
		if (pair_partner(*pair, failure->node[0]) == failure->node[1]) {
			first = first || pair_passed(*pair) ? first : *pair;
			flaky |= pair_passed(*pair);
		}
	for (size_t end = 0; end < 2 && failure == first; end++)
		FIND(&result->findings, flaky ? FINDING_PATH_FLAKY : FINDING_PATH_BROKEN,
		     end ? b : a,
		     fmt("between %s and %s, %s, %s", a, b, fact_of(result, failure, 0, false),
			 flaky ? "but only at times" : "though both reach others"),
		     .severity = error_if(!flaky));
}

/* Only where hardware moves the data do the figures say something about the fabric. */
static void judge_figures(struct check_result *result, const struct study *layer)
{
	const struct endpoint *rail = &result->rails.at[layer->number];
	struct figures all = layer_figures(layer, layer->members);

	KEEP(micros, all.micros, *micros > 0);
	EACH(node, layer->members)
		layer->cells[*node].late =
			all.micros.n &&
			layer->cells[*node].micros > LATE * all.micros.at[all.micros.n / 2];
	if (layer->usual_gbps > 0 && layer->usual_gbps < rail->mbps / 1000.0 * FAR_BELOW_LINE_RATE)
		FIND(&result->findings, FINDING_BELOW_LINE_RATE,
		     .fact = fmt("%s carries %s of its %s Gb/s at best, on most nodes", rail->name,
				 figure(layer->usual_gbps), figure(rail->mbps / 1000.0)));
}

static void judge_layer(struct check_result *result, const struct study *layer)
{
	const size_t *group_of = layer->blame.group_of;
	struct indexes largest = { { (size_t[]){ 0, 1 }, MIN(layer->blame.groups.n, 2) } };
	size_t proven = blame_proven(&layer->blame, largest);

	EACH(node, layer->members)
		if (group_of[*node] == proven)
			judge_proven(result, layer, *node);
	for (size_t group = 0; group < layer->blame.groups.n; group++)
		if (group != proven)
			judge_unproven(result, layer, group);
	judge_undecided(result, layer);
	EACH(pair, layer->node_pairs)
		if (!pair_passed(*pair) && group_of[(*pair)->node[0]] == group_of[(*pair)->node[1]])
			judge_path(result, layer, *pair);
	if (layer->number < result->rails.n && result->rails.at[layer->number].steady)
		judge_figures(result, layer);
}

void check_judge_traffic(struct check_result *result)
{
	result->layers = layers_study(result);
	for (size_t number = 0; number <= result->rails.n; number++)
		judge_layer(result, &result->layers[number]);

	/* Beside an error the rest would be noise, as a faulty port leaves its partner untested. */
	if (result->blamed.n || findings_fatal(result->findings))
		return;
	EACH(peer, result->peers)
		EACH(end, peer->hello.usage.endpoints)
			if (peer->takes_part &&
			    !result->layers[end->rail].cells[peer - result->peers.at].status)
				FIND(&result->findings, FINDING_NOT_TESTED, peer->name,
				     fmt("%s has no peer among these nodes", end->name),
				     .severity = SEVERITY_UNKNOWN);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the survey's verdicts into words. */
#include "tools/check/checkup.h"

/* Host memory and one queue pair reach less than the line rate, but far more than this share. */
#define FAR_BELOW_LINE_RATE 0.4

static const struct symptom {
	const char *code;
	const char *fact;
	const char *remedy;
} symptoms[] = {
	[OUTCOME_STALLED] = { "rail-stalls", "stalls under load",
			      "look at the error counters, the cable and flow control" },
	[OUTCOME_DEAD] = { "rail-dead", "passes no traffic",
			   "look at the cable, and at the network that its switch port is in" },
	[OUTCOME_TOO_LARGE] = { "rail-mtu", "passes small messages but not large ones",
				"make the MTU the same on its interface and all switches on the path" },
};

static const char *endpoint_name(const struct checkup *checkup, size_t node, size_t rail)
{
	return checkup->members.at[node].hello.usage.endpoints.at[rail].name;
}

/* In the node's own names, unless the remark is on several nodes. */
static const char *subject_of(const struct checkup *checkup, size_t layer, size_t node, bool own)
{
	if (layer == checkup->survey.rails.n)
		return "the way across rails";
	return own ? endpoint_name(checkup, node, layer) : checkup->usual.endpoints.at[layer].name;
}

static const char *remedy_of(const struct checkup *checkup, const struct meeting *failure)
{
	if (failure->result.outcome != OUTCOME_DEAD)
		return symptoms[failure->result.outcome].remedy;
	if (failure->layer == checkup->survey.rails.n)
		return "mend the routes between rails, or set \"rails = isolated\" in the policy";
	if (!checkup->usual.endpoints.at[failure->layer].rdma)
		return "look at the cable, the routes and the firewall";
	return symptoms[OUTCOME_DEAD].remedy;
}

static const char *fact_of(const struct checkup *checkup, const struct meeting *failure,
			   size_t node, bool own)
{
	const char *fact = fmt("%s %s", subject_of(checkup, failure->layer, node, own),
			       symptoms[failure->result.outcome].fact);

	if (failure->layer < checkup->survey.rails.n || !own)
		return fact;

	size_t end = failure->node[1] == node;
	return fmt("%s, as from %s to a peer's %s", fact,
		   endpoint_name(checkup, node, failure->rail[end]),
		   checkup->usual.endpoints.at[failure->rail[!end]].name);
}

static void blame(struct checkup *checkup, size_t layer, size_t node)
{
	const struct layer_verdict *verdict = &checkup->verdicts[layer];
	const struct cell *cell = &verdict->cells[node];
	const char *subject = subject_of(checkup, layer, node, true);
	struct check_remark remark = { .gravity = GRAVITY_PROBLEM,
				       .nodes = one_string(checkup->members.at[node].name),
				       .blames = true };

	if (cell->standing == STANDING_SLOW) {
		remark.code = "rail-slow";
		remark.fact = fmt("%s is slow, where others carry %s Gb/s", subject,
				  figure(verdict->usual_gbps));
		remark.remedy = "look at its link rate, its PCIe link and its error counters";
	} else if (cell->group > 1 && cell->failure->result.outcome == OUTCOME_DEAD) {
		remark.code = "rail-split";
		remark.fact = fmt("%s reaches only a group of %zu nodes", subject, cell->group);
		remark.remedy = "look at the network that they are cabled to, and at its uplinks";
	} else {
		remark.code = symptoms[cell->failure->result.outcome].code;
		remark.fact = fmt("%s (%s)", fact_of(checkup, cell->failure, node, true),
				  cell->failure->result.why);
		remark.remedy = remedy_of(checkup, cell->failure);
	}
	PUSH(checkup->remarks, remark);
}

/* One remark on all the nodes between which there is no telling. */
static void remark_undecided(struct checkup *checkup, size_t layer, bool failed)
{
	const struct layer_verdict *verdict = &checkup->verdicts[layer];
	const struct meeting *worst = NULL;
	struct strings nodes = { 0 };

	for (size_t node = 0; node < checkup->members.n; node++) {
		const struct cell *cell = &verdict->cells[node];

		if (cell->standing != STANDING_UNDECIDED || !!cell->failure != failed)
			continue;
		PUSH(nodes, checkup->members.at[node].name);
		if (failed && (!worst || cell->failure->result.outcome > worst->result.outcome))
			worst = cell->failure;
	}

	const char *doubt = checkup->members.n == 2 ? "a third node would tell whose fault it is" :
						      "no single node is to blame";
	if (worst)
		REMARK(checkup, symptoms[worst->result.outcome].code, GRAVITY_PROBLEM, nodes,
		       fmt("%s (%s); %s", fact_of(checkup, worst, 0, false), worst->result.why,
			   doubt),
		       remedy_of(checkup, worst));
	else if (nodes.n)
		REMARK(checkup, "rail-slow", GRAVITY_PROBLEM, nodes,
		       fmt("%s is slow, where others carry %s Gb/s; %s",
			   subject_of(checkup, layer, 0, false), figure(verdict->usual_gbps),
			   doubt),
		       "look at the link rates, and at the switches' load and error counters");
}

static void remark_path(struct checkup *checkup, const struct meeting *failure, bool flaky)
{
	const char *a = checkup->members.at[failure->node[0]].name;
	const char *b = checkup->members.at[failure->node[1]].name;
	struct strings nodes = one_string(a);

	PUSH(nodes, b);
	REMARK(checkup, flaky ? "path-flaky" : "path-broken",
	       flaky ? GRAVITY_WARNING : GRAVITY_PROBLEM, nodes,
	       fmt("between %s and %s, %s (%s), %s", a, b, fact_of(checkup, failure, 0, false),
		   failure->result.why, flaky ? "but only at times" : "though both reach others"),
	       "look at the switches and routes between them", .names_nodes = true);
}

static void remark_line_rate(struct checkup *checkup, size_t rail)
{
	const struct endpoint *usual = &checkup->usual.endpoints.at[rail];
	double gbps = checkup->verdicts[rail].usual_gbps;

	if (usual->steady && gbps > 0 && gbps < usual->mbps / 1000.0 * FAR_BELOW_LINE_RATE)
		REMARK(checkup, "below-line-rate", GRAVITY_WARNING,
		       .fact = fmt("%s carries %s of its %s Gb/s at best, on most nodes",
				   usual->name, figure(gbps), figure(usual->mbps / 1000.0)),
		       .remedy = "look at the PCIe links, flow control and other jobs' traffic");
}

void checkup_judge_traffic(struct checkup *checkup)
{
	size_t rails = checkup->survey.rails.n;

	checkup->verdicts = NEW_N(struct layer_verdict, rails + 1);
	for (size_t layer = 0; layer <= rails; layer++) {
		struct layer_verdict verdict = survey_judge(&checkup->survey, layer);

		checkup->verdicts[layer] = verdict;
		for (size_t node = 0; node < checkup->members.n; node++)
			if (verdict.cells[node].standing == STANDING_SLOW ||
			    verdict.cells[node].standing == STANDING_FAULTY)
				blame(checkup, layer, node);
		remark_undecided(checkup, layer, true);
		remark_undecided(checkup, layer, false);
		EACH(failure, verdict.broken)
			remark_path(checkup, *failure, false);
		EACH(failure, verdict.flaky)
			remark_path(checkup, *failure, true);
		if (layer < rails)
			remark_line_rate(checkup, layer);
	}
}

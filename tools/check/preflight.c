// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/check.h"

/* The tasks start together, unless a prolog or the plugin's own deadline holds one back. */
#define GREETING_PATIENCE_MS 90000

struct run {
	struct check_result *result;
	struct talk talk;	       /* its roster numbers the nodes as the result's peers */
	struct port_pair **port_pairs; /* by port: its pair in this round, or NULL */
	uint64_t *tickets;	       /* by port: the last that it gave */
};

/* Waits for every node, so that no node starts on the next order before its peer is ready. */
static void command(struct run *run, struct order order)
{
	struct check_result *result = run->result;
	size_t rails = result->rails.n;

	order.round = roster_next_round(&run->talk.roster);
	order.rails = (int)rails;

	const char **answers = talk_ask(&run->talk, ENCODE(code_order, &order));
	for (size_t node = 0; node < result->peers.n; node++) {
		struct check_peer *peer = &result->peers.at[node];
		struct reply reply = { 0 };

		if (!peer->takes_part)
			continue;
		if (!answers[node] || !DECODE(code_reply, answers[node], &reply) ||
		    reply.results.n != peer->hello.usage.endpoints.n) {
			roster_drop(&run->talk.roster, node);
			peer->lost = "stopped answering";
			peer->takes_part = false;
			memset(&result->usable[node * rails], 0, rails * sizeof(bool));
			continue;
		}
		for (size_t i = 0; i < reply.results.n && run->port_pairs; i++) {
			size_t port = node * rails + peer->hello.usage.endpoints.at[i].rail;

			run->tickets[port] = reply.results.at[i].ticket;
			if (run->port_pairs[port])
				result_merge(&run->port_pairs[port]->result, reply.results.at[i]);
		}
	}
}

static void introduce(struct run *run)
{
	const struct check_result *result = run->result;
	struct order order = { .kind = ORDER_INTRODUCE };

	for (size_t node = 0; node < result->peers.n; node++) {
		if (!result->peers.at[node].takes_part)
			roster_drop(&run->talk.roster, node);
		for (size_t rail = 0; rail < result->rails.n; rail++) {
			const struct endpoint *end = check_endpoint(result, node, rail);

			PUSH(order.contacts, end && end->contact ? end->contact : "");
		}
	}
	command(run, order);
}

/* One rail at a time: together they would measure the host's memory and the task's one CPU. */
static void measure(struct run *run, struct port_pairs round, size_t rail)
{
	bool wanted = false;

	EACH(ports, round)
		wanted |= ports->rail[0] == rail && ports->rail[1] == rail &&
			  ports->result.outcome == OUTCOME_PASSED;
	if (!wanted)
		return;
	show_progress(fmt("round %d: measuring %s", run->result->rounds,
			  run->result->rails.at[rail].name));
	command(run, (struct order){ .kind = ORDER_LATENCY, .rail = (int)rail });
	command(run, (struct order){ .kind = ORDER_BANDWIDTH, .rail = (int)rail });
}

static void play(struct run *run, struct port_pairs round)
{
	struct check_result *result = run->result;
	size_t count = result->peers.n * result->rails.n;
	struct order pair = { .kind = ORDER_PAIR, .hops = { NEW_N(int, count), count } };

	run->port_pairs = NEW_N(struct port_pair *, count);
	run->tickets = NEW_N(uint64_t, count);
	EACH(ports, round)
		for (size_t end = 0; end < 2; end++) {
			pair.hops.at[ports->port[end]] =
				(int)(ports->port[!end] - ports->port[end]);
			run->port_pairs[ports->port[end]] = ports;
		}
	show_progress(fmt("round %d: %s %zu paths%s", ++result->rounds,
			  result->passes > 1 ? "retrying" : "trying", round.n,
			  result->crossing ? " between rails" : ""));
	command(run, pair);
	command(run, (struct order){ .kind = ORDER_JOIN, .tickets = { run->tickets, count } });
	command(run, (struct order){ .kind = ORDER_REACH });
	for (size_t rail = 0; rail < result->rails.n; rail++)
		measure(run, round, rail);
	check_record(round);
}

/* When srun ends or all nodes fall silent, as at a time limit, that is no node's fault. */
static void judge_coverage(struct run *run, bool cut_short)
{
	const struct srun *srun = run->talk.srun;
	struct findings *findings = &run->result->findings;

	EACH(peer, run->result->peers)
		if (peer->lost)
			FIND(check_list(run->result, !cut_short), FINDING_NODE_LOST, peer->name,
			     cut_short ? "the step ended before the check did" : peer->lost, NULL,
			     cut_short ? "see what srun said" : NULL, SEVERITY_ERROR);
	if (run->talk.roster.names.n == 1)
		FIND(findings, FINDING_ONE_NODE, .fact = "one node has no peer to send to",
		     .severity = SEVERITY_UNKNOWN);
	if (run->result->usual.external)
		FIND(findings, FINDING_NOT_TESTED,
		     .fact = "a net plugin carries the data, and only TCP was tested",
		     .remedy = "--nccl-tests runs through the plugin",
		     .severity = SEVERITY_UNKNOWN);
	if (srun->in_job && !srun->job_nodes.n)
		FIND(findings, FINDING_NOT_TESTED,
		     .fact = "squeue did not tell the job's nodes, so the step may lack some",
		     .severity = SEVERITY_UNKNOWN);
	EACH(node, srun->job_nodes)
		if (roster_find(&run->talk.roster, *node) == run->talk.roster.names.n)
			FIND(findings, FINDING_NOT_TESTED, *node,
			     "in the job, but not in the check's step",
			     .severity = SEVERITY_UNKNOWN);
}

static void test_fabric(struct run *run)
{
	struct check_result *result = run->result;

	check_prepare(result);
	if (run->talk.srun->opted_out)
		EACH(peer, result->peers)
			KEEP(check, peer->hello.checks, check->code != FINDING_NO_SETTINGS);
	check_judge_hosts(result);
	introduce(run);
	for (struct port_pairs round; (round = check_next_round(result)).n;)
		play(run, round);

	size_t left = 0;
	EACH(peer, result->peers)
		left += peer->takes_part;
	judge_coverage(run, !left);
	if (result->rounds && left)
		check_judge_traffic(result);
}

bool preflight_run(const struct srun *srun, struct check_result *result, const char **error)
{
	struct run run = { result, .talk.srun = srun };
	struct strings greetings = talk_begin(&run.talk, (struct strings){ 0 },
					      TOOL_VARIABLE "=check", GREETING_PATIENCE_MS);

	for (size_t node = 0; node < greetings.n; node++) {
		struct check_peer peer = { .name = run.talk.roster.names.at[node] };

		if (!greetings.at[node])
			peer.lost = "never answered";
		else if (!DECODE(code_greeting, greetings.at[node], &peer.hello))
			peer = (struct check_peer){ peer.name, .lost = GARBLED_GREETING };
		PUSH(result->peers, peer);
	}
	if (result->peers.n)
		test_fabric(&run);

	bool began = talk_end(&run.talk, error);
	check_judge_launch(result, run.talk.launch);
	return began || check_summarize(result).problems;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/preflight.h"

#include <string.h>

#include "output/finding_json.h"
#include "proto/roster.h"
#include "slurm/handoff/handoff.h"
#include "tools/check/summary.h"
#include "util/clock.h"
#include "util/hostlist.h"

/* The tasks start together, unless a prolog or the plugin's own deadline holds one back. */
#define HELLO_PATIENCE_MS 90000
#define ORDER_PATIENCE_MS 30000
/* srun passes every order on to every node, at no less than this. */
#define STDIN_BYTES_PER_MS 10000
#define LEAVING_PATIENCE_MS 10000
/* Inside a job srun says nothing while it waits for a step, so the check does. */
#define SILENCE_MS 15000

struct run {
	const struct preflight *preflight;
	struct check_result *result;
	struct child *srun;
	struct roster roster; /* numbers the nodes as the result's peers */
	struct index
		speakers; /* numbers them as they first speak, which may be before the roster */
	struct strings partial; /* by speaker: the pieces of an answer so far */
	struct findings launch;
	struct port_pair **port_pairs; /* by port: its pair in this round, or NULL */
	uint64_t *tickets;	       /* by port: the last that it gave */
};

/* The next whole answer, or NULL at the deadline or at srun's end. */
static const char *listen_for(struct run *run, int64_t deadline, const char **node)
{
	for (const char *line; (line = child_line(run->srun, deadline));) {
		struct piece piece;

		if (!piece_decode(line, &piece)) {
			if (!finding_lines_read(line, &run->launch))
				run->preflight->relay(line);
			continue;
		}

		size_t speaker = index_of_text(&run->speakers, piece.node);
		if (speaker == run->partial.n)
			PUSH(run->partial, "");

		const char *text = fmt("%s%s", run->partial.at[speaker], piece.text);
		bool whole = piece.last || strlen(text) > PROTOCOL_LONGEST_ANSWER;
		run->partial.at[speaker] = whole ? "" : text;
		*node = piece.node;
		if (whole)
			return text;
	}
	return NULL;
}

static const char *await_first_greeting(struct run *run, const char **node)
{
	const char *text = listen_for(run, clock_ms() + SILENCE_MS, node);

	if (!text && run->preflight->srun.in_job && !child_ended(run->srun))
		run->preflight->relay("snccl: still waiting for Slurm to start the check's step; "
				      "another step or a Prolog may be holding it up");
	return text ? text : listen_for(run, NEVER, node);
}

static void enrol(struct run *run, const char *step_nodes)
{
	struct strings names = { 0 };
	const char *error;

	if (!hostlist_expand(step_nodes, &names, &error) ||
	    !roster_open(&run->roster, hostlist_fold(names)))
		return;
	EACH(name, run->roster.names)
		PUSH(run->result->peers, (struct check_peer){ *name, .lost = "never answered" });
}

/* Only a greeting says which nodes the step has, so those before the first good one are kept. */
static void gather_greetings(struct run *run)
{
	struct roster *roster = &run->roster;
	VEC(struct check_peer) heard = { 0 };
	const char *node;
	const char *text = await_first_greeting(run, &node);
	int64_t deadline = clock_ms() + HELLO_PATIENCE_MS;

	for (; text; text = listen_for(run, deadline, &node)) {
		struct check_peer peer = { .name = node };

		if (!greeting_decode(text, &peer.hello, &peer.lost))
			peer.hello = (struct greeting){ 0 };
		else if (!roster->names.n)
			enrol(run, peer.hello.step_nodes);
		PUSH(heard, peer);
		run->preflight->progress(
			fmt("%zu of %zu nodes are ready", heard.n, roster->names.n));
		if (roster->names.n && heard.n >= roster->names.n)
			break;
	}
	EACH(peer, heard) {
		size_t number = roster_find(roster, peer->name);

		if (number < roster->names.n)
			run->result->peers.at[number] = *peer;
	}
}

static void lose(struct run *run, size_t node)
{
	struct survey *survey = &run->result->survey;

	roster_drop(&run->roster, node);
	run->result->peers.at[node].lost = "stopped answering";
	memset(&survey->usable[node * survey->rails.n], 0, survey->rails.n * sizeof(bool));
}

/* Waits for every node, so that no node starts on the next order before its peer is ready. */
static void command(struct run *run, struct order order)
{
	size_t rails = run->result->survey.rails.n;
	const char *name;
	const char *text;

	order.round = roster_next_round(&run->roster);

	const char *line = order_encode(order);
	int64_t deadline = clock_ms() + ORDER_PATIENCE_MS +
			   (int64_t)(strlen(line) * run->roster.names.n / STDIN_BYTES_PER_MS);
	child_say(run->srun, line);
	while (run->roster.awaited && (text = listen_for(run, deadline, &name))) {
		size_t node = roster_find(&run->roster, name);
		struct reply reply;

		if (!reply_decode(text, &reply) || reply.results.n != rails ||
		    !roster_answer(&run->roster, node, reply.round))
			continue;
		for (size_t rail = 0, port = node * rails; rail < rails && run->port_pairs;
		     rail++, port++) {
			run->tickets[port] = reply.tickets.at[rail];
			if (run->port_pairs[port])
				result_merge(&run->port_pairs[port]->result,
					     reply.results.at[rail]);
		}
	}
	for (size_t node = 0; node < run->roster.names.n; node++)
		if (run->roster.states[node] == ROSTER_AWAITED)
			lose(run, node);
}

static void introduce(struct run *run)
{
	const struct check_result *result = run->result;
	struct order order = { .kind = ORDER_INTRODUCE };

	for (size_t node = 0; node < result->peers.n; node++) {
		const struct check_peer *peer = &result->peers.at[node];
		bool part = check_takes_part(result, node);

		if (!part)
			roster_drop(&run->roster, node);
		PUSH(order.nodes, part ? peer->name : "");
		for (size_t rail = 0; rail < result->survey.rails.n; rail++) {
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
	run->preflight->progress(fmt("round %d: measuring %s", run->result->rounds,
				     run->result->rails.at[rail].name));
	command(run, (struct order){ .kind = ORDER_LATENCY, .rail = (int)rail });
	command(run, (struct order){ .kind = ORDER_BANDWIDTH, .rail = (int)rail });
}

static void play(struct run *run, struct port_pairs round)
{
	struct survey *survey = &run->result->survey;
	size_t count = survey->nodes * survey->rails.n;
	struct order pair = { .kind = ORDER_PAIR, .hops = { NEW_N(int, count), count } };

	run->port_pairs = NEW_N(struct port_pair *, count);
	run->tickets = NEW_N(uint64_t, count);
	EACH(ports, round) {
		int a = (int)(ports->node[0] * survey->rails.n + ports->rail[0]);
		int b = (int)(ports->node[1] * survey->rails.n + ports->rail[1]);

		pair.hops.at[a] = b - a;
		pair.hops.at[b] = a - b;
		run->port_pairs[a] = run->port_pairs[b] = ports;
	}
	run->preflight->progress(fmt("round %d: %s %zu paths%s", ++run->result->rounds,
				     survey->passes > 1 ? "retrying" : "trying", round.n,
				     survey->crossing ? " between rails" : ""));
	command(run, pair);
	command(run, (struct order){ .kind = ORDER_JOIN, .tickets = { { run->tickets, count } } });
	command(run, (struct order){ .kind = ORDER_REACH });
	for (size_t rail = 0; rail < survey->rails.n; rail++)
		measure(run, round, rail);
	survey_record(survey, round);
}

/* When srun ends or all nodes fall silent, as at a time limit, that is no node's fault. */
static void judge_losses(struct check_result *result, bool cut_short)
{
	EACH(peer, result->peers)
		if (peer->lost && cut_short)
			FIND(&result->findings, FINDING_NODE_LOST, peer->name,
			     "the step ended before the check did", NULL, "see what srun said",
			     SEVERITY_ERROR);
		else if (peer->lost)
			FIND(&result->blamed, FINDING_NODE_LOST, peer->name, peer->lost,
			     .severity = SEVERITY_ERROR);
}

static void judge_coverage(struct run *run)
{
	const struct srun *srun = &run->preflight->srun;
	struct findings *findings = &run->result->findings;

	if (run->roster.names.n == 1)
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
		if (roster_find(&run->roster, *node) == run->roster.names.n)
			FIND(findings, FINDING_NOT_TESTED, *node,
			     "in the job, but not in the check's step",
			     .severity = SEVERITY_UNKNOWN);
}

static void survey_fabric(struct run *run)
{
	struct check_result *result = run->result;

	check_prepare(result);
	if (run->preflight->srun.opted_out)
		EACH(peer, result->peers)
			KEEP(check, peer->hello.checks, check->code != FINDING_NO_SETTINGS);
	check_judge_hosts(result);
	introduce(run);
	for (struct port_pairs round; (round = survey_next_round(&result->survey)).n;)
		play(run, round);

	size_t left = 0;
	for (size_t node = 0; node < result->peers.n; node++)
		left += check_takes_part(result, node);
	judge_losses(result, !left);
	judge_coverage(run);
	if (result->rounds && left)
		check_judge_traffic(result);
}

static struct child *start_tasks(const struct preflight *preflight, const char **error)
{
	struct strings words = text_split("--mpi=none --kill-on-bad-exit=0 --wait=0", " ");

	PUSH(words, preflight->program);
	strings_append(&words, text_split("check --node", " "));
	return srun_start(&preflight->srun, words, TOOL_VARIABLE "=check", error);
}

bool preflight_run(const struct preflight *preflight, struct check_result *result,
		   const char **error)
{
	struct run run = { preflight, result, .srun = start_tasks(preflight, error) };

	if (!run.srun)
		return false;
	preflight->progress("waiting for the nodes");
	gather_greetings(&run);
	if (result->peers.n)
		survey_fabric(&run);

	int64_t deadline = clock_ms() + LEAVING_PATIENCE_MS;
	const char *node;
	child_dismiss(run.srun);
	while (listen_for(&run, deadline, &node))
		continue;
	check_judge_launch(result, run.launch);

	int status = child_reap(run.srun);
	return result->peers.n || check_summarize(result).problems ||
	       failure(error, "no node began the check, and srun ended with status %d", status);
}

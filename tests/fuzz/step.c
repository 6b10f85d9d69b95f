// SPDX-License-Identifier: GPL-2.0-or-later
/* What reaches an agent or the coordinator, from the network and from the job's environment. */
#include <string.h>

#include "agent/setup.h"
#include "decide/agreement.h"
#include "decide/compare.h"
#include "model/told.h"
#include "output/tell.h"
#include "proto/hello.h"
#include "proto/packet.h"
#include "slurm/step.h"
#include "tests/fuzz/fuzz.h"
#include "tools/plan/plan.h"
#include "watch/history.h"
#include "watch/rank_groups.h"
#include "watch/story.h"
#include "watch/traffic.h"

#define KEY "0123456789abcdef0123456789abcdef"
#define TOKEN KEY "fedcba9876543210fedcba9876543210"
#define MOST_ROUNDS (4 * MAX_NETWORKS)

static const struct step_options step_options = { "7", "0", "auto", .explain = true };

static void run_hello(const char *text, size_t size)
{
	struct hello hello;
	struct hello again;

	MUST(!hello_has_key(text, size, TOKEN) || strstr(text, KEY));
	MUST(!welcome_decode(text, TOKEN) || strstr(text, &TOKEN[strlen(KEY)]));
	if (!hello_decode(text_copy(text), &hello))
		return;
	MUST(hello_decode(hello_encode(&hello, TOKEN), &again));
	MUST(text_equal(again.node, hello.node) && again.mode == hello.mode);
}

static void sow_hello(void)
{
	seed(hello_encode(&(struct hello){ 1, "n1", NODE_ON, true, 60000, "n[1-2]", true }, TOKEN));
	seed(welcome_encode(TOKEN));
}

/* An agent takes a choice only if it has the ports and interfaces. */
static void use_choice(const struct choice *choice)
{
	EACH(cluster, examples) {
		struct node *node = nodes_of(*cluster, &usual_policy, (struct settings){ 0 });
		bool fits = true;

		EACH(port, choice->ports)
			fits = fits && inventory_port(node->inventory, port->device, port->number);
		EACH(name, choice->interfaces)
			fits = fits && inventory_interface(node->inventory, *name);
		if (fits)
			fold_findings(
				node_review(node, choice, node_variables(node, choice)).findings);
	}
}

static void tell_review(struct review review)
{
	struct reviews reviews = { { &review, 1 } };
	struct findings findings = { 0 };

	reviews_compare(reviews, &findings);
	portable_values(reviews, &findings);

	struct strings lines = user_lines(&(struct event){ EVENT_LAUNCH, &step_options,
							   .news = findings, .reviews = reviews });
	EACH(line, lines)
		MUST(is_printable(*line));
}

static void tell_faults(struct faults faults)
{
	struct fault_history history = { 0 };

	history_add(&history, "n1", faults, false);
	history_add(&history, "n2", faults, true);
	fold_findings(history_take_news(&history));
	fold_findings(history_conclude(&history, (struct port_tallies){ 0 }, true));
	mem_free(&history.arena);
}

static void tell_ranks(struct ranks ranks, int64_t now)
{
	EACH(rank, ranks)
		rank->node = rank->pid % 2 ? "n1" : "n2";
	fold_findings(culprit_find(ranks_fold(ranks), now, (struct finding_set){ 0 }));
}

static void run_packet(const char *text, size_t size)
{
	struct packet packet;
	struct packet again;

	(void)size;
	if (!packet_decode(text_copy(text), "n1", &packet))
		return;

	const char *line = packet_encode(packet);
	MUST(!strchr(line, '\n') && packet_decode(text_copy(line), "n1", &again));
	MUST(text_equal(packet_encode(again), line));
	tell_review(packet.review);
	tell_ranks(packet.seen.ranks, packet.seen.time);
	tell_faults(packet.seen.faults);
	if (packet.type == PACKET_CHOICE)
		use_choice(&packet.choice);
}

static struct offers offers_of(struct inventories cluster)
{
	struct offers offers = { 0 };

	EACH(inventory, cluster)
		PUSH(offers, offer_make(&(struct offer_input){
				     inventory, &usual_policy, .gpus = (int)inventory->gpus.n,
				     .gpu_indexes = UINT64_MAX, .handshake = true }));
	return offers;
}

static const char *offer_line(struct offer offer)
{
	return packet_encode(
		(struct packet){ PACKET_OFFER, .options = step_options, .offer = offer });
}

static struct plan plan_of(struct inventories cluster)
{
	return plan_make(nodes_of(cluster, &usual_policy, (struct settings){ 0 }), cluster.n);
}

static void sow_packet(void)
{
	EACH(cluster, examples) {
		struct offers offers = offers_of(*cluster);
		struct agreement *agreement = agreement_open(offers);
		struct plan plan = plan_of(*cluster);
		struct review review = plan.reviews.at[0];

		agreement_advance(agreement);
		review.findings = plan.findings;
		seed(offer_line(offers.at[0]));
		seed(packet_encode((struct packet){
			PACKET_QUESTION, .question = agreement_question(agreement, 0) }));
		seed(packet_encode(
			(struct packet){ PACKET_CHOICE, .choice = plan.decision.choices[0] }));
		seed(packet_encode((struct packet){ PACKET_REVIEW, .review = review }));
	}
	seed(packet_encode((struct packet){ PACKET_GO, .shared = "all" }));
	seed(packet_encode(
		(struct packet){ PACKET_SEEN, .options = step_options, .seen.interface = "eth0" }));
	seed(packet_encode((struct packet){
		PACKET_SEEN, .options = step_options,
		.seen.faults = {
			{ &(struct fault){ "mlx5_0", LINK_FAULT_FLAP, .count = 2 }, 1 } } }));
	seed(packet_encode((struct packet){
		PACKET_SEEN, .options = step_options,
		.seen.ranks = { { &(struct rank){ PROCESS_RANK, 9, 3, 4, 137, 5, RANK_BLOCKED, 1,
						  .detail = "io" },
				  1 } } }));
}

struct dialogue {
	struct offers offers;
	VEC(struct answer) answers;
};

static struct dialogue dialogue_of(const char *text)
{
	struct dialogue dialogue = { 0 };

	for (char *rest = text_copy(text); rest;) {
		struct packet packet;

		if (!packet_decode(strsep(&rest, "\n"), fmt("n%zu", dialogue.offers.n), &packet))
			continue;
		if (packet.type == PACKET_OFFER && !packet.options.abstain)
			PUSH(dialogue.offers, packet.offer);
		if (packet.type == PACKET_ANSWER)
			PUSH(dialogue.answers, packet.answer);
	}
	return dialogue;
}

static struct answer answer_to(struct question question, enum attempt attempt)
{
	struct answer answer = { .handshake.step = question.handshake.step };
	enum evidence wrote = attempt == ATTEMPT_OK ? EVIDENCE_YES : EVIDENCE_NO;

	EACH(wanted, question.handshake.wanted) {
		PUSH(answer.handshake.results, (struct qp_result){ .worked = EVIDENCE_YES });
		PUSH(answer.handshake.addresses,
		     (struct qp_address){ 1 + wanted->offered, .mtu = 4096 });
	}
	EACH(peer, question.handshake.peers)
		PUSH(answer.handshake.results,
		     (struct qp_result){ wrote,
					 wrote == EVIDENCE_YES ? NULL : NO_ACKNOWLEDGEMENT });
	EACH(trial, question.trials)
		PUSH(answer.trials,
		     (struct trial_result){
			     trial->network, { attempt, attempt }, NULL, trial->full_size });
	return answer;
}

/* Nodes answer in turn as the input says. When that runs out, all that is asked goes one way. */
static bool converse(struct agreement *agreement, struct dialogue dialogue, enum attempt later)
{
	for (size_t round = 0, next = 0; round < MOST_ROUNDS; round++) {
		enum agreement_state state = agreement_advance(agreement);

		if (state == AGREEMENT_DONE)
			return true;
		if (state == AGREEMENT_WAITS && next >= dialogue.answers.n)
			return false;
		for (size_t node = 0; node < dialogue.offers.n; node++, next++) {
			struct answer answer = { 0 };

			if (state == AGREEMENT_ASKS)
				answer = answer_to(agreement_question(agreement, node), later);
			agreement_answer(agreement, node,
					 next < dialogue.answers.n ? &dialogue.answers.at[next] :
								     &answer);
		}
	}
	return false;
}

static void run_agreement(const char *text, size_t size)
{
	struct dialogue dialogue = dialogue_of(text);

	if (!dialogue.offers.n)
		return;

	struct agreement *agreement = agreement_open(dialogue.offers);
	if (!converse(agreement, dialogue, size % 4 ? ATTEMPT_OK : ATTEMPT_FAILED)) {
		MUST(dialogue.answers.n);
		return;
	}

	struct decision decision = agreement_close(agreement);
	fold_findings(decision.findings);
	for (size_t i = 0; i < dialogue.offers.n; i++) {
		struct packet packet = { PACKET_CHOICE, .choice = decision.choices[i] };

		MUST(packet_decode(packet_encode(packet), NULL, &packet));
	}
}

/* All that the first node tries fails, so that there are retests. */
static const char *answer_line(struct agreement *agreement, const struct offer *offer, size_t node)
{
	struct answer answer =
		answer_to(agreement_question(agreement, node), node ? ATTEMPT_OK : ATTEMPT_FAILED);

	EACH(port, offer->ports)
		EACH(gid, port->gids)
			PUSH(answer.routes, UINT64_MAX);
	agreement_answer(agreement, node, &answer);
	return packet_encode((struct packet){ PACKET_ANSWER, .answer = answer });
}

static void sow_agreement(void)
{
	EACH(cluster, examples) {
		struct offers offers = offers_of(*cluster);
		struct agreement *agreement = agreement_open(offers);
		struct strings lines = { 0 };

		EACH(offer, offers)
			PUSH(lines, offer_line(*offer));
		seed(strings_join(lines, "\n"));
		seed(fmt("%s\n%s", lines.at[0], *LAST(lines)));
		while (agreement_advance(agreement) == AGREEMENT_ASKS)
			for (size_t node = 0; node < offers.n; node++)
				PUSH(lines, answer_line(agreement, &offers.at[node], node));
		seed(strings_join(lines, "\n"));
	}
}

static void run_shared(const char *text, size_t size)
{
	struct job_agreement agreement;

	(void)size;
	if (!job_agreement_decode(text, &agreement))
		return;
	told_filter(agreement.told, (struct findings){ 0 });

	const struct node_group *group = job_agreement_group(&agreement, "n1");
	if (group)
		use_choice(&group->choice);
}

static void sow_shared(void)
{
	EACH(cluster, examples) {
		struct plan plan = plan_of(*cluster);
		struct job_agreement agreement = { .leader = "7.0", .told = "1f=n[1-2];2e=;" };

		for (size_t i = 0; i < cluster->n; i++)
			PUSH(agreement.groups,
			     (struct node_group){ fmt("n%zu", i + 1),
						  .choice = plan.decision.choices[i] });
		seed(job_agreement_encode(agreement));
	}
}

static void run_report(const char *text, size_t size)
{
	struct story story = story_open(true);
	struct packet packet;

	(void)size;
	story.options = &step_options;
	for (char *rest = text_copy(text); rest;)
		if (packet_decode(strsep(&rest, "\n"), fmt("n%zu", story.reports.n), &packet))
			EACH(report, packet.seen.reports)
				PUSH(story.reports, *report);

	struct events events = story_finish(&story, (struct findings){ 0 }, 0);
	EACH(event, events) {
		struct strings lines = user_lines(event);

		EACH(line, lines)
			MUST(is_printable(*line));
	}
}

static void sow_report(void)
{
	const uint64_t bytes = 100 * NOTABLE_BYTES;
	struct traffic_report report = { .step = "7.0", .seconds = 60, .gpus = 2 };

	PUSH(report.rails, (struct rail_tally){ "mlx5_0", .roce = true, .up = true, .due = true,
						.sent = bytes, .priorities[0] = bytes, .dscp = 26,
						.priority = 3, .lossless = 1 << 3 });
	PUSH(report.rails, (struct rail_tally){ "mlx5_1", .up = true, .due = true });
	PUSH(report.interfaces,
	     (struct interface_tally){ "eth0", 1000, true, .sent = bytes, .received = bytes });

	const char *line = packet_encode((struct packet){ PACKET_SEEN, .options = step_options,
							  .seen.reports = { { &report, 1 } } });
	seed(fmt("%s\n%s", line, line));
}

/* The export record is a part of it. */
static void run_environment(const char *text, size_t size)
{
	struct agent_options options = { .node = "n2", .job = "7", .step = size % 4 ? "0" : NULL };
	struct job_step step = step_describe(&options, text, size);
	struct setup setup = setup_make(&step, (struct readings){ 0 });

	MUST(!step.environment.at[step.environment.n]);
	MUST(setup.source == FROM_JOB || step.in_step.rank < step.in_step.nodes);
	MUST(!strpbrk(step.in_step.nodelist, " \n"));
	setup_facts(&setup, NULL);
	step_memlock(&step, 0, MEMLOCK_UNLIMITED);
}

static void sow_environment(void)
{
	static const char block[] =
		"SLURM_STEP_NODELIST=n[2-3]\0SLURM_JOB_NODELIST=n[1-3]\0SLURM_GPUS_ON_NODE=2\0"
		"SLURM_STEP_GPUS=0,3\0SLURM_HET_SIZE=2\0SLURM_JOB_ID_HET_GROUP_1=7\0"
		"SLURM_JOB_PARTITION_HET_GROUP_1=b\0SLURM_RLIMIT_MEMLOCK=U65536\0SNCCL_TOOL=env\0"
		"A=\0P=/a:/b\0SNCCL_EXPORTED=A:811c9dc5:0,P:0:3,";

	seed_bytes(block, sizeof(block));
}

const struct target step_targets[] = {
	{ "hello", run_hello, sow_hello },
	{ "packet", run_packet, sow_packet },
	{ "agreement", run_agreement, sow_agreement },
	{ "shared", run_shared, sow_shared },
	{ "report", run_report, sow_report },
	{ "environment", run_environment, sow_environment },
	{ 0 },
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* The coordinator's side of the handshake, against a made-up fabric. */
#include "decide/prove/handshake.h"

#include <ctype.h>
#include <string.h>

#include "proto/codec.h"
#include "tests/unit/test.h"
#include "util/index.h"

#define MOST_RAILS 8
#define MOST_PEERS 10
#define BATCHES 4
#define SEEDS 300

/* In a picture of the cabling, a letter is a fabric, and these are ports without one. */
#define CUT '.'
#define ABSENT ' '
#define NO_MEMORY '?'
#define REFUSES '!'
#define HANGS '~'
#define NO_ROUTE '#'

/* A capital letter is a port on that fabric which is silent until the late retest. */

/* A picture has a row for each node, with a character for each rail. */
struct run {
	struct strings picture;
	struct tested_nodes nodes;
	struct proof proof;
	int round_trips;
	bool waited;
	size_t most_peers;
	size_t queue_pairs;
};

static char cable(const struct run *run, size_t node, int rail)
{
	char port = run->picture.at[node][rail];

	return isupper(port) && !run->waited ? CUT : (char)tolower(port);
}

static struct tested_node node_from(const char *row, enum link_layer link_layer)
{
	struct offer *offer = NEW(struct offer);
	struct tested_node node = { .offer = offer };

	for (int rail = 0; row[rail]; rail++) {
		PUSH(offer->ports, (struct offered_port){ .link_layer = link_layer });
		if (row[rail] != ABSENT)
			PUSH(node.ports, (struct tested_port){ rail, rail, .gid_index = 0 });
	}
	return node;
}

/* An address says whose it is: the LID is the rail, and the GID the node. */
static struct handshake_answer prepare(struct run *run, size_t node,
				       struct handshake_question question)
{
	struct handshake_answer answer = { .step = HANDSHAKE_PREPARE };

	EACH(wanted, question.wanted) {
		char port = cable(run, node, wanted->offered);
		struct qp_result result = { .worked = EVIDENCE_YES };

		if (port == NO_MEMORY || port == REFUSES)
			result = (struct qp_result){ port == REFUSES ? EVIDENCE_NO :
								       EVIDENCE_UNKNOWN,
						     "no queue pair", true };
		PUSH(answer.results, result);
		PUSH(answer.addresses, (struct qp_address){ .number = !result.cause,
							    .lid = wanted->offered,
							    .gid = { node } });
		run->queue_pairs++;
	}
	return answer;
}

/* The node with the lower number connects first, and so loses its write. */
static struct qp_result write_to(const struct run *run, struct qp_address own,
				 struct qp_address peer)
{
	char port = cable(run, own.gid[0], own.lid);

	if (port == HANGS || !own.number || !peer.number)
		return (struct qp_result){ 0 };
	if (port == NO_ROUTE)
		return (struct qp_result){ EVIDENCE_NO, "no route", true };
	if (port != CUT && port == cable(run, peer.gid[0], peer.lid) && own.gid[0] > peer.gid[0])
		return (struct qp_result){ .worked = EVIDENCE_YES };
	return (struct qp_result){ EVIDENCE_NO, "lost", false };
}

static void answer_all(struct run *run, struct handshake *handshake,
		       struct handshake_answer *prepared, struct index *peers)
{
	for (size_t node = 0; node < run->nodes.n; node++) {
		struct handshake_question question = handshake_question(handshake, node);
		struct handshake_answer answer = { .step = HANDSHAKE_WRITE };

		run->waited |= question.late;
		if (question.step == HANDSHAKE_PREPARE)
			answer = prepared[node] = prepare(run, node, question);
		for (size_t i = 0; i < question.peers.n; i++) {
			struct qp_address peer = question.peers.at[i];

			PUSH(answer.results, write_to(run, prepared[node].addresses.at[i], peer));
			if (peer.number)
				index_of(&peers[node], &peer.gid[0], sizeof(peer.gid[0]));
		}
		handshake_answer(handshake, node, &answer);
		handshake_answer(handshake, node, &(struct handshake_answer){ 0 });
		run->most_peers = MAX(run->most_peers, peers[node].keys.n);
	}
}

static struct run shake_with(struct strings picture, enum link_layer link_layer, bool between_rails)
{
	struct handshake_answer *prepared = NEW_N(struct handshake_answer, picture.n);
	struct index *peers = NEW_N(struct index, picture.n);
	struct run run = { .picture = picture };

	EACH(row, picture)
		PUSH(run.nodes, node_from(*row, link_layer));

	struct handshake *handshake = handshake_open(run.nodes, between_rails, 0);
	for (; handshake_advance(handshake); run.round_trips++)
		answer_all(&run, handshake, prepared, peers);
	run.proof = handshake_close(handshake);
	return run;
}

static struct strings rows_of(const char *picture)
{
	struct strings rows = { 0 };

	for (char *rest = text_copy(picture), *row; (row = strsep(&rest, "|"));)
		PUSH(rows, row);
	return rows;
}

static struct run shake(const char *picture)
{
	return shake_with(rows_of(picture), LINK_INFINIBAND, true);
}

/* '+' is proven, '-' dead, '*' failed with nobody to blame, and '_' untested. */
static char *marks_of(const struct run *run, size_t node)
{
	char *marks = text_copy(run->picture.at[node]);

	EACH(port, run->nodes.at[node].ports) {
		const struct port_proof *proof = &port->proof;

		marks[port->rail] = (proof->cause ? "*+-" : "_+-")[proof->works];
		ck_assert(proof->works != EVIDENCE_NO || proof->cause);
	}
	return marks;
}

/* The ports' marks, and after a colon what else was found. */
static const char *summary(const struct run *run)
{
	struct strings rows = { 0 };
	struct strings notes = { 0 };

	for (size_t node = 0; node < run->nodes.n; node++)
		PUSH(rows, marks_of(run, node));
	if (!run->proof.anything_passed)
		PUSH(notes, "nothing passed");
	if (run->proof.rails_connected)
		PUSH(notes, run->proof.rails_connected == EVIDENCE_YES ? "connected" : "isolated");
	struct strings rails = { 0 };
	EACH(node, run->nodes)
		EACH(port, node->ports) {
			if (port->proof.broken)
				strings_add_once(&rails, fmt("rail %d broken", port->rail));
			if (port->proof.apart)
				strings_add_once(&rails, fmt("rail %d apart", port->rail));
		}
	strings_sort(&rails);
	strings_append(&notes, rails);
	if (run->proof.islands > 1) {
		char *islands = NEW_N(char, run->nodes.n + 1);

		for (size_t node = 0; node < run->nodes.n; node++)
			islands[node] = "0123456789_"[MIN(run->nodes.at[node].island, 10)];
		PUSH(notes, fmt("islands %s", islands));
	}
	return fmt("%s: %s", strings_join(rows, "|"), strings_join(notes, ", "));
}

static const struct {
	const char *picture;
	const char *summary;
	int round_trips;
} stories[] = {
	/* Healthy clusters. */
	{ "aaa|aaa", "+++|+++: connected", 2 },
	{ "abc|abc|abc", "+++|+++|+++: isolated", 2 },
	{ "abab|abab", "++++|++++: isolated", 2 },
	{ "a|a|a|a", "+|+|+|+: ", 2 },
	{ "aaa|a a|aa ", "+++|+ +|++ : connected", 2 },
	{ "aaa|aa |aa ", "+++|++ |++ : connected", 2 },
	{ "aaa", "___: nothing passed", 0 },
	{ "asaasaa|asaasaa", "+++++++|+++++++: isolated, rail 1 apart, rail 4 apart", 2 },
	/* Ports that are silent for a moment. */
	{ "aaa|aAa|aaa", "+++|+++|+++: connected", 6 },
	{ "AAA|aaa", "+++|+++: connected", 8 },
	{ "aAa|aAa|aAa", "+++|+++|+++: connected", 6 },
	{ "aBc|abc", "+++|+++: isolated", 8 },
	{ "AA|AA|aa|aa", "++|++|++|++: connected", 6 },
	{ "aA.|aaa|Aaa", "++-|+++|+++: connected", 6 },
	/* Dead ports. */
	{ "aaa|aaa|a.a|aaa", "+++|+++|+-+|+++: connected", 6 },
	{ ".aa|aaa|aaa", "-++|+++|+++: connected", 6 },
	{ "abc|a.c|abc", "+++|+-+|+++: isolated", 6 },
	{ "aa|a.|a.|aa|aa", "++|+-|+-|++|++: connected", 6 },
	{ "a|.|a|a|.|a|.|a", "+|-|+|+|-|+|-|+: ", 6 },
	{ "aa|..|aa", "++|--|++: connected", 6 },
	{ "aa|..|aa|..", "++|--|++|--: connected", 6 },
	{ "aaa|aa.|aa.", "+++|++-|++-: connected", 6 },
	{ "aa.|aa |aa ", "++*|++ |++ : connected, rail 2 broken", 6 },
	/* Two nodes. */
	{ "aaa|.aa", "+++|-++: connected", 6 },
	{ ".aaa|a.aa", "-+++|+-++: connected", 6 },
	{ "abc|.bc", "*++|*++: isolated, rail 0 broken", 6 },
	{ "a.a|a.a", "+*+|+*+: connected, rail 1 broken", 6 },
	{ "bcdae|fghai", "***+*|***+*: rail 0 broken, rail 1 broken, rail 2 broken, rail 4 broken",
	  6 },
	{ "aa|..", "**|**: nothing passed", 6 },
	{ "bcade|fghia", "**+*-|**-*+: connected, rail 0 broken, rail 1 broken, rail 3 broken", 6 },
	{ "bacde|fghia", "*+**-|*-**+: connected, rail 0 broken, rail 2 broken, rail 3 broken", 6 },
	{ "abc|#bc", "_++|-++: isolated", 6 },
	{ "#bc|#bc", "*++|*++: isolated, rail 0 broken", 6 },
	{ "aa|##", "__|**: nothing passed", 6 },
	/* Cables in the wrong network. */
	{ "aa|ab|ab|aa|aa", "++|+-|+-|++|++: connected", 6 },
	{ "aab|aab|aab|aaa|aaa", "++*|++*|++*|++*|++*: connected, rail 2 broken", 6 },
	{ "ab|ab|ac|ac", "+*|+*|+*|+*: rail 1 broken", 6 },
	{ "abc|acb|abc", "+++|+--|+++: isolated", 6 },
	/* Islands. */
	{ "aa|aa|bb|bb", "++|++|++|++: islands 0011", 6 },
	{ "a|b|a|b", "+|+|+|+: islands 0101", 6 },
	{ "a|a|b|a|a|b", "+|+|+|+|+|+: islands 001001", 6 },
	{ "a|b|c|a|b|c", "+|+|+|+|+|+: islands 012012", 6 },
	{ "..|..|..", "**|**|**: nothing passed", 6 },
	/* What says nothing about a cable. */
	{ "aa|??|aa", "++|__|++: connected", 4 },
	{ "aa|aa|??|aa|aa|??", "++|++|__|++|++|__: connected", 4 },
	{ "abc|a?c", "+_+|+*+: isolated", 6 },
	{ "aa|a~|aa", "++|+_|++: connected", 4 },
	{ "??|??", "__|__: nothing passed", 2 },
	{ "aa|!!|aa", "++|__|++: connected", 4 },
	{ "aa|a!|aa", "++|+-|++: connected", 4 },
};

TEST_LOOP(each_cabling_is_told_for_what_it_is, COUNT(stories))
{
	struct run run = shake(stories[_i].picture);

	ck_assert_str_eq(summary(&run), stories[_i].summary);
	ck_assert_int_le(run.round_trips, stories[_i].round_trips);
}

TEST(roce_rails_are_isolated_only_after_a_retest)
{
	struct run run = shake_with(rows_of("abc|abc|abc"), LINK_ROCE, true);

	ck_assert_str_eq(summary(&run), "+++|+++|+++: isolated");
	ck_assert_int_eq(run.round_trips, 4);
	ck_assert(!run.waited);
}

TEST(on_a_switchless_mesh_only_the_ends_of_each_cable_meet)
{
	struct run run = shake_with(rows_of("ab |a .| bc"), LINK_ROCE, false);

	ck_assert_str_eq(summary(&run), "++ |+ *| +*: rail 2 broken");
}

TEST(a_healthy_node_meets_two_others_however_large_the_step)
{
	struct strings picture = { 0 };

	while (picture.n < 1024)
		PUSH(picture, "aaaaaaaa");

	struct run run = shake_with(picture, LINK_INFINIBAND, true);
	ck_assert_int_eq(run.round_trips, 2);
	ck_assert_uint_eq(run.most_peers, 2);
	ck_assert_uint_eq(run.queue_pairs, (picture.n + 2) * 2 * MOST_RAILS);
}

TEST(every_port_behind_a_dead_switch_is_found_by_the_late_retest)
{
	struct strings picture = { 0 };

	while (picture.n < 256)
		PUSH(picture, picture.n / 32 == 2 ? "a.aa" : "aaaa");

	struct run run = shake_with(picture, LINK_INFINIBAND, true);
	for (size_t node = 0; node < picture.n; node++)
		ck_assert_str_eq(marks_of(&run, node), node / 32 == 2 ? "+-++" : "++++");
	ck_assert_int_eq(run.round_trips, 6);
	ck_assert_uint_le(run.most_peers, MOST_PEERS);
}

TEST_LOOP(scattered_islands_are_told_apart, BATCHES)
{
	unsigned short state[3] = { _i };
	struct strings picture = { 0 };

	for (int rack = 0; rack < 41; rack++)
		for (long nodes = 1 + nrand48(state) % (rack % 2 ? 10 : 20); nodes; nodes--)
			PUSH(picture, rack % 2 ? "bb" : "aa");

	struct run run = shake_with(picture, LINK_INFINIBAND, true);
	size_t unplaced = 0;
	for (size_t node = 0; node < picture.n; node++)
		if (run.nodes.at[node].island == NO_ISLAND)
			unplaced++;
		else
			ck_assert_uint_eq(run.nodes.at[node].island, *picture.at[node] == 'b');
	ck_assert_uint_eq(run.proof.islands, 2);
	/* A lone node may use up its few peers in the wrong island. */
	ck_assert_uint_le(unplaced, 1);
	ck_assert_uint_le(run.most_peers, MOST_PEERS);
}

static struct strings random_picture(unsigned short state[3], bool isolated, int dead_in_100)
{
	size_t nodes = 2 + nrand48(state) % (nrand48(state) % 2 ? 4 : 40);
	int rails = 1 + (int)(nrand48(state) % MOST_RAILS);
	struct strings picture = { 0 };

	while (picture.n < nodes) {
		char *row = NEW_N(char, rails + 1);

		for (int rail = 0; rail < rails; rail++) {
			row[rail] = "abcdefgh"[isolated ? rail : 0];
			if (nrand48(state) % 100 < dead_in_100)
				row[rail] = CUT;
			else if (nrand48(state) % 50 == 0)
				row[rail] =
					(char[]){ ABSENT, NO_MEMORY, HANGS }[nrand48(state) % 3];
		}
		PUSH(picture, row);
	}
	return picture;
}

static size_t count_on_rail(const struct run *run, int rail, const char *kinds)
{
	size_t count = 0;

	for (size_t node = 0; node < run->nodes.n; node++)
		count += strchr(kinds, cable(run, node, rail)) != NULL;
	return count;
}

/* The marks that a port may get. Where most of its rail works, nothing is left in doubt. */
static const char *fair_marks(const struct run *run, size_t node, int rail)
{
	size_t healthy = count_on_rail(run, rail, "abcdefgh");
	size_t dead = count_on_rail(run, rail, ".");
	bool clear = healthy > 1 && healthy * 3 >= run->nodes.n * 2;

	switch (cable(run, node, rail)) {
	case ABSENT:
		return " ";
	case NO_MEMORY:
		return "*_";
	case HANGS:
		return "_";
	case CUT:
		return clear ? "-" : healthy + dead > 1 ? "-*" : "-*_";
	default:
		return clear ? "+" : "+*_";
	}
}

TEST_LOOP(whatever_is_dead_no_healthy_port_is_blamed_and_no_dead_one_passed_over, BATCHES)
{
	for (int seed = _i * SEEDS; seed < (_i + 1) * SEEDS; seed++) {
		unsigned short state[3] = { seed, seed >> 3, 11 };
		bool isolated = seed % 2;
		struct strings picture =
			random_picture(state, isolated, (int[]){ 2, 10, 25, 50, 90 }[seed % 5]);
		struct run run =
			shake_with(picture, seed % 3 ? LINK_INFINIBAND : LINK_ROCE, seed % 7);
		bool fair = run.proof.islands <= 1 &&
			    run.proof.rails_connected != (isolated ? EVIDENCE_YES : EVIDENCE_NO);

		for (size_t node = 0; node < picture.n; node++) {
			const char *marks = marks_of(&run, node);

			for (int rail = 0; marks[rail]; rail++)
				fair &= strchr(fair_marks(&run, node, rail), marks[rail]) != NULL;
		}
		ck_assert_msg(fair, "seed %d: %s gives %s", seed, strings_join(picture, "|"),
			      summary(&run));
	}
}

TEST_LOOP(whatever_is_silent_for_a_moment_all_is_proven_as_if_it_had_not_been, BATCHES)
{
	for (int seed = _i * SEEDS; seed < (_i + 1) * SEEDS; seed++) {
		unsigned short state[3] = { seed, seed >> 3, 12 };
		struct strings healthy = random_picture(state, seed % 2, 0);
		struct strings silent = { 0 };
		enum link_layer link_layer = seed % 3 ? LINK_INFINIBAND : LINK_ROCE;

		EACH(row, healthy) {
			char *calm = (char *)*row;
			char *own = text_copy(calm);

			for (int rail = 0; calm[rail]; rail++) {
				calm[rail] = own[rail] = "abcdefgh"[seed % 2 ? rail : 0];
				if (nrand48(state) % 100 < (int[]){ 2, 10, 50, 90, 100 }[seed % 5])
					own[rail] = (char)toupper(own[rail]);
			}
			PUSH(silent, own);
		}

		struct run expected = shake_with(healthy, link_layer, true);
		struct run run = shake_with(silent, link_layer, true);
		/* A large step may use up its passes before it has tried the way between rails. */
		if (!run.proof.rails_connected && silent.n > MOST_PEERS)
			expected.proof.rails_connected = EVIDENCE_UNKNOWN;
		ck_assert_msg(!expected.waited && text_equal(summary(&run), summary(&expected)),
			      "seed %d: %s gives %s", seed, strings_join(silent, "|"),
			      summary(&run));
	}
}

TEST(an_address_survives_the_codec)
{
	struct qp_address address = { 0xffffff, 1, 0xbfff, 4096, { UINT64_MAX, 2 }, 1ULL << 47, 9 };
	struct handshake_question sent = { HANDSHAKE_WRITE, .peers = { &address, 1 } };
	struct handshake_question got;

	ck_assert(DECODE(code_handshake_question, ENCODE(code_handshake_question, &sent), &got) &&
		  got.step == HANDSHAKE_WRITE && got.peers.n == 1);
	ck_assert_mem_eq(got.peers.at, &address, sizeof(address));
}

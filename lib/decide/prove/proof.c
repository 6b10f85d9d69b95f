// SPDX-License-Identifier: GPL-2.0-or-later
/* What the tests prove, once they are over. Only a failure beside a success counts. */
#include "decide/prove/port_tests.h"

/* A dead port or an isolated rail does not set two nodes apart. Two working ports of a rail do. */
static struct pair_tests tests_between_nodes(const struct handshake *record)
{
	struct pair_tests tests = { { vec_of(record->tests.n, sizeof(*tests.at)), 0 } };

	EACH(test, record->tests) {
		struct pair_test *between = &tests.at[tests.n++];

		*between = *test;
		for (size_t side = 0; side < 2; side++) {
			between->end[side] = record->ports.at[test->end[side]].node;
			if (test->passed == EVIDENCE_NO &&
			    (test_crosses_rails(record, test) ||
			     !port_has_passed(record, test->end[side])))
				between->passed = EVIDENCE_UNKNOWN;
		}
	}
	return tests;
}

/* Nodes that are not known to be cut off from the largest island count as part of it. */
static void find_islands(const struct handshake *record, struct proof *proof)
{
	struct blame blame = blame_study(record->nodes.n, tests_between_nodes(record));

	for (size_t group = 0; group < blame.groups.n; group++) {
		size_t island = NO_ISLAND;

		if (group_has_passed(&blame, group))
			island = !group || blame_apart(&blame, group, 0) ? proof->islands++ : 0;
		EACH(node, blame.groups.at[group].ends)
			record->nodes.at[*node].island = island;
	}
	proof->anything_passed = proof->islands > 0;
}

static bool was_refused(const struct handshake *record, size_t port)
{
	return record->ports.at[port].failure.refused;
}

/*
 * Whether a port that passed nothing may be at fault. A failure towards another rail says little,
 * unless the port has no peer on its own rail. Nor does one where only the peer's device refused.
 */
static bool has_failed(const struct handshake *record, size_t port)
{
	bool alone = record->rails.at[record->ports.at[port].tested->rail].all.n == 1;

	EACH(failure, record->blame.groups.at[record->blame.group_of[port]].failures) {
		const struct pair_test *test = &record->tests.at[*failure];
		size_t peer = test->end[test->end[0] == port];

		if ((alone || !test_crosses_rails(record, test)) &&
		    (was_refused(record, port) || !was_refused(record, peer)))
			return true;
	}
	return false;
}

/* Whether every port of the rail was refused, so that none of them stands out. */
static bool all_refused(const struct handshake *record, const struct tested_rail *rail)
{
	EACH(port, rail->ports)
		if (!was_refused(record, *port))
			return false;
	return true;
}

static bool is_broken(const struct handshake *record, const struct tested_rail *rail)
{
	if (rail->proven != NO_GROUP || !rail->rivals.n)
		return false;
	if (group_has_passed(&record->blame, rail->rivals.at[0]))
		return blame_apart(&record->blame, rail->rivals.at[0], rail->rivals.at[1]);
	EACH(port, rail->ports)
		if (record->ports.at[*port].failure.worked == EVIDENCE_NO &&
		    !was_refused(record, *port) && has_failed(record, *port))
			return true;
	return all_refused(record, rail);
}

/* What holds for all ports of a group. Among islands, no group can speak for the whole rail. */
static enum evidence judge_group(const struct blame *blame, size_t group, size_t proven,
				 size_t islands)
{
	if (islands > 1)
		return group_has_passed(blame, group) ? EVIDENCE_YES : EVIDENCE_UNKNOWN;
	if (group == proven)
		return EVIDENCE_YES;
	return proven != NO_GROUP && blame_apart(blame, group, proven) ? EVIDENCE_NO :
									 EVIDENCE_UNKNOWN;
}

static void judge_rail(const struct handshake *record, const struct tested_rail *rail,
		       struct proof *proof, enum evidence *by_group)
{
	bool broken = proof->islands == 1 && is_broken(record, rail);
	bool refusals_count = proof->islands == 1 && !all_refused(record, rail);

	EACH(port, rail->all)
		record->ports.at[*port].tested->proof.broken = broken;
	EACH(group, rail->rivals)
		by_group[*group] =
			judge_group(&record->blame, *group, rail->proven, proof->islands);
	EACH(port, rail->ports) {
		struct port_proof *own = &record->ports.at[*port].tested->proof;
		const char *cause = record->ports.at[*port].failure.cause;
		bool passed = port_has_passed(record, *port);

		own->works = by_group[record->blame.group_of[*port]];
		if (refusals_count && !passed && was_refused(record, *port))
			own->works = EVIDENCE_NO;
		if (passed && (own->works == EVIDENCE_NO || broken))
			own->cause = "its RDMA writes reach only a part of the rail";
		else if (!passed && (own->works == EVIDENCE_NO || has_failed(record, *port)))
			own->cause = cause ? cause : NO_ACKNOWLEDGEMENT;
	}
}

/*
 * That a device made no queue pair counts only if another one on its node has worked. A port that
 * failed, and whose later test came to no end, stays in doubt.
 */
static void judge_untestable(const struct handshake *record)
{
	EACH(port, record->ports) {
		struct port_proof *own = &port->tested->proof;

		if (port->untestable && own->works == EVIDENCE_UNKNOWN)
			own->cause = port->failure.cause;
		if (port->unopened.cause && own->works == EVIDENCE_UNKNOWN &&
		    record->nodes.at[port->node].island != NO_ISLAND) {
			own->works = port->unopened.worked;
			own->cause = port->unopened.cause;
		}
	}
}

static void judge_crossings(const struct handshake *record, struct proof *proof)
{
	const struct blame *blame = &record->blame;
	size_t *rails_in = NEW_N(size_t, blame->groups.n);
	bool *apart_from_widest = NEW_N(bool, blame->groups.n);
	size_t widest = 0; /* the group that is proven on the most rails */
	size_t working = 0;

	EACH(rail, record->rails) {
		if (rail->proven == NO_GROUP)
			continue;
		working++;
		if (++rails_in[rail->proven] > rails_in[widest])
			widest = rail->proven;
	}
	if (working > 1 && rails_in[widest] == working)
		proof->rails_connected = EVIDENCE_YES;
	EACH(test, record->tests) {
		size_t a = blame->group_of[test->end[0]];
		size_t b = blame->group_of[test->end[1]];

		if (test->passed != EVIDENCE_NO || test->hasty || a == b || !rails_in[a] ||
		    !rails_in[b])
			continue;
		proof->rails_connected = EVIDENCE_NO;
		apart_from_widest[a] |= b == widest;
		apart_from_widest[b] |= a == widest;
	}
	EACH(port, record->ports) {
		size_t proven = record->rails.at[port->tested->rail].proven;

		port->tested->proof.apart = proven != NO_GROUP && apart_from_widest[proven] &&
					    rails_in[widest] * 3 >= working * 2;
	}
}

struct proof handshake_close(struct handshake *handshake)
{
	struct proof proof = { 0 };
	struct arena *outer = mem_use(&handshake->pass);
	enum evidence *by_group = NEW_N(enum evidence, handshake->blame.groups.n);

	find_islands(handshake, &proof);
	EACH(rail, handshake->rails)
		judge_rail(handshake, rail, &proof, by_group);
	judge_untestable(handshake);
	judge_crossings(handshake, &proof);
	mem_use(outer);
	mem_free(&handshake->pass);
	return proof;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* What the tests prove, once they are over. Only a failure beside a success counts. */
#include "decide/prove/port_tests.h"

struct prover {
	const struct port_tests *record;
	struct port_groups study;
	enum evidence *by_group; /* on the rail at hand */
	struct proof proof;
};

/* A dead port or an isolated rail does not set two nodes apart. Two working ports of a rail do. */
static struct pair_tests tests_between_nodes(const struct prover *prover)
{
	const struct port_tests *record = prover->record;
	const struct blame *blame = &prover->study.blame;
	struct pair_tests tests = { { vec_of(record->tests.n, sizeof(*tests.at)), 0 } };

	EACH(test, record->tests) {
		struct pair_test *between = &tests.at[tests.n++];

		*between = *test;
		for (size_t side = 0; side < 2; side++) {
			between->end[side] = record->ports.at[test->end[side]].node;
			if (test->passed == EVIDENCE_NO &&
			    (test_crosses_rails(record, test) ||
			     !group_has_passed(blame, blame->group_of[test->end[side]])))
				between->passed = EVIDENCE_UNKNOWN;
		}
	}
	return tests;
}

/* Nodes that are not known to be cut off from the largest island count as part of it. */
static void find_islands(struct prover *prover)
{
	const struct port_tests *record = prover->record;
	struct blame blame = blame_study(record->nodes.n, tests_between_nodes(prover));
	struct proof *proof = &prover->proof;

	for (size_t group = 0; group < blame.groups.n; group++) {
		size_t island = NO_ISLAND;

		if (group_has_passed(&blame, group))
			island = !group || blame_apart(&blame, group, 0) ? proof->islands++ : 0;
		EACH(node, blame.groups.at[group].ends)
			proof->nodes[*node].island = island;
	}
	proof->anything_passed = proof->islands > 0;
}

static bool was_refused(const struct prover *prover, size_t port)
{
	return prover->record->ports.at[port].failure.refused;
}

/*
 * Whether a port that passed nothing may be at fault. A failure towards another rail says little,
 * unless the port has no peer on its own rail. Nor does one where only the peer's device refused.
 */
static bool has_failed(const struct prover *prover, size_t port)
{
	const struct port_tests *record = prover->record;
	const struct blame *blame = &prover->study.blame;
	bool alone = record->rails.at[record->ports.at[port].tested->rail].n == 1;

	EACH(failure, blame->groups.at[blame->group_of[port]].failures) {
		const struct pair_test *test = &record->tests.at[*failure];
		size_t peer = test->end[test->end[0] == port];

		if ((alone || !test_crosses_rails(record, test)) &&
		    (was_refused(prover, port) || !was_refused(prover, peer)))
			return true;
	}
	return false;
}

/* Whether every port of the rail was refused, so that none of them stands out. */
static bool all_refused(const struct prover *prover, const struct rail_groups *rail)
{
	EACH(port, rail->ports)
		if (!was_refused(prover, *port))
			return false;
	return true;
}

static bool is_broken(const struct prover *prover, const struct rail_groups *rail)
{
	const struct blame *blame = &prover->study.blame;

	if (prover->proof.islands != 1 || rail->proven != NO_GROUP || !rail->rivals.n)
		return false;
	if (group_has_passed(blame, rail->rivals.at[0]))
		return blame_apart(blame, rail->rivals.at[0], rail->rivals.at[1]);
	EACH(port, rail->ports)
		if (prover->record->ports.at[*port].failure.worked == EVIDENCE_NO &&
		    !was_refused(prover, *port) && has_failed(prover, *port))
			return true;
	return all_refused(prover, rail);
}

/* What holds for all ports of a group. Among islands, no group can speak for the whole rail. */
static enum evidence judge_group(const struct prover *prover, size_t group, size_t proven)
{
	const struct blame *blame = &prover->study.blame;

	if (prover->proof.islands > 1)
		return group_has_passed(blame, group) ? EVIDENCE_YES : EVIDENCE_UNKNOWN;
	if (group == proven)
		return EVIDENCE_YES;
	return proven != NO_GROUP && blame_apart(blame, group, proven) ? EVIDENCE_NO :
									 EVIDENCE_UNKNOWN;
}

static struct port_proof *proof_of(const struct prover *prover, size_t number)
{
	const struct test_port *port = &prover->record->ports.at[number];

	return &prover->proof.nodes[port->node]
			.ports[port->tested - prover->record->nodes.at[port->node].ports.at];
}

static const char *cause_of(const struct prover *prover, size_t port)
{
	const struct blame *blame = &prover->study.blame;
	const char *cause = prover->record->ports.at[port].failure.cause;

	if (group_has_passed(blame, blame->group_of[port]))
		return "its RDMA writes reach only a part of the rail";
	return cause ? cause : NO_ACKNOWLEDGEMENT;
}

static void judge_rail(struct prover *prover, size_t number)
{
	const struct rail_groups *rail = &prover->study.rails[number];
	const struct blame *blame = &prover->study.blame;
	bool broken = is_broken(prover, rail);
	bool refusals_count = prover->proof.islands == 1 && !all_refused(prover, rail);

	prover->proof.rail_broken.at[number] = broken;
	EACH(group, rail->rivals)
		prover->by_group[*group] = judge_group(prover, *group, rail->proven);
	EACH(port, rail->ports) {
		size_t group = blame->group_of[*port];
		struct port_proof *proof = proof_of(prover, *port);

		proof->works = prover->by_group[group];
		if (refusals_count && !group_has_passed(blame, group) && was_refused(prover, *port))
			proof->works = EVIDENCE_NO;
		if (proof->works == EVIDENCE_NO ||
		    (group_has_passed(blame, group) ? broken : has_failed(prover, *port)))
			proof->cause = cause_of(prover, *port);
	}
}

/*
 * That a device made no queue pair counts only if another one on its node has worked. A port that
 * failed, and whose later test came to no end, stays in doubt.
 */
static void judge_untestable(struct prover *prover)
{
	for (size_t number = 0; number < prover->record->ports.n; number++) {
		const struct test_port *port = &prover->record->ports.at[number];
		struct port_proof *proof = proof_of(prover, number);

		if (port->untestable && proof->works == EVIDENCE_UNKNOWN)
			proof->cause = port->failure.cause;
		if (port->unopened.cause && proof->works == EVIDENCE_UNKNOWN &&
		    prover->proof.nodes[port->node].island != NO_ISLAND)
			*proof = (struct port_proof){ port->unopened.worked, port->unopened.cause };
	}
}

static void judge_crossings(struct prover *prover)
{
	const struct blame *blame = &prover->study.blame;
	const struct rail_groups *rails = prover->study.rails;
	size_t *rails_in = NEW_N(size_t, blame->groups.n);
	bool *apart_from_widest = NEW_N(bool, blame->groups.n);
	size_t widest = 0; /* the group that is proven on the most rails */
	size_t working = 0;

	for (size_t rail = 0; rail < prover->record->rails.n; rail++) {
		if (rails[rail].proven == NO_GROUP)
			continue;
		working++;
		if (++rails_in[rails[rail].proven] > rails_in[widest])
			widest = rails[rail].proven;
	}
	if (working > 1 && rails_in[widest] == working)
		prover->proof.rails_connected = EVIDENCE_YES;
	EACH(test, prover->record->tests) {
		size_t a = blame->group_of[test->end[0]];
		size_t b = blame->group_of[test->end[1]];

		if (test->passed != EVIDENCE_NO || test->hasty || a == b || !rails_in[a] ||
		    !rails_in[b])
			continue;
		prover->proof.rails_connected = EVIDENCE_NO;
		apart_from_widest[a] |= b == widest;
		apart_from_widest[b] |= a == widest;
	}
	for (size_t rail = 0; rail < prover->record->rails.n; rail++)
		prover->proof.rail_apart.at[rail] = rails[rail].proven != NO_GROUP &&
						    apart_from_widest[rails[rail].proven] &&
						    rails_in[widest] * 3 >= working * 2;
}

static struct proof empty_proof(const struct port_tests *record)
{
	struct proof proof = { .nodes = NEW_N(struct node_proof, record->nodes.n) };

	for (size_t node = 0; node < record->nodes.n; node++)
		proof.nodes[node].ports = NEW_N(struct port_proof, record->nodes.at[node].ports.n);
	while (proof.rail_broken.n < record->rails.n) {
		PUSH(proof.rail_broken, false);
		PUSH(proof.rail_apart, false);
	}
	return proof;
}

struct proof port_tests_prove(const struct port_tests *record)
{
	struct prover prover = { record, .proof = empty_proof(record) };
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);

	prover.study = port_groups_study(record);
	prover.by_group = NEW_N(enum evidence, prover.study.blame.groups.n);
	find_islands(&prover);
	for (size_t rail = 0; rail < record->rails.n; rail++)
		judge_rail(&prover, rail);
	judge_untestable(&prover);
	judge_crossings(&prover);
	mem_use(outer);
	mem_free(&scratch);
	return prover.proof;
}

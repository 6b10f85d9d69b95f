// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who meets whom. In the first pass each rail's ports meet in a ring, and one pair of ports joins
 * each rail to the next. If that leaves more than one group, retests try to join the groups, until
 * they are either joined or known to be apart. A rail that the first retest leaves in pieces may be
 * silent only for a moment, so that retest is made again later, and only then do failures count.
 */
#include "decide/prove/port_tests.h"
#include "util/index.h"

/* One dead port takes three passes. Only scattered islands in a large step take them all. */
#define MOST_PASSES 6

/* A node meets so many neighbours on each side, besides its far peers. */
#define NEIGHBOURS 3

/* Every group is tried against so many of the largest on its rail. */
#define LEADING_GROUPS 3

/* Where no group of a rail is proven, so many of them try another rail. */
#define CROSSING_GROUPS 4

/* Between two nodes where nothing has passed, so many ports of each all meet. */
#define MOST_PORTS_PAIRED ((size_t)8)

/* The search for two ports that may meet is cut short, which keeps a pass linear. */
#define MOST_CANDIDATES 16

/* Ports that take turns. */
struct rota {
	struct indexes ports;
	size_t next;
};

struct planner {
	struct handshake *record;
	const struct blame *blame;
	struct pair_tests planned;
	size_t *queue_pairs; /* by node, in this pass */
	struct index group_pairs;
	VEC(int) tries;	    /* by pair of groups, in this pass */
	int *meets_passed;  /* by group: its tests in this pass against groups that have passed one
			     */
	struct rota *rotas; /* by group: its ports on the rail at hand */
};

/* No earlier failure counts, so this pass must try all that the first retest does. */
static bool starts_afresh(const struct handshake *record)
{
	return record->passes == 1 || record->late;
}

static size_t node_of(const struct planner *planner, size_t port)
{
	return planner->record->ports.at[port].node;
}

static bool can_test(const struct planner *planner, size_t port)
{
	return !planner->record->ports.at[port].untestable &&
	       planner->queue_pairs[node_of(planner, port)] < HANDSHAKE_MAX_QPS;
}

static bool add_test(struct planner *planner, size_t a, size_t b)
{
	if (node_of(planner, a) == node_of(planner, b) || !can_test(planner, a) ||
	    !can_test(planner, b))
		return false;
	planner->queue_pairs[node_of(planner, a)]++;
	planner->queue_pairs[node_of(planner, b)]++;
	PUSH(planner->planned, (struct pair_test){ { a, b }, .hasty = !planner->record->passes });
	return true;
}

/* How many different pairs lie this far apart on a ring. */
static size_t pairs_on_ring(size_t ports, size_t distance)
{
	return ports > 2 * distance ? ports : ports == 2 * distance ? distance : 0;
}

static void cross_once(struct planner *planner, struct indexes rail, struct indexes other)
{
	if (!add_test(planner, rail.at[0], other.at[0]) &&
	    !add_test(planner, rail.at[0], other.at[1 % other.n]))
		add_test(planner, rail.at[1 % rail.n], other.at[0]);
}

static void plan_first_pass(struct planner *planner)
{
	VEC(struct indexes) rails = { 0 };

	EACH(rail, planner->record->rails) {
		for (size_t i = 0; i < pairs_on_ring(rail->all.n, 1); i++)
			add_test(planner, rail->all.at[i], rail->all.at[(i + 1) % rail->all.n]);
		if (rail->all.n)
			PUSH(rails, rail->all);
	}
	if (!planner->record->between_rails || rails.n < 2)
		return;
	for (size_t i = 0; i < rails.n; i++)
		cross_once(planner, rails.at[i], rails.at[(i + 1) % rails.n]);

	/* On InfiniBand no retest follows, and two storage ports would cut the ring of rails. */
	for (size_t i = 0; planner->record->infiniband && i < pairs_on_ring(rails.n, 2); i++)
		cross_once(planner, rails.at[i], rails.at[(i + 2) % rails.n]);
}

static int *tries_between(struct planner *planner, size_t group, size_t other)
{
	const size_t pair[] = { MIN(group, other), MAX(group, other) };

	return ENTRY(planner->tries, index_of(&planner->group_pairs, pair, sizeof(pair)), 0);
}

static bool wants_test(struct planner *planner, size_t group, size_t other)
{
	return group != other && *tries_between(planner, group, other) < FAILURES_TO_BLAME &&
	       !blame_apart(planner->blame, group, other);
}

static bool add_retest(struct planner *planner, size_t a, size_t b)
{
	size_t group = planner->blame->group_of[a];
	size_t other = planner->blame->group_of[b];

	if (!add_test(planner, a, b))
		return false;
	++*tries_between(planner, group, other);
	planner->meets_passed[group] += group_has_passed(planner->blame, other);
	planner->meets_passed[other] += group_has_passed(planner->blame, group);
	return true;
}

/*
 * This steps over dead ports, and joins islands whose nodes alternate. Two ports that have passed
 * nothing meet only once, since their failing again would say nothing about either.
 */
static void retest_neighbours(struct planner *planner, struct indexes ports)
{
	const struct blame *blame = planner->blame;

	for (size_t distance = 1; distance <= NEIGHBOURS; distance++)
		for (size_t i = 0; i < pairs_on_ring(ports.n, distance); i++) {
			size_t a = ports.at[i];
			size_t b = ports.at[(i + distance) % ports.n];
			size_t larger = MIN(blame->group_of[a], blame->group_of[b]);

			if ((starts_afresh(planner->record) || group_has_passed(blame, larger)) &&
			    wants_test(planner, blame->group_of[a], blame->group_of[b]))
				add_retest(planner, a, b);
		}
}

static bool retest_far(struct planner *planner, size_t a, size_t b)
{
	struct far_peers *peers = planner->record->far_peers;
	size_t node = node_of(planner, a);
	size_t other = node_of(planner, b);

	EACH(met, peers[node])
		if (*met == other)
			return add_retest(planner, a, b);
	if (MAX(peers[node].n, peers[other].n) == MOST_FAR_PEERS || !add_retest(planner, a, b))
		return false;
	peers[node].at[peers[node].n++] = other;
	peers[other].at[peers[other].n++] = node;
	return true;
}

static size_t take_turn(struct rota *rota)
{
	return rota->ports.at[rota->next++ % rota->ports.n];
}

/* Adds one test between two groups, if they need one. */
static void retest_groups(struct planner *planner, struct rota *own, struct rota *others)
{
	const size_t *group_of = planner->blame->group_of;
	size_t group = group_of[own->ports.at[0]];
	size_t other = group_of[others->ports.at[0]];

	for (int i = 0; i < MOST_CANDIDATES && wants_test(planner, group, other); i++) {
		size_t port = take_turn(own);

		/* Two rotas in step might offer two ports of one node for ever. */
		if (node_of(planner, others->ports.at[others->next % others->ports.n]) ==
		    node_of(planner, port))
			others->next++;
		if (retest_far(planner, port, take_turn(others)))
			return;
	}
}

/* Neighbours usually settle it, so in the first retest only those go further that lack them. */
static void retest_with_leaders(struct planner *planner, struct indexes rivals)
{
	size_t leaders = 0;

	while (leaders < MIN(rivals.n, LEADING_GROUPS) &&
	       group_has_passed(planner->blame, rivals.at[leaders]))
		leaders++;
	for (size_t i = 1; leaders && i < rivals.n; i++) {
		if (starts_afresh(planner->record) &&
		    planner->meets_passed[rivals.at[i]] >= FAILURES_TO_BLAME)
			continue;
		for (size_t try = 0; try < MAX(leaders, FAILURES_TO_BLAME); try++)
			retest_groups(planner, &planner->rotas[rivals.at[i]],
				      &planner->rotas[rivals.at[try % MIN(i, leaders)]]);
	}
}

static bool has_failed_to_cross(const struct planner *planner, size_t group)
{
	int failures = 0;

	EACH(failure, planner->blame->groups.at[group].failures) {
		const struct pair_test *test = &planner->record->tests.at[*failure];

		failures += !test->hasty && test_crosses_rails(planner->record, test);
	}
	return failures >= FAILURES_TO_BLAME;
}

/* This finds out whether rails are isolated, and between two nodes, whose port is dead. */
static void retest_across_rails(struct planner *planner, const struct tested_rail *rail)
{
	const struct blame *blame = planner->blame;
	size_t other = 0;

	while (other < rail->rivals.n && rail->rivals.at[other] == other)
		other++;
	if (other == blame->groups.n || !group_has_passed(blame, other))
		return;

	struct rota others = { blame->groups.at[other].ends, 0 };
	for (size_t i = other; i < MIN(rail->rivals.n, CROSSING_GROUPS); i++) {
		size_t group = rail->rivals.at[i];

		if ((rail->proven != NO_GROUP && !group_has_passed(blame, group)) ||
		    has_failed_to_cross(planner, group))
			continue;
		for (int try = 0; try < FAILURES_TO_BLAME; try++)
			retest_groups(planner, &planner->rotas[group], &others);
	}
}

static void retest_rail(struct planner *planner, const struct tested_rail *rail)
{
	EACH(group, rail->rivals)
		planner->rotas[*group] = (struct rota){ 0 };
	EACH(port, rail->ports) {
		struct rota *rota = &planner->rotas[planner->blame->group_of[*port]];

		PUSH(rota->ports, *port);
	}
	retest_neighbours(planner, rail->ports);
	retest_with_leaders(planner, rail->rivals);
	if (planner->record->between_rails)
		retest_across_rails(planner, rail);
}

/* Two nodes may be joined by a single cable, between cards in different slots. */
static bool retest_every_pair(struct planner *planner)
{
	const struct handshake *record = planner->record;

	if (!starts_afresh(record) || record->nodes.n != 2 || !record->between_rails ||
	    record->ports.n > 2 * MOST_PORTS_PAIRED || group_has_passed(planner->blame, 0))
		return false;
	for (size_t a = 0; a < record->nodes.at->ports.n; a++)
		for (size_t b = record->nodes.at->ports.n; b < record->ports.n; b++)
			add_test(planner, a, b);
	return true;
}

static bool every_rail_is_whole(const struct handshake *record)
{
	EACH(rail, record->rails)
		if (rail->rivals.n && (rail->rivals.n > 1 || rail->proven == NO_GROUP))
			return false;
	return true;
}

/*
 * Only the first pass can show that InfiniBand rails are isolated, and such a healthy cluster
 * should not sit out a retest in every launch. It need not: the fabric loses no packets, and has
 * just answered in time on every rail.
 */
static bool accept_isolation(struct handshake *record)
{
	if (record->passes > 1 || !record->infiniband || !every_rail_is_whole(record))
		return false;
	EACH(test, record->tests)
		if (test->passed == EVIDENCE_UNKNOWN)
			return false;
	EACH(test, record->tests)
		test->hasty = false;
	return true;
}

static void plan_retests(struct planner *planner)
{
	struct handshake *record = planner->record;

	record->late = record->passes == 2 && !every_rail_is_whole(record);
	if (record->late)
		EACH(test, record->tests)
			test->hasty = true;
	if (retest_every_pair(planner))
		return;
	planner->meets_passed = NEW_N(int, planner->blame->groups.n);
	planner->rotas = NEW_N(struct rota, planner->blame->groups.n);
	EACH(rail, record->rails)
		retest_rail(planner, rail);
}

static int by_number(const void *a, const void *b)
{
	return ORDER(*(const size_t *)a, *(const size_t *)b);
}

/*
 * The group with the most ports on the rail is proven, and among equals, the one that reaches more
 * of the other rails. If several ports outside it reach more than it does, either side may be the
 * one that is cabled wrongly.
 */
static size_t proven_on(const struct blame *blame, const struct tested_rail *rail,
			const size_t *counts)
{
	struct indexes commonest = { 0 };
	size_t most = 0;

	EACH(group, rail->rivals)
		most = MAX(most, counts[*group]);
	EACH(group, rail->rivals)
		if (counts[*group] == most)
			PUSH(commonest, *group);

	size_t proven = blame_proven(blame, commonest);
	if (proven == NO_GROUP)
		return NO_GROUP;

	size_t largest = rail->rivals.at[0];
	return counts[largest] > 1 &&
			       blame->groups.at[largest].ends.n > blame->groups.at[proven].ends.n ?
		       NO_GROUP :
		       proven;
}

/* Works out the blame and the groups of the rails. */
static void study_groups(struct handshake *handshake)
{
	const struct blame *blame = &handshake->blame;

	handshake->blame = blame_study(handshake->ports.n, handshake->tests);
	size_t *counts = NEW_N(size_t, blame->groups.n);
	EACH(rail, handshake->rails) {
		*rail = (struct tested_rail){ .all = rail->all };
		EACH(port, rail->all) {
			if (handshake->ports.at[*port].untestable &&
			    !port_has_passed(handshake, *port))
				continue;
			PUSH(rail->ports, *port);
			if (!counts[blame->group_of[*port]]++)
				PUSH(rail->rivals, blame->group_of[*port]);
		}
		SORT(rail->rivals, by_number);
		rail->proven = proven_on(blame, rail, counts);
		EACH(group, rail->rivals)
			counts[*group] = 0;
	}
}

struct pair_tests port_tests_plan(struct handshake *handshake)
{
	struct planner planner = { handshake, &handshake->blame,
				   .queue_pairs = NEW_N(size_t, handshake->nodes.n) };

	if (!handshake->passes)
		plan_first_pass(&planner);
	/* A first pass is studied too if it is empty, as the proof needs the groups. */
	if (handshake->passes || !planner.planned.n)
		study_groups(handshake);
	if (handshake->passes && handshake->passes < MOST_PASSES && !accept_isolation(handshake))
		plan_retests(&planner);
	handshake->passes++;
	return planner.planned;
}

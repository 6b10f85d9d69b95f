// SPDX-License-Identifier: GPL-2.0-or-later
/* Has the handshake prove the rails that the stages find, and tries another kind if they fail. */
#include "decide/rails/stages.h"

#include "nccl/usage.h"

/* Each kind of port that fails the handshake costs a launch its timeout. */
#define KINDS_TRIED 3

struct rails {
	struct rail_table *all;
	bool asking_routes;
	VEC(struct rail_table *) candidates;
	struct handshake *handshake; /* of the last candidate, while it runs */
};

struct rails *rails_open(struct voters voters)
{
	struct rails *rails = NEW(struct rails);

	rails->all = routes_plan(voters);
	return rails;
}

/* Whether each working rail whose keys are known has this one among its first so many. */
static bool all_are_full_members(const struct rail_table *table, int pkey, size_t among)
{
	EACH(node, table->nodes)
		EACH(port, node->ports) {
			bool member = port->path_fault || !port->offered->pkeys.n;

			for (size_t i = 0; i < among && i < port->offered->pkeys.n; i++)
				member |= port->offered->pkeys.at[i] == pkey;
			if (!member)
				return false;
		}
	return pkey > PKEY_FULL_MEMBER;
}

/*
 * NCCL uses the key at index 0 of each InfiniBand port's table, but two limited members of a
 * partition cannot talk. Where no key serves, the review of the nodes' variables says so.
 */
static int choose_partition(const struct rail_table *table)
{
	const struct offered_port *first = NULL;

	EACH(node, table->nodes) {
		if (node->offer->pkey_named)
			return 0;
		EACH(port, node->ports)
			if (!first && !port->path_fault && port->offered->pkeys.n)
				first = port->offered;
	}
	if (!first || all_are_full_members(table, first->pkeys.at[0], 1))
		return 0;
	EACH(pkey, first->pkeys)
		if (all_are_full_members(table, *pkey, OFFER_MAX_PKEYS))
			return *pkey;
	return 0;
}

/* Every port that has no fault so far takes part. */
static struct tested_nodes ports_to_test(const struct rail_table *table)
{
	struct tested_nodes tested = { 0 };
	struct node_counter cables = { 0 };

	EACH(node, table->nodes) {
		struct tested_node own = { node->offer,
					   .ports.at = NEW_N(struct tested_port, node->ports.n) };

		EACH(port, node->ports) {
			int rail = port->rail;

			if (port->path_fault)
				continue;
			if (table->mesh && port->gid)
				rail = (int)counter_add_subnet(&cables, node, port->gid->address);
			own.ports.at[own.ports.n++] =
				(struct tested_port){ port->offered - node->offer->ports.at, rail,
						      .gid_index = port->gid ? port->gid->index :
									       NO_GID };
		}
		PUSH(tested, own);
	}
	return tested;
}

static void settle(struct rail_table *table, struct traffic traffic)
{
	table->traffic = traffic;
	EACH(own, traffic.tested)
		EACH(tested, own->ports) {
			const struct step_node *node = &table->nodes.at[own - traffic.tested.at];

			row_of(node, &own->offer->ports.at[tested->offered])->proof = tested->proof;
			table->reached_nobody |=
				tested->proof.cause && !traffic.proof.anything_passed;
		}
	assess(table);
	select_rails(table);
}

static struct rail_table *run_stages(const struct rail_table *earlier, bool with_lists,
				     struct traffic traffic)
{
	struct rail_table *table = table_after(earlier, with_lists);

	classify(table);
	choose_gids(table);
	match_ports(table);
	verify_routes(table);
	settle(table, traffic);
	return table;
}

static void begin_candidate(struct rails *rails, const struct rail_table *earlier)
{
	struct rail_table *table = run_stages(earlier, true, (struct traffic){ 0 });
	struct traffic *traffic = &table->traffic;

	traffic->pkey = choose_partition(table);
	if (table->outcome == RAILS_CHOSEN && table->nodes.n > 1 &&
	    table->shaking_hands == table->nodes.n) {
		traffic->tested = ports_to_test(table);
		rails->handshake = handshake_open(traffic->tested, !table->isolated && !table->mesh,
						  traffic->pkey);
	}
	PUSH(rails->candidates, table);
}

/*
 * Storage can look just like a rail, until traffic shows that it has a fabric of its own. It is
 * rejected if it was in doubt, or if the rails are even only without it.
 */
static bool reject_storage(const struct rail_table *table)
{
	size_t gpus = table->nodes.at->ports.at->offered->to_gpus.n;
	bool *storage = NEW_N(bool, table->rails);
	size_t rest = table->rails;
	size_t doubted = 0;

	EACH(node, table->nodes)
		EACH(port, node->ports)
			if (port->proof.apart && !node->by_list && !port->offered->named &&
			    !storage[port->rail]) {
				storage[port->rail] = true;
				doubted += port->verdict.doubtful;
				rest--;
			}
	if ((!doubted || rest + doubted < (size_t)table->rails) &&
	    (divides_evenly(table->rails, gpus) || !divides_evenly(rest, gpus)))
		return false;
	EACH(node, table->nodes)
		EACH(port, node->ports)
			port->rejected = storage[port->rail];
	return true;
}

static void end_handshake(struct rails *rails)
{
	struct rail_table **last = LAST(rails->candidates);
	struct traffic traffic = (*last)->traffic;

	traffic.proof = handshake_close(rails->handshake);
	rails->handshake = NULL;
	settle(*last, traffic);
	if (reject_storage(*last)) {
		traffic.proof.rails_connected = EVIDENCE_YES;
		*last = run_stages(*last, true, traffic);
	}
	if (!(*last)->reached_nobody || rails->candidates.n == KINDS_TRIED)
		return;
	EACH(node, (*last)->nodes)
		EACH(port, node->ports)
			port->rejected = true;
	begin_candidate(rails, *last);
}

bool rails_advance(struct rails *rails)
{
	if (!rails->candidates.n) {
		rails->asking_routes = rails->all->needs_routes && !rails->asking_routes;
		if (rails->asking_routes)
			return true;
		begin_candidate(rails, rails->all);
	}
	while (rails->handshake && !handshake_advance(rails->handshake))
		end_handshake(rails);
	return rails->handshake;
}

void rails_question(const struct rails *rails, size_t voter, struct question *question)
{
	if (rails->asking_routes)
		question->route_targets = rails->all->nodes.at[voter].targets;
	if (rails->handshake)
		question->handshake = handshake_question(rails->handshake, voter);
}

void rails_answer(struct rails *rails, size_t voter, const struct answer *answer)
{
	if (rails->asking_routes)
		routes_take(&rails->all->nodes.at[voter], answer);
	if (rails->handshake)
		handshake_answer(rails->handshake, voter, &answer->handshake);
}

/* A later kind replaces the first only on the evidence of its own traffic. */
static const struct rail_table *winner(const struct rails *rails)
{
	const struct rail_table *last = *LAST(rails->candidates);

	return last->traffic.proof.anything_passed && last->outcome == RAILS_CHOSEN ?
		       last :
		       rails->candidates.at[0];
}

enum transport rails_transport(const struct rails *rails)
{
	return rails->candidates.n ? outcome_texts[winner(rails)->outcome].transport :
				     TRANSPORT_RDMA;
}

struct decision rails_close(const struct rails *rails)
{
	const struct rail_table *table = winner(rails);
	/* What the decision would be if no user had a list. */
	const struct rail_table *hardware =
		table->by_list ? run_stages(rails->all, false, table->traffic) : table;
	struct decision decision = { choices_of(table, hardware->present),
				     .roles = roles_of(table) };

	/* A list is the very cure for ports that no rule matches up, so that refuses no step. */
	if (!table->by_list || hardware->outcome != RAILS_UNMATCHED)
		decision.findings = enforce_rails(hardware);
	if (decision.findings.n)
		return decision;
	decision.findings = explain_rails(table);
	for (struct rail_table **failed = rails->candidates.at; *failed != table; failed++)
		explain_replaced(*failed, table, &decision.findings);
	expect_rails(hardware, &decision.findings);
	return decision;
}

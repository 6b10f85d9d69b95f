// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/rails.h"

#include "decide/rails/explain.h"

/* Each kind of port that fails the handshake costs a launch its timeout. */
#define KINDS_TRIED 3

/* One kind of port, tried as the step's rails. */
struct candidate {
	int pkey;
	struct rail_result result; /* without traffic, until the handshake has ended */
	struct tested_nodes tested;
};

struct rails {
	struct step_ports all;
	struct routes routes;
	bool asking_routes;
	VEC(struct candidate) candidates;
	struct handshake *handshake; /* of the last candidate, while it runs */
};

struct rails *rails_open(struct voters voters)
{
	struct rails *rails = NEW(struct rails);

	rails->all = ports_of(voters);
	rails->routes = routes_plan(&rails->all);
	return rails;
}

static bool all_shake_hands(const struct step_ports *ports)
{
	EACH(node, ports->nodes)
		if (!node->offer->handshake)
			return false;
	return ports->nodes.n > 1;
}

static struct rail_result settle(struct rail_result result, struct traffic traffic)
{
	result.traffic = traffic;
	result.health = assess(&result);
	result.selection = select_rails(&result);
	return result;
}

static struct rail_result run_stages(const struct rails *rails, struct step_ports admitted,
				     struct traffic traffic)
{
	struct roles roles = classify(&admitted, &rails->routes);
	struct gids gids = choose_gids(&roles.compute, &rails->routes);
	struct rail_map map = match_ports(&roles.compute, &gids);
	struct paths paths = verify_routes(&map, &gids, &rails->routes);

	return settle((struct rail_result){ roles, map, .paths = paths }, traffic);
}

static void begin_candidate(struct rails *rails, struct step_ports admitted)
{
	struct candidate next = { .result = run_stages(rails, admitted, (struct traffic){ 0 }) };

	next.pkey = choose_partition(&next.result);
	if (next.result.selection.outcome == RAILS_CHOSEN && all_shake_hands(&admitted)) {
		next.tested = ports_to_test(&next.result.map, &next.result.paths);
		rails->handshake = handshake_open(
			next.tested, !next.result.health.isolated && !next.result.paths.mesh,
			next.pkey);
	}
	PUSH(rails->candidates, next);
}

/* Writes were sent, and none arrived. */
static bool reached_nobody(const struct rail_result *result)
{
	EACH(node, result->map.ports.nodes)
		EACH(port, node->ports)
			if (proof_of(&result->traffic, port).cause)
				return !result->traffic.anything_passed;
	return false;
}

/*
 * Storage can look just like a rail, until traffic shows that it has a fabric of its own. Returns a
 * flag for each other port, if it was in doubt or the rails are even only without it. Else NULL.
 */
static const bool *without_storage(const struct rail_result *result, const struct traffic *traffic)
{
	const struct rail_map *map = &result->map;
	const struct step_node *first = map->ports.nodes.at;
	size_t gpus = first->ports.at->offered->to_gpus.n;
	bool *storage = NEW_N(bool, map->rails);
	bool *others = NEW_N(bool, map->ports.ids);
	size_t rest = map->rails;
	size_t doubted = 0;

	EACH(node, map->ports.nodes)
		EACH(port, node->ports)
			if (traffic->apart[port->id] && !node->by_list && !port->offered->named &&
			    !storage[map->rail[port->id]]) {
				storage[map->rail[port->id]] = true;
				doubted += result->roles.of[port->id].doubtful;
				rest--;
			}
	if ((!doubted || rest + doubted < (size_t)map->rails) &&
	    (divides_evenly(map->rails, gpus) || !divides_evenly(rest, gpus)))
		return NULL;
	for (size_t id = 0; id < map->ports.ids; id++)
		others[id] = map->rail[id] < 0 || !storage[map->rail[id]];
	return others;
}

static void end_handshake(struct rails *rails)
{
	struct candidate *last = LAST(rails->candidates);
	struct proof proof = handshake_close(rails->handshake);
	struct traffic traffic = traffic_of(&rails->all, last->tested, &proof);

	rails->handshake = NULL;

	const bool *others = without_storage(&last->result, &traffic);
	if (others)
		traffic.connected = EVIDENCE_YES;
	last->result = others ? run_stages(rails, ports_where(&last->result.roles.admitted, others),
					   traffic) :
				settle(last->result, traffic);
	if (!reached_nobody(&last->result) || rails->candidates.n == KINDS_TRIED)
		return;

	bool *untried = NEW_N(bool, rails->all.ids);
	for (size_t id = 0; id < rails->all.ids; id++)
		untried[id] = last->result.roles.of[id].role != ROLE_COMPUTE;
	begin_candidate(rails, ports_where(&last->result.roles.admitted, untried));
}

bool rails_advance(struct rails *rails)
{
	if (!rails->candidates.n) {
		rails->asking_routes = rails->routes.needed && !rails->asking_routes;
		if (rails->asking_routes)
			return true;
		begin_candidate(rails, admitted_ports(&rails->all, true));
	}
	while (rails->handshake && !handshake_advance(rails->handshake))
		end_handshake(rails);
	return rails->handshake;
}

void rails_question(const struct rails *rails, size_t voter, struct question *question)
{
	if (rails->asking_routes)
		question->route_targets = rails->routes.nodes[voter].targets;
	if (rails->handshake)
		question->handshake = handshake_question(rails->handshake, voter);
}

void rails_answer(struct rails *rails, size_t voter, const struct answer *answer)
{
	if (rails->asking_routes)
		routes_take(&rails->routes, &rails->all.nodes.at[voter], answer);
	if (rails->handshake)
		handshake_answer(rails->handshake, voter, &answer->handshake);
}

/* A later kind replaces the first only on the evidence of its own traffic. */
static const struct candidate *winner(const struct rails *rails)
{
	const struct candidate *last = LAST(rails->candidates);

	return last->result.traffic.anything_passed &&
			       last->result.selection.outcome == RAILS_CHOSEN ?
		       last :
		       rails->candidates.at;
}

enum transport rails_transport(const struct rails *rails)
{
	return rails->candidates.n ? transport_of(winner(rails)->result.selection.outcome) :
				     TRANSPORT_RDMA;
}

/* What the decision would be if no user had a list. */
static struct rail_result behind_lists(const struct rails *rails, const struct rail_result *result)
{
	EACH(node, result->map.ports.nodes)
		if (node->by_list)
			return run_stages(rails, admitted_ports(&rails->all, false),
					  result->traffic);
	return *result;
}

struct rails_decision rails_close(const struct rails *rails)
{
	const struct candidate *chosen = winner(rails);
	const struct rail_result *result = &chosen->result;
	struct rail_result hardware = behind_lists(rails, result);
	bool listed = hardware.roles.of != result->roles.of;
	struct rails_decision decision = { .choices = choices_of(result, chosen->pkey,
								 rails_present(&hardware)),
					   .roles = roles_of(&rails->all, result) };

	/* A list is the very cure for ports that no rule matches up, so that refuses no step. */
	if (!listed || hardware.selection.outcome != RAILS_UNMATCHED)
		decision.findings = enforce_rails(&hardware);
	if (decision.findings.n)
		return decision;
	decision.findings = explain_rails(result);
	for (const struct candidate *failed = rails->candidates.at; failed < chosen; failed++)
		findings_append(&decision.findings, explain_replaced(&failed->result, result));
	expect_rails(&hardware, &decision.findings);
	return decision;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole checks of simulated fabrics, from the greetings to the printed page. */
#include <string.h>

#include "tests/unit/test.h"
#include "tools/check/check.h"
#include "util/hostlist.h"

enum defect {
	SOUND,
	CUT,
	SMALL_MTU,
	HALF_SPEED,
	OTHER_NETWORK, /* it reaches only ports with the same fault */
	NO_CROSSING,
	FAULTS,
};

struct simulation {
	struct check_result check;
	size_t rails;
	enum defect *faults; /* by port */
	struct result (*override)(const struct simulation *, const struct port_pair *,
				  struct result);
};

static struct simulation simulate(size_t nodes, size_t rails, bool isolated)
{
	struct simulation sim = { .rails = rails, .faults = NEW_N(enum defect, nodes * rails) };

	for (size_t node = 0; node < nodes; node++) {
		struct check_peer peer = { .name = fmt("gpu%zu", node) };

		peer.hello.usage.isolated = isolated;
		for (size_t rail = 0; rail < rails; rail++)
			PUSH(peer.hello.usage.endpoints,
			     (struct endpoint){ fmt("mlx5_%zu", rail), .rdma = true, .data = true,
						.steady = true, .mbps = 400000 });
		PUSH(sim.check.peers, peer);
	}
	return sim;
}

static void spoil(struct simulation *sim, size_t node, size_t rail, enum defect fault)
{
	sim->faults[node * sim->rails + rail] = fault;
}

static enum defect fault_at(const struct simulation *sim, const struct port_pair *ports, size_t end)
{
	size_t node = ports->pair->node[end];
	const struct endpoint *own = sim->check.peers.at[node].hello.usage.endpoints.at;

	return sim->faults[node * sim->rails +
			   (check_endpoint(&sim->check, node, ports->rail[end]) - own)];
}

static struct result carry(const struct simulation *sim, const struct port_pair *ports)
{
	enum defect a = fault_at(sim, ports, 0);
	enum defect b = fault_at(sim, ports, 1);
	unsigned both = 1U << a | 1U << b;
	double gbps =
		370.0 +
		(double)((ports->pair->node[0] * 7 + ports->pair->node[1] * 3 + ports->rail[0]) %
			 20);

	if (both & 1U << CUT || (a == OTHER_NETWORK) != (b == OTHER_NETWORK) ||
	    (both & 1U << NO_CROSSING && ports->rail[0] != ports->rail[1]))
		return (struct result){ OUTCOME_DEAD, .why = "timed out" };
	if (both & 1U << SMALL_MTU)
		return (struct result){ OUTCOME_TOO_LARGE, .why = "timed out" };
	return (struct result){ OUTCOME_PASSED, .micros = 3,
				both & 1U << HALF_SPEED ? gbps / 2 : gbps };
}

static void play(struct simulation *sim, struct port_pairs round)
{
	size_t rails = sim->check.rails.n;
	bool *busy = NEW_N(bool, sim->check.peers.n *rails);
	bool shared = false;

	EACH(ports, round) {
		for (size_t end = 0; end < 2; end++) {
			shared |= busy[ports->pair->node[end] * rails + ports->rail[end]];
			busy[ports->pair->node[end] * rails + ports->rail[end]] = true;
		}
		ports->result = carry(sim, ports);
		if (sim->override)
			ports->result = sim->override(sim, ports, ports->result);
	}
	ck_assert(!shared);
	check_record(round);
	sim->check.rounds++;
}

/* Returns the nodes to exclude. */
static const char *run(struct simulation *sim)
{
	check_prepare(&sim->check);
	for (struct port_pairs round; (round = check_next_round(&sim->check)).n;)
		play(sim, round);
	check_judge_traffic(&sim->check);
	return hostlist_fold(check_summarize(&sim->check).excluded);
}

static const char *page(const struct simulation *sim)
{
	struct text text;

	check_print(&sim->check, text_open(&text));
	return text_close(&text);
}

static const char *codes(const struct simulation *sim)
{
	struct strings list = { 0 };
	struct check_summary summary = check_summarize(&sim->check);

	EACH(group, summary.groups)
		PUSH(list, finding_kinds[group->first.code].name);
	return strings_join(list, " ");
}

TEST_LOOP(the_rounds_of_a_sound_fabric_do_not_grow_with_its_nodes, 6)
{
	static const size_t sizes[] = { 2, 3, 4, 17, 1000, 1001 };
	struct simulation sim = simulate(sizes[_i], 8, false);

	ck_assert_str_eq(run(&sim), "");
	ck_assert_str_eq(codes(&sim), "");
	ck_assert_int_le(sim.check.rounds, sizes[_i] % 2 ? 24 : 16);
	for (size_t node = 0; node < sizes[_i]; node++)
		for (size_t layer = 0; layer <= 8; layer++)
			ck_assert_str_eq(grid_status(&sim.check, node, layer), "ok");
}

TEST(isolated_rails_are_never_crossed)
{
	struct simulation sim = simulate(6, 4, true);

	spoil(&sim, 2, 1, NO_CROSSING);
	ck_assert_str_eq(run(&sim), "");
	ck_assert_int_eq(sim.check.rounds, 2);
}

TEST_LOOP(one_fault_is_laid_on_its_node_wherever_that_is, FAULTS - 1)
{
	static const char *const expected[] = { "rail-dead", "rail-mtu", "rail-slow", "rail-dead",
						"rail-dead" };

	for (size_t nodes = 3; nodes <= 9; nodes++)
		for (size_t node = 0; node < nodes; node++) {
			struct simulation sim = simulate(nodes, 3, false);

			spoil(&sim, node, 1, (enum defect)(_i + 1));
			ck_assert_str_eq(run(&sim), fmt("gpu%zu", node));
			ck_assert_str_eq(codes(&sim), expected[_i]);
			assert_contains(sim.check.blamed.at->fact, "mlx5_");
		}
}

TEST_LOOP(of_two_nodes_neither_is_blamed_but_the_rail_is_named, 2)
{
	struct simulation sim = simulate(2, 4, false);

	spoil(&sim, 1, 2, _i ? SMALL_MTU : CUT);
	ck_assert_str_eq(run(&sim), "");
	ck_assert_str_eq(codes(&sim), _i ? "rail-mtu" : "rail-dead");
	assert_contains(page(&sim), "PROBLEM: gpu[0-1]: mlx5_2 passes");
	assert_contains(page(&sim), "a third node");
}

TEST(of_two_nodes_one_whose_port_does_not_open_is_blamed_alone)
{
	struct simulation sim = simulate(2, 2, false);

	sim.check.peers.at[1].hello.usage.endpoints.at[0].error = "has no GID at index 3";
	ck_assert_str_eq(run(&sim), "gpu1");
	ck_assert_str_eq(codes(&sim), "port-unusable");
	ck_assert_str_eq(grid_status(&sim.check, 0, 0), "untested");
}

TEST(a_node_with_fewer_ports_than_most_is_blamed_and_the_rest_are_tested)
{
	struct simulation sim = simulate(4, 3, false);

	sim.check.peers.at[0].hello.usage.endpoints.n = 2;
	spoil(&sim, 3, 0, CUT);
	ck_assert_str_eq(run(&sim), "gpu[0,3]");
	assert_contains(page(&sim), "gpu0: NCCL would use RDMA over 2 ports");
}

TEST(a_sound_node_between_two_faulty_ones_is_cleared)
{
	struct simulation sim = simulate(7, 2, false);

	spoil(&sim, 2, 0, CUT);
	spoil(&sim, 4, 0, SMALL_MTU);
	spoil(&sim, 2, 1, HALF_SPEED);
	spoil(&sim, 4, 1, HALF_SPEED);
	ck_assert_str_eq(run(&sim), "gpu[2,4]");
	ck_assert_str_eq(grid_status(&sim.check, 2, 0), "dead");
}

TEST(every_second_node_can_be_faulty)
{
	struct simulation sim = simulate(8, 1, false);

	for (size_t node = 1; node < 8; node += 2)
		spoil(&sim, node, 0, CUT);
	ck_assert_str_eq(run(&sim), "gpu[1,3,5,7]");
}

TEST(a_rack_on_the_wrong_network_is_found_though_its_nodes_reach_each_other)
{
	struct simulation sim = simulate(64, 2, false);

	for (size_t node = 16; node < 32; node++)
		spoil(&sim, node, 1, OTHER_NETWORK);
	ck_assert_str_eq(run(&sim), "gpu[16-31]");
	assert_contains(page(&sim), "mlx5_1 reaches only a group of 16 nodes");
}

TEST(of_two_equal_halves_neither_is_blamed)
{
	struct simulation sim = simulate(8, 1, false);

	for (size_t node = 0; node < 4; node++)
		spoil(&sim, node, 0, OTHER_NETWORK);
	ck_assert_str_eq(run(&sim), "");
	ck_assert_str_eq(codes(&sim), "rail-dead");
}

TEST_LOOP(a_fault_of_a_whole_rail_excludes_nobody_and_takes_few_rounds, 2)
{
	struct simulation sim = simulate(500, 2, true);

	for (size_t node = 0; node < 500; node++)
		spoil(&sim, node, 1, CUT);
	for (size_t node = 0; node < 500 && _i; node++)
		sim.check.peers.at[node].hello.usage.isolated = false;
	ck_assert_str_eq(run(&sim), "");
	ck_assert_str_eq(codes(&sim), "rail-dead");
	ck_assert_int_le(sim.check.rounds, 5);
}

TEST(isolated_rails_that_are_held_to_be_connected_cost_few_timeouts)
{
	struct simulation sim = simulate(64, 8, false);

	for (size_t port = 0; port < 64 * 8; port++)
		sim.faults[port] = NO_CROSSING;
	ck_assert_str_eq(run(&sim), "");
	assert_contains(page(&sim), "rails = isolated");
	ck_assert_int_le(sim.check.rounds, 6);
}

static struct result one_bad_path(const struct simulation *sim, const struct port_pair *ports,
				  struct result result)
{
	(void)sim;
	return ports->pair->node[0] + ports->pair->node[1] == 1 ?
		       (struct result){ OUTCOME_DEAD, .why = "no" } :
		       result;
}

static struct result one_hiccup(const struct simulation *sim, const struct port_pair *ports,
				struct result result)
{
	return sim->check.rounds ? result : one_bad_path(sim, ports, result);
}

TEST_LOOP(a_failure_between_two_proven_nodes_is_repeated_and_blames_neither, 2)
{
	struct simulation sim = simulate(6, 1, false);

	sim.override = _i ? one_hiccup : one_bad_path;
	ck_assert_str_eq(run(&sim), "");
	ck_assert_str_eq(codes(&sim), _i ? "path-flaky" : "path-broken");
	ck_assert_uint_eq(check_summarize(&sim.check).problems, !_i);
}

static struct result crowded_ring(const struct simulation *sim, const struct port_pair *ports,
				  struct result result)
{
	if (sim->check.rounds < 2 && ports->pair->node[0] < 5)
		result.gbps /= 3;
	return result;
}

TEST(a_node_that_is_slow_only_in_a_crowded_round_is_cleared)
{
	struct simulation sim = simulate(20, 1, false);

	sim.override = crowded_ring;
	ck_assert_str_eq(run(&sim), "");
	ck_assert_str_eq(codes(&sim), "");
}

static struct result slow_second_rail(const struct simulation *sim, const struct port_pair *ports,
				      struct result result)
{
	(void)sim;
	result.gbps /= ports->rail[0] ? 4 : 1;
	return result;
}

TEST(a_rail_that_is_slow_on_all_nodes_is_named_beside_the_others)
{
	struct simulation sim = simulate(2, 2, true);

	sim.override = slow_second_rail;
	ck_assert_str_eq(run(&sim), "");
	assert_contains(page(&sim), "PROBLEM: gpu[0-1]: mlx5_1 is slow");
}

TEST_LOOP(among_many_random_faults_exactly_the_faulty_nodes_are_blamed, 60)
{
	unsigned seed = (unsigned)_i;
	size_t nodes = 8 + (size_t)rand_r(&seed) % (_i % 10 ? 60 : 1000);
	size_t rails = 2 + (size_t)rand_r(&seed) % 7;
	struct simulation sim = simulate(nodes, rails, false);
	struct strings faulty = { 0 };

	for (size_t count = (size_t)rand_r(&seed) % (nodes / 3 + 1); count; count--) {
		size_t node = (size_t)rand_r(&seed) % nodes;

		spoil(&sim, node, (size_t)rand_r(&seed) % (_i % 2 ? rails : 1),
		      (enum defect)(1 + rand_r(&seed) % (FAULTS - 1)));
		PUSH(faulty, fmt("gpu%zu", node));
	}
	ck_assert_str_eq(run(&sim), hostlist_fold(faulty));
	ck_assert_int_le(sim.check.rounds, 100);
}

TEST(a_thousand_nodes_fit_a_screen_and_the_faulty_stand_out)
{
	struct simulation sim = simulate(1000, 8, false);

	spoil(&sim, 7, 5, CUT);
	spoil(&sim, 31, 5, CUT);
	spoil(&sim, 400, 0, HALF_SPEED);
	spoil(&sim, 977, 2, SMALL_MTU);
	run(&sim);

	struct strings lines = text_split(page(&sim), "\n");
	ck_assert_uint_le(lines.n, 14);
	assert_contains(lines.at[4], "996 nodes");
	assert_contains(lines.at[6], "gpu[7,31]");
	assert_contains(lines.at[6], "DEAD");
	assert_contains(lines.at[7], "SLOW 1");
	assert_contains(lines.at[8], "MTU");
	ck_assert_str_eq(*LAST(lines), "--exclude=gpu[7,31,400,977]");
}

static struct result one_late_node(const struct simulation *sim, const struct port_pair *ports,
				   struct result result)
{
	(void)sim;
	result.micros *= ports->pair->node[0] == 50 || ports->pair->node[1] == 50 ? 10 : 1;
	return result;
}

TEST(a_node_with_a_long_round_trip_gets_a_row_of_its_own_and_no_blame)
{
	struct simulation sim = simulate(100, 1, true);

	sim.override = one_late_node;
	ck_assert_str_eq(run(&sim), "");
	assert_contains(page(&sim), "\ngpu50 ");
	assert_contains(page(&sim), "/30.0!\n");
}

TEST(hundreds_of_faults_still_fit_a_screen)
{
	struct simulation sim = simulate(1000, 8, true);

	for (size_t node = 0; node < 1000; node += 5)
		spoil(&sim, node, node % 8, (enum defect)(1 + node % 3));
	run(&sim);
	ck_assert_uint_le(text_split(page(&sim), "\n").n, 35);
	ck_assert_uint_eq(check_summarize(&sim.check).excluded.n, 200);
}

/* Each node's first port is cabled to the next node's second, with a subnet for each cable. */
static struct simulation triangle(size_t nodes)
{
	struct simulation sim = simulate(nodes, 2, false);

	for (size_t node = 0; node < nodes; node++) {
		struct usage *usage = &sim.check.peers.at[node].hello.usage;

		usage->subnet_prefix = 24;
		usage->endpoints.at[0].address = test_address(fmt("10.%zu.0.1/16", node));
		usage->endpoints.at[1].address = test_address(fmt("10.%zu.0.2/16", (node + 2) % 3));
	}
	return sim;
}

TEST(a_mesh_is_tested_cable_by_cable)
{
	struct simulation sim = triangle(3);

	run(&sim);
	assert_contains(page(&sim), "No problems.");
	ck_assert_uint_eq(sim.check.node_pairs.n, 3);

	sim = triangle(3);
	spoil(&sim, 1, 0, CUT);
	ck_assert_str_eq(run(&sim), "");
	assert_contains(page(&sim), "PROBLEM: gpu[1-2]: 10.1.0.0/24 passes no traffic");
}

TEST(a_port_whose_peer_is_outside_the_step_is_not_called_sound)
{
	struct simulation sim = triangle(2);

	run(&sim);
	assert_contains(page(&sim),
			"unknown: gpu0: mlx5_1 has no peer among these nodes [not-tested]");
	ck_assert_ptr_null(strstr(page(&sim), "No problems"));
}

TEST(routed_rails_are_paired_by_place_even_with_subnet_routing)
{
	struct simulation sim = triangle(3);

	for (size_t port = 0; port < 6; port++)
		sim.check.peers.at[port / 2].hello.usage.endpoints.at[port % 2].address =
			test_address(fmt("10.%zu.0.1/31", port));
	spoil(&sim, 2, 1, CUT);
	ck_assert_str_eq(run(&sim), "gpu2");
}

TEST(a_node_that_is_slow_beside_another_step_is_not_blamed)
{
	struct simulation sim = simulate(6, 1, false);

	spoil(&sim, 2, 0, HALF_SPEED);
	sim.check.peers.at[2].hello.busy = true;
	ck_assert_str_eq(run(&sim), "");
	assert_contains(page(&sim), "warning: gpu2: mlx5_0 is slow");
}

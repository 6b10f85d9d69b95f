// SPDX-License-Identifier: GPL-2.0-or-later
/* NCCL pairs ports by their index in each node's list, so all lists must be equally long. */
#include <sys/param.h>

#include "decide/rails/rails.h"
#include "finding/minority.h"
#include "nccl/filter.h"

/* For each rail, on how many nodes a port passes the test. */
static size_t *count_on_rails(const struct rail_table *rails,
			      bool (*passes)(const struct rail_port *))
{
	size_t *counts = NEW_N(size_t, rails->rail_count);

	EACH(node, rails->nodes)
		EACH(port, node->ports)
			counts[port->rail] += passes(port);
	return counts;
}

static void keep_common_rails(struct rail_table *rails)
{
	const size_t *working = count_on_rails(rails, port_works);
	bool *chosen = NEW_N(bool, rails->rail_count);
	size_t count = 0;

	EACH(port, rails->nodes.at->ports)
		chosen[port->rail] =
			working[port->rail] == rails->nodes.n && count++ < FILTER_MAX_HCAS;
	EACH(node, rails->nodes)
		EACH(port, node->ports)
			port->kept = chosen[port->rail];
}

static bool kept_beside_gpu(const struct rail_port *port)
{
	return port->kept && port->offered->beside_step_gpu;
}

/* A GPU with no rail beside it takes one that only the same GPU of another node is sure to. */
static bool gpus_stray(const struct rail_table *rails)
{
	bool differ = false;
	bool stray = false;

	EACH(node, rails->nodes) {
		bool beside = false;

		EACH(port, node->ports)
			beside |= kept_beside_gpu(port);
		stray |= !beside;
		differ |= node->offer->gpu_places != rails->nodes.at->offer->gpu_places;
	}
	return stray && differ && rails->shared > 1;
}

static void report_gpus_off_rail(const struct rail_table *rails, bool given,
				 struct findings *findings)
{
	size_t kept = kept_ports(rails->nodes.at);
	const char *effect = "using a single rail";

	if (given)
		effect = "NCCL can hang on those that NCCL_IB_HCA keeps";
	else if (kept > 1)
		effect = fmt("using only the %zu rails that are beside one on every node", kept);
	effect = fmt("no route joins these rails, so %s", effect);
	EACH(node, rails->nodes) {
		struct strings own = { 0 };

		EACH(port, node->ports)
			if (port->offered->beside_step_gpu)
				PUSH(own, port->offered->device);
		FIND(findings, FINDING_GPUS_OFF_RAIL, node->offer->node,
		     fmt("the step's GPUs are beside %s",
			 own.n ? strings_join(own, ",") : "no rail"),
		     effect);
	}
}

/* Each GPU sends by its nearest port, which must lead to that of the GPU at the other end. */
static void keep_rails_beside_gpus(struct rail_table *rails, struct findings *findings)
{
	const size_t *beside = count_on_rails(rails, kept_beside_gpu);
	bool off_rail = false;
	bool given = true;
	int best = NO_RAIL;

	EACH(node, rails->nodes) {
		if (!node->offer->gpu_places)
			return;
		given &= node->offer->ports_given;
	}
	EACH(port, rails->nodes.at->ports) {
		if (!port->kept)
			continue;
		off_rail |= beside[port->rail] && beside[port->rail] < rails->nodes.n;
		if (best == NO_RAIL || beside[port->rail] > beside[best])
			best = port->rail;
	}
	if (!off_rail && !gpus_stray(rails))
		return;
	if (!given)
		EACH(node, rails->nodes)
			EACH(port, node->ports)
				port->kept &=
					port->rail == best || beside[port->rail] == rails->nodes.n;
	report_gpus_off_rail(rails, given, findings);
}

static const char *order_of_subnets(const struct rail_node *node)
{
	struct strings subnets = { 0 };

	EACH(port, node->ports)
		if (port->kept && port->gid)
			PUSH(subnets, address_cidr(address_subnet(port->gid->address)));
	return strings_join(subnets, ",");
}

static bool same_order(const struct rail_node *a, const struct rail_node *b)
{
	const struct rail_port *other = b->ports.at;

	EACH(port, a->ports) {
		if (!port->kept)
			continue;
		while (!other->kept)
			other++;
		if (port->rail != other++->rail)
			return false;
	}
	return true;
}

/* NCCL sorts its list by PCI address, so no value of NCCL_IB_HCA can undo swapped cables. */
static void check_order(struct rail_table *rails, struct findings *findings)
{
	struct votes orders = { 0 };

	EACH(node, rails->nodes)
		rails->crossed |= !same_order(node, rails->nodes.at);
	if (!rails->crossed)
		return;
	EACH(node, rails->nodes)
		PUSH(orders, (struct vote){ node->offer->node, order_of_subnets(node) });
	report_minority(
		orders, "the rails' PCI order", FINDING_RAILS_CROSSED,
		"NCCL 2.30.7 and later will pair them by subnet, and older releases will hang",
		findings);
}

/* How many of the weakest nodes, which have no choice, have each rail at each index. */
struct lineup {
	size_t length;
	int rail_count;
	int64_t *votes;
	int64_t gpu_worth; /* more than any lining up can gain */
};

static struct lineup line_up_weakest(const struct rail_table *rails, size_t length)
{
	struct lineup lineup = { length, rails->rail_count,
				 NEW_N(int64_t, length * rails->rail_count),
				 (int64_t)(length * rails->nodes.n + 1) };

	EACH(node, rails->nodes) {
		size_t index = 0;

		if (working_ports(node) == length)
			EACH(port, node->ports)
				if (port_works(port))
					lineup.votes[index++ * rails->rail_count + port->rail]++;
	}
	return lineup;
}

static int64_t worth(const struct lineup *lineup, const struct rail_port *port, size_t index)
{
	return lineup->votes[index * lineup->rail_count + port->rail] +
	       (port->offered->beside_step_gpu ? lineup->gpu_worth : 0);
}

/* Keeps the ports beside the step's GPUs, and then those that put most rails at the same index. */
static void keep_best_lined_up(struct rail_node *node, const struct lineup *lineup)
{
	/* best[i][k]: the most that k of the first i ports are worth; -1 if too few. */
	int64_t best[OFFER_MAX_PORTS + 1][FILTER_MAX_HCAS + 1];

	for (size_t i = 0; i <= node->ports.n; i++)
		for (size_t k = 0; k <= lineup->length; k++) {
			best[i][k] = i ? best[i - 1][k] : k ? -1 : 0;
			if (i && k && port_works(&node->ports.at[i - 1]) && best[i - 1][k - 1] >= 0)
				best[i][k] =
					MAX(best[i][k],
					    best[i - 1][k - 1] +
						    worth(lineup, &node->ports.at[i - 1], k - 1));
		}
	for (size_t i = node->ports.n, k = lineup->length; i && k; i--) {
		node->ports.at[i - 1].kept = best[i][k] != best[i - 1][k];
		k -= node->ports.at[i - 1].kept;
	}
}

/* Any port reaches any other, so eight faults on eight nodes cost one rail and not eight. */
static void keep_as_many_as_the_weakest(struct rail_table *rails)
{
	size_t fewest = FILTER_MAX_HCAS;

	EACH(node, rails->nodes)
		fewest = MIN(fewest, working_ports(node));

	struct lineup lineup = line_up_weakest(rails, fewest);
	EACH(node, rails->nodes)
		keep_best_lined_up(node, &lineup);
}

void even_out(struct rail_table *rails, struct findings *findings)
{
	if (rails->isolated)
		keep_common_rails(rails);
	else
		keep_as_many_as_the_weakest(rails);
	rails->shared = kept_ports(rails->nodes.at);
	if (!rails->isolated)
		return;
	keep_rails_beside_gpus(rails, findings);
	check_order(rails, findings);
}

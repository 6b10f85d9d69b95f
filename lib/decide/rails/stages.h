// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The rail decision, as stages. Each fills in its own part of the table, from the earlier parts.
 *
 *	locate     on the node: each port's distance to each GPU, its faults and what it carries
 *	classify   which ports are rails
 *	address    the GID of each
 *	match      which ports of different nodes are one rail
 *	verify     whether the routes join them
 *	prove      whether the handshake does
 *	assess     each port's health
 *	select     the transport and the ports
 *
 * Findings come last, from the finished table.
 */
#pragma once

#include "decide/rails/table.h"
#include "model/choice.h"
#include "model/question.h"
#include "util/node_counter.h"

/* routes.c: every offered port, with the routes to look up. */
struct rail_table *routes_plan(struct voters voters);
void routes_take(const struct step_node *node, const struct answer *answer);

/* Whether the address is the node's own, and has a route or a subnet in common with another. */
static inline bool leads_to_a_peer(const struct step_gid *gid)
{
	return !gid->duplicate && (gid->reached || gid->shared);
}

/* Unknown where the node was not asked about that subnet. */
enum evidence gid_reaches(const struct step_node *node, const struct step_gid *gid,
			  struct address to);

/* A bit for each of its node's targets that one of its addresses reaches. */
uint64_t targets_reached(const struct step_port *port);

void classify(struct rail_table *table);
void choose_gids(struct rail_table *table);
void match_ports(struct rail_table *table);
void verify_routes(struct rail_table *table);

/* prove.c: a key that all rails share as full members, if the one at index 0 is not. Else 0. */
int choose_partition(const struct rail_table *table);

/* Every port that has no fault so far takes part. */
struct tested_nodes ports_to_test(const struct rail_table *table);
void take_traffic(struct rail_table *table, struct traffic traffic);

void assess(struct rail_table *table);
void select_rails(struct rail_table *table);

/* even.c: selects the most ports that every node can have, and that reach each other. */
void even_out(struct rail_table *table);

/* give.c: one for each node, in the table's order. */
struct choice *choices_of(const struct rail_table *table, size_t present);

/* For every offered port, admitted or not. */
struct step_roles roles_of(const struct rail_table *table);

enum transport transport_of(enum rails_outcome outcome);

/* enforce.c: errors, where the result is less than "fabric" or "min-rails" demands. */
struct findings enforce_rails(const struct rail_table *table);

/* One finding if so few working rails are less than the node's expect-rails. */
struct findings short_of_rails(const struct offer *offer, size_t working, enum severity severity);

/* Adds a warning for each such node, unless the findings name all that it misses already. */
void expect_rails(const struct rail_table *table, struct findings *findings);

/* explain.c: warnings about what the step has lost, and about what snccl cannot tell. */
struct findings explain_rails(const struct rail_table *table);

/* The rails of an earlier attempt reached nobody, and these were taken instead. */
void explain_replaced(const struct rail_table *failed, const struct rail_table *table,
		      struct findings *findings);

/* differences.c: where the chosen ports are set up differently on a minority of the nodes. */
void compare_rails(const struct rail_table *table, struct findings *findings);

/* blame.c: each takes a finding without node and fact, and gives one like it for each node to
 * blame. */

/* The nodes that have no working rail, or whose rails do not reach the others'. */
struct findings blame_nodes_without_rails(const struct rail_table *table, struct finding like);

/* The nodes that have fewer than others. For an error, a port that works nowhere counts too. */
struct findings blame_lost_rails(const struct rail_table *table, struct finding like);

/* The nodes that lack the EFA or Slingshot adapter that others have. */
struct findings blame_missing_adapters(const struct rail_table *table, struct finding like);

/* How many rails each node would use if all worked. */
size_t rails_present(const struct rail_table *table);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings that follow from a rail decision. */
#pragma once

#include "decide/rails/stages.h"

/* enforce.c: errors, where the result is less than "fabric" or "min-rails" demands. */
struct findings enforce_rails(const struct rail_result *result);

/* One finding if so few working rails are less than the node's expect-rails. */
struct findings short_of_rails(const struct offer *offer, size_t working, enum severity severity);

/* Adds a warning for each such node, unless the findings name all that it misses already. */
void expect_rails(const struct rail_result *result, struct findings *findings);

/* explain.c: warnings about what the step has lost, and about what snccl cannot tell. */
struct findings explain_rails(const struct rail_result *result);

/* The rails of an earlier attempt reached nobody, and these were taken instead. */
struct findings explain_replaced(const struct rail_result *failed,
				 const struct rail_result *result);

/* differences.c: where the chosen ports are set up differently on a minority of the nodes. */
struct findings compare_rails(const struct rail_result *result);

/* blame.c: each takes a finding without node and fact, and gives one like it for each node to
 * blame. */

/* The nodes that have no working rail, or whose rails do not reach the others'. */
struct findings blame_nodes_without_rails(const struct rail_result *result, struct finding like);

/* The nodes that have fewer than others. For an error, a port that works nowhere counts too. */
struct findings blame_lost_rails(const struct rail_result *result, struct finding like);

/* The nodes that lack the EFA or Slingshot adapter that others have. */
struct findings blame_missing_adapters(const struct rail_result *result, struct finding like);

/* How many rails each node would use if all worked. */
size_t rails_present(const struct rail_result *result);

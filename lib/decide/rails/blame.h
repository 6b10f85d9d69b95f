// SPDX-License-Identifier: GPL-2.0-or-later
/* Which nodes cost the step its rails, in words. */
#pragma once

#include "decide/rails/stages.h"

/* Each takes a finding without node and fact, and gives one like it for each node to blame. */

/* The nodes that have no working rail, or whose rails do not reach the others'. */
struct findings blame_nodes_without_rails(const struct rail_result *result, struct finding like);

/* The nodes that have fewer than others. For an error, a port that works nowhere counts too. */
struct findings blame_lost_rails(const struct rail_result *result, struct finding like);

/* The nodes that lack the EFA or Slingshot adapter that others have. */
struct findings blame_missing_adapters(const struct rail_result *result, struct finding like);

/* How many rails each node would use if all worked. */
size_t rails_present(const struct rail_result *result);

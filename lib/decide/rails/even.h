// SPDX-License-Identifier: GPL-2.0-or-later
/* NCCL pairs ports by their index in each node's list, so all lists must be equally long. */
#pragma once

#include "decide/rails/assess.h"

/* Each of these gives a flag for each port ID. */

/* The rails that are nearest to one of the step's GPUs, where the topology makes a difference. */
bool *ports_beside_step_gpus(const struct rail_map *map, bool isolated);

/* The most ports that every node can have, and that reach each other. */
bool *even_out(const struct rail_map *map, const struct health *health, const bool *beside);

/* Those of the isolated rails that the step's GPUs can share, or NULL if they can share all. */
bool *narrow_to_gpus(const struct rail_map *map, const bool *shared, const bool *beside);

size_t count_of(const struct step_node *node, const bool *flags);

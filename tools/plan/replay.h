// SPDX-License-Identifier: GPL-2.0-or-later
/* Plays every node's part in the agreement, from its saved inventory. */
#pragma once

#include "decide/agreement.h"
#include "decide/variables/variables.h"

/* What the node offers in the step that saved its inventory. */
struct offer replay_offer(const struct node *node);

/*
 * Each node answers from its saved routes, or without any as if it had only on-link ones. No
 * traffic is sent, so a connection succeeds wherever a route leads.
 */
struct decision replay_agreement(const struct node *nodes, size_t count);

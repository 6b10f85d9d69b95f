// SPDX-License-Identifier: GPL-2.0-or-later
/* The stages that look at the node: first at the user's files, and then at the hardware. */
#pragma once

#include "agent/setup.h"
#include "nccl/node.h"

/* The node with its policy and the user's settings, and without an inventory. */
struct node node_describe(const struct setup *setup);

/* The same node with its inventory. */
struct node node_probe(const struct setup *setup, const struct node *described);

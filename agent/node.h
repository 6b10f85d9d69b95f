// SPDX-License-Identifier: GPL-2.0-or-later
/* The stages that look at the node. Each returns the node that it is given, with more filled in. */
#pragma once

#include "agent/setup.h"
#include "nccl/node.h"

/* With its policy and the user's environment. It does no I/O. */
struct node node_describe(const struct setup *setup);

/* With its inventory. */
struct node node_probe(const struct setup *setup, const struct node *described);

/* With what the user's files and folders say, or as late if their server does not answer. */
struct node node_read_files(const struct setup *setup, const struct node *probed);

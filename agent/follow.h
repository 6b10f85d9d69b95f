// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mpirun starts the ranks on its own node itself, with whatever the script has exported or unset,
 * and the others through its daemons. snccl cannot reach the former, so it is the daemons that give
 * way: even against a pin, if ranks that differ in the variable would hang.
 */
#pragma once

#include "agent/setup.h"
#include "nccl/node.h"

/* The step's variables, changed as far as that needs. It does no I/O. */
struct variables follow_script(const struct setup *setup, const struct node *node,
			       struct variables variables, struct findings *findings);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mpirun starts the first node's ranks itself, with whatever the script has exported or unset, and
 * the others in a partial step. NCCL pairs ports by index, so both must have the same number. snccl
 * cannot reach the former, so it is the partial step that gives way, even against a pin.
 */
#pragma once

#include "agent/setup.h"
#include "nccl/node.h"

/* The step's variables, changed as far as that needs. It does no I/O. */
struct variables follow_script(const struct setup *setup, const struct node *node,
			       struct variables variables, struct findings *findings);

// SPDX-License-Identifier: GPL-2.0-or-later
/* A step that takes its choice from the agreement of the whole job. */
#pragma once

#include "agent/outcome.h"
#include "agent/setup.h"
#include "nccl/node.h"

/* Alone is what the node would choose by itself, and is empty for a script. It does no I/O. */
struct outcome inherit(const struct setup *setup, const struct node *node,
		       const struct outcome *alone);

/* The rails that a node finds to be out, while nothing has kept the job's other nodes off them. */
struct findings unagreed_faults(struct step_roles roles);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that finds the node's choice: alone, with the step's other nodes, or from the job. */
#pragma once

#include "agent/outcome.h"
#include "agent/session.h"

struct outcome choose(const struct setup *setup, const struct node *node, struct session *session);

/* What there is to say if a script runs ranks without the job's agreement, on NCCL's own choice. */
struct findings choose_nothing(const struct setup *setup, const struct node *node);

// SPDX-License-Identifier: GPL-2.0-or-later
/* A step that takes its choice from the agreement of the whole job. */
#pragma once

#include "agent/outcome.h"
#include "agent/setup.h"
#include "nccl/node.h"

/* It does no I/O. */
struct outcome inherit(const struct setup *setup, const struct node *node);

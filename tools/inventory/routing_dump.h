// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies all routing rules and tables. That is too slow for a launch, so only "snccl show" does. */
#pragma once

#include "model/routing.h"

/* It gives up after a few seconds. A thread may be left then, as after probe_node(). */
struct routing routing_dump(void);

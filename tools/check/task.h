// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of "snccl check" that srun starts on each node. */
#pragma once

#include "tools/check/protocol.h"

/* Says hello, then obeys orders until they end. SIGALRM ends a task that hangs or is forgotten. */
bool task_serve(FILE *orders, FILE *answers, const char **error);

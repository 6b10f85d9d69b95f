// SPDX-License-Identifier: GPL-2.0-or-later
/* NCCL uses the key at index 0 of each InfiniBand port's table, which need not carry traffic. */
#pragma once

#include "decide/rails/stages.h"

/* A key that all rails share as full members, if the one at index 0 is not. Else 0. */
int choose_partition(const struct survey *survey);

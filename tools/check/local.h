// SPDX-License-Identifier: GPL-2.0-or-later
/* "snccl check --local": one node's health, with no job and no traffic. */
#pragma once

#include "model/policy.h"
#include "tools/check/checkup.h"

/* Decides this node's rails and their class under the policy, and runs the host checks on them. */
void local_check(const char *name, const struct policy *policy, struct checkup *checkup);

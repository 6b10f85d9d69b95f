// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether a batch script needs the job's agreement. That takes a step number, so it is made only
 * for a script that shows the need. Where this misses one, the job runs as it would without snccl.
 */
#pragma once

#include "model/setting.h"

/* In rising order. */
enum need {
	NEED_NONE,
	NEED_SOME_NODES, /* it starts steps on one node, or reads a value that must be agreed */
	NEED_ALL_NODES,	 /* it names a launcher, or starts such steps in a loop */
};

/* The settings are the policy's. */
enum need need_of(const char *script, struct settings settings);

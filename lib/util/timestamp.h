// SPDX-License-Identifier: GPL-2.0-or-later
/* The time of day, for messages. */
#pragma once

#include <stdint.h>

/* In local time, and as Slurm writes it, so that it can be found in the job's other logs. */
const char *timestamp_text(int64_t seconds_since_1970);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of srun --nccl-report. */
#pragma once

#include "model/traffic.h"

/* A screenful of printable lines, however many nodes there are. */
struct strings report_lines(struct traffic_reports reports);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Findings for a program instead of a person. A step of "snccl check" prints them as lines where
 * any other step prints messages, so they arrive even if the step is refused.
 */
#pragma once

#include "model/finding.h"

/* One line for each finding. */
struct strings finding_lines(struct findings findings);

/* Adds what the line holds, whatever srun has put before it. False for any other line. */
bool finding_lines_read(const char *line, struct findings *findings);

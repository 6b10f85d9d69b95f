// SPDX-License-Identifier: GPL-2.0-or-later
/* The job-wide agreement of "snccl env", as the value of one environment variable. */
#pragma once

#include "model/choice.h"

/* The kernel refuses to run a program with a variable of 128 KiB. */
#define SHARED_MAX_SIZE 120000

struct share {
	const char *node;
	const char *run; /* "JOB.RESTART": a requeued or newly submitted job inherits nothing */
	struct choice choice;
};

/* Nodes with the same choice are folded. NULL if it is too large all the same. */
const char *shared_encode(const struct share *shares, size_t count);

/* False if the text is damaged, from another release, or not for this node in this run. */
bool shared_decode(const char *text, const char *node, const char *run, struct choice *choice);

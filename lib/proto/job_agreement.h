// SPDX-License-Identifier: GPL-2.0-or-later
/* The agreement of a whole job, as the value of one environment variable. */
#pragma once

#include "model/choice.h"
#include "proto/codec.h"

/* The kernel refuses to run a program with a variable of 128 KiB. */
#define JOB_AGREEMENT_MAX_SIZE 120000

/* Folds groups of one node each that are alike. NULL if it is too large all the same. */
const char *job_agreement_encode(struct job_agreement agreement);

/* False if the text is damaged, or from another release. */
bool job_agreement_decode(const char *text, struct job_agreement *agreement);

void code_contribution(struct codec *codec, struct contribution *contribution);

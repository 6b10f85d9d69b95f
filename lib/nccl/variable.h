// SPDX-License-Identifier: GPL-2.0-or-later
/* The one table of the variables that NCCL and its relatives read. */
#pragma once

#include "util/text.h"

enum advice_level {
	ADVICE_NOTE,	/* needless, or a matter of taste */
	ADVICE_WARNING, /* valid, but probably not what was meant, or costly */
	ADVICE_ERROR,	/* misspelt, out of range, or read as something else */
};

/* "note", "warning" or "error". */
const char *advice_level_name(enum advice_level level);

struct advice {
	enum advice_level level;
	const char *code;      /* stable: "misspelt-name" */
	const char *problem;   /* goes on from NAME=VALUE: "is DSCP 6, not 26" */
	const char *corrected; /* "NCCL_IB_TC=104", or NULL if the line should just go */
	const char *remedy;    /* in words: "for DSCP 26, set NCCL_IB_TC=104" */
	bool suspect; /* a note that is too unsure for every launch, but not for a review */
};

/* Judges a variable without knowing the hardware. False if there is nothing to say. */
bool variable_advise(const char *name, const char *value, struct advice *advice);

/* The same, but only for what does harm on any hardware, and so is worth telling at a launch. */
bool variable_harmful(const char *name, const char *value, struct advice *advice);

/* The same for a variable whose value is not known yet. It leaves "corrected" NULL. */
bool variable_advise_name(const char *name, struct advice *advice);

/* The name that a misspelt or renamed one stands for, or NULL. */
const char *variable_intended(const char *name);

/* Whether it is in the table. Plugins and frameworks read more, so false is only a hint. */
bool variable_known(const char *name);

/* Whether a value that differs between nodes breaks or hangs a job. */
bool variable_must_match(const char *name);

/* Whether snccl works out its value on each node, so that no script has to. */
bool variable_detected(const char *name);

/* The name of the shipped add-on profile that sets it, or NULL. */
const char *variable_add_on(const char *name);

/* A stable code and its meaning, for the manual. */
struct code {
	const char *name;
	const char *meaning;
};

/* Every code that advice can have, ending in one without a name. */
extern const struct code advice_codes[];

// SPDX-License-Identifier: GPL-2.0-or-later
/* The one table of the variables that NCCL and its relatives read. */
#pragma once

#include "model/finding.h"

/*
 * What there is to say about one variable, from which each caller words its own finding.
 *
 *	SEVERITY_NOTE      It is needless, or a matter of taste.
 *	SEVERITY_UNKNOWN   It is often a mistake, but right on some hardware or for some jobs.
 *	SEVERITY_WARNING   It is valid, but costly or not what was meant.
 *	SEVERITY_ERROR     It is misspelt, out of range, or read as something else.
 */
struct advice {
	enum severity severity;
	enum finding_code code;
	const char *problem;	  /* goes on from NAME=VALUE: "is DSCP 6, not 26" */
	const char *better_value; /* NULL if the value is right, or there is no telling */
	const char *remedy;	  /* "for DSCP 26, set NCCL_IB_TC=104" */
	const char *better_name;  /* likewise */
};

/* Judges it without the hardware, and with a NULL value only by name. False if all is well. */
bool variable_advise(const char *name, const char *value, struct advice *advice);

/* The same, but only for what does harm on any hardware, and so is worth telling at a launch. */
bool variable_harmful(const char *name, const char *value, struct advice *advice);

/*
 * Changes advice that assumes NCCL's own transports, for a job whose data a net plugin carries.
 * See nccl_text_names_plugin().
 */
void advice_beside_plugin(const char *name, struct advice *advice);

/* The name that a misspelt or renamed one stands for, or NULL. */
const char *variable_intended(const char *name);

/* Whether it is in the table. Plugins and frameworks read more, so false is only a hint. */
bool variable_known(const char *name);

/* Whether a value that differs between nodes breaks or hangs a job. */
bool variable_must_match(const char *name);

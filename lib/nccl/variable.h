// SPDX-License-Identifier: GPL-2.0-or-later
/* The one table of the variables that NCCL and its relatives read, and the advice on them. */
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

/* How a value is read. From VALUE_NAME on, it may have several words. */
enum value_kind {
	VALUE_TEXT,	  /* anything goes */
	VALUE_NUMBER,	  /* as strtoll() reads it with base 0 */
	VALUE_SWITCH,	  /* a number, 0 or 1 */
	VALUE_CLASS,	  /* a number, the whole ToS byte */
	VALUE_WORD,	  /* one of the words */
	VALUE_DISTANCE,	  /* one of the words, or a number from before they had names */
	VALUE_PREFIX,	  /* one address with a prefix length */
	VALUE_RETIRED,	  /* no current release reads it */
	VALUE_NAME,	  /* anything but quotes and stray spaces */
	VALUE_WORDS,	  /* [^]word,... */
	VALUE_TUNING,	  /* [collective:][^]word,...;... */
	VALUE_HCAS,	  /* see filter.h */
	VALUE_INTERFACES, /* likewise */
	VALUE_BARE_NAMES, /* name,... with no = or ^ */
};

enum variable_trait {
	MUST_MATCH = 1 << 0,
	DETECTED = 1 << 1,  /* snccl works out its value on each node, so that no script has to */
	ANY_CASE = 1 << 2,  /* of its words */
	AUTOMATIC = 1 << 3, /* -1 and -2, NCCL's marks for "unset", are valid too */
};

struct known_variable {
	const char *name;
	const char *meaning;
	unsigned int traits;
	enum value_kind kind;
	long lowest, highest;
	const char *words;     /* separated by spaces */
	const char *successor; /* of a retired one; may be NULL */
	const char *add_on;    /* the shipped profile that sets it; may be NULL */
};

/* A row without a name is a heading of the manual, with its title as the meaning. */
extern const struct known_variables {
	VEC(const struct known_variable);
} known_variables;

/* These names are real, but their values are not judged. */
extern const struct strings variable_other_names;

/* NULL if it is not in the table. */
const struct known_variable *variable_find(const char *name);

/* Whether the value is read as something other than it says. */
bool variable_misread(const struct known_variable *variable, const char *value,
		      struct advice *advice);

/* Whether a well-formed value is a known trap. */
bool variable_trap(const struct known_variable *variable, const char *value, struct advice *advice);

/*
 * For both: "return conclude(advice, SEVERITY_ERROR, FINDING_BAD_LIST, problem, better_value);".
 * With no remedy, it is to set the better value, or else to remove the variable.
 */
#define conclude(out, severity_, code_, ...)                 \
	(*(out) = (struct advice){ .severity = (severity_),  \
				   .code = (code_),          \
				   .problem = __VA_ARGS__ }, \
	 true)

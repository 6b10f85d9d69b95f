// SPDX-License-Identifier: GPL-2.0-or-later
/* The table behind variable.h, for the code that judges values and for the manual. */
#pragma once

#include "nccl/variable.h"

/* How a value is read. */
enum value_kind {
	VALUE_TEXT,	  /* anything goes */
	VALUE_NAME,	  /* anything but quotes and stray spaces */
	VALUE_NUMBER,	  /* as strtoll() reads it with base 0 */
	VALUE_SWITCH,	  /* a number, 0 or 1 */
	VALUE_CLASS,	  /* a number, the whole ToS byte */
	VALUE_WORD,	  /* one of the words */
	VALUE_DISTANCE,	  /* one of the words, or a number from before they had names */
	VALUE_WORDS,	  /* [^]word,... */
	VALUE_TUNING,	  /* [collective:][^]word,...;... */
	VALUE_HCAS,	  /* see filter.h */
	VALUE_INTERFACES, /* likewise */
	VALUE_BARE_NAMES, /* name,... with no = or ^ */
	VALUE_PREFIX,	  /* one address with a prefix length */
	VALUE_RETIRED,	  /* no current release reads it */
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

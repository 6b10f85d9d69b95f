// SPDX-License-Identifier: GPL-2.0-or-later
/* Who wins a variable. This is the only place that decides it. */
#pragma once

#include "model/setting.h"

struct variable {
	const char *name;
	const struct setting *winner; /* NULL if every claim was dropped, or only prepends */
	const char *value;	      /* the winner's, with its facts filled in */
	struct settings beaten;	      /* strongest first, likewise filled in */
	struct settings ignored;      /* the user's, dropped by ignore-user */
	struct settings prepends;     /* strongest first */
};

/* By name. */
struct variables {
	VEC(struct variable);
};

/* A claim whose fact has no value is left out. ${tc} comes from the winner of NCCL_IB_TC. */
struct variables variables_settle(struct settings claims, struct strings ignore_user,
				  struct facts facts);

/* NULL if nothing claims it. */
const struct variable *variable_named(struct variables variables, const char *name);

/* As NCCL reads it: NULL if it is unset or empty. */
const char *variable_value(struct variables variables, const char *name);

/* As NCCL reads a number: text that is none counts as 0. */
int variable_number(struct variables variables, const char *name, int unset);

bool variable_is_detected(struct variables variables, const char *name);

/* The folders to prepend, as "a:b". Empty if there are none. */
const char *variable_folders(const struct variable *variable);

/* The value with those folders before it. May be empty. */
const char *variable_whole(const struct variable *variable);

/* In /etc/nccl.conf, these two lists narrow what detection chooses from, and then yield to it. */
bool setting_narrows(const struct setting *setting);

/* Gives a variable another value than its winner's, or none. The array is replaced, not changed. */
void variables_override(struct variables *variables, const char *name, const char *value,
			const char *reason);

/* Whether the tasks get it from snccl, and not from the user's environment or NCCL's own files. */
bool variable_is_exported(const struct variable *variable);

/* Sets each variable once more under each prefix, unless that name is claimed and it is no pin. */
void variables_add_prefixed(struct variables *variables, struct strings prefixes);

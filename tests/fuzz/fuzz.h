// SPDX-License-Identifier: GPL-2.0-or-later
/* One libFuzzer program holds all targets. A target parses its input, and then uses the result. */
#pragma once

#include "decide/variables/variables.h"
#include "tools/inventory/inventory.h"

struct target {
	const char *name;
	void (*run)(const char *text, size_t size); /* with a NUL after the bytes */
	void (*sow)(void);			    /* calls seed() */
};

extern const struct target site_targets[], step_targets[], tool_targets[], check_targets[],
	fleet_targets[], why_targets[];

/* What must hold, whatever the input. */
#define MUST(condition) ((condition) ? (void)0 : broken(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void broken(const char *condition, const char *file, int line);

/* It could go to a terminal or a log as it is. */
bool is_printable(const char *text);
void fold_findings(struct findings findings);

/* Discards what is written to it. */
extern FILE *nowhere;

/* The path of a file in memory that holds these bytes, until the next call. */
const char *as_file(const char *bytes, size_t size);

void seed_bytes(const char *bytes, size_t size);
void seed(const char *text);

/* Each file of the source tree that matches the shell pattern. */
void seed_files(const char *pattern);

#define PROFILES TOP_SOURCE_FOLDER "/conf/profiles"

/* The clusters of conf/examples. They are read once, and outlive each input. */
struct examples {
	VEC(struct inventories);
};

extern struct examples examples;

/* A policy that uses most facts, and lasts as long. */
extern struct policy usual_policy;

struct node *nodes_of(struct inventories inventories, const struct policy *policy,
		      struct settings user_settings);

/* Decides for the nodes, and writes the plan in every format. */
void plan_fully(const struct node *nodes, size_t count);

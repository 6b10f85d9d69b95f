// SPDX-License-Identifier: GPL-2.0-or-later
/* What a check's findings come to, and how that is printed. */
#pragma once

#include "tools/check/result.h"
#include "util/json_value.h"

/* Findings that differ only in their node. */
struct finding_group {
	const struct finding *first;
	struct strings nodes;
	bool blames; /* leaving these nodes out avoids it */
};

struct check_summary {
	VEC(struct finding_group) groups; /* the gravest first */
	size_t problems;
	size_t warnings;
	bool complete; /* no node, port or network that a job would use was left out */
	struct strings excluded;
};

struct check_summary check_summarize(const struct check_result *result);

/* The fact with its effect, and its own remedy or else that of its code, which may be NULL. */
const char *group_fact(const struct finding_group *group);
const char *group_remedy(const struct finding_group *group);

/* Those of one severity, each after the word, and at most a few of each code. */
void check_print_groups(const struct check_summary *summary, enum severity severity,
			const char *word, FILE *out);
json_t *check_remarks_json(const struct check_result *result);

/* For people. It fits one screen however many nodes there are. */
void check_print(const struct check_result *result, FILE *out);

/* With nothing folded away. The caller takes it over. */
json_t *check_json(const struct check_result *result);

/* "ok", "slow", "dead", "mtu", "stalls", "unusable" or "untested". */
const char *grid_status(const struct check_result *result, size_t node, size_t layer);

/* Folded to at most about 20 lines, with the nodes that are not well in rows of their own. */
void grid_print(const struct check_result *result, FILE *out);

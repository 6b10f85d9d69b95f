// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The one table of codes, which every diagnostic of snccl carries. A row is
 *
 *	CODE(ENUMERATOR, "name", excludable, "meaning", "remedy")
 *
 * Names are released: sites list them under "fail" and "quiet", and scripts read them in JSON. A
 * tool that finds the same fault as a launch uses the launch's row.
 */
#pragma once

#include "util/text.h"

/* clang-format off */
enum finding_code {
#define CODE(enumerator, ...) FINDING_##enumerator,
#include "model/codes/all.def"
#undef CODE
	FINDING_COUNT,
};
/* clang-format on */

/* Who raises a code, and so where the manual lists it. */
enum finding_source {
	SOURCE_STEP,
	SOURCE_CHECK,
	SOURCE_LINT,
	SOURCE_LOGS,
};

struct finding_kind {
	enum finding_source source;
	const char *name; /* "rail-dropped" */
	bool excludable;  /* leaving the named nodes out avoids it */
	const char *meaning;
	const char *remedy; /* for findings that bring none of their own; may be NULL */
};

extern const struct finding_kind finding_kinds[FINDING_COUNT];

/* FINDING_COUNT if there is none of that name. */
enum finding_code finding_by_name(const char *name);

/* Zeroed, it is empty. */
struct finding_set {
	bool has[FINDING_COUNT];
};

/* Names that this release does not know are left out. */
struct finding_set finding_set_of(struct strings names);
struct strings finding_set_names(const struct finding_set *set);

/* Each changes the first set: to the union, and to the intersection. */
void finding_set_add(struct finding_set *set, const struct finding_set *more);
void finding_set_keep(struct finding_set *set, const struct finding_set *only);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What snccl has to tell someone: the one type of diagnostic, for launches and for every tool.
 * Rules collect findings and never change them afterwards. Only the caller prints them.
 */
#pragma once

#include "util/text.h"

/*
 * The one table of codes, which every diagnostic of snccl carries. A row is
 *
 *	CODE(ENUMERATOR, "name", excludable, "meaning", "remedy")
 *
 * Names are released: sites list them under "fail" and "quiet", and scripts read them in JSON. A
 * tool that finds the same fault as a launch uses the launch's row.
 */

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

/* In rising order. A finding that names none is a warning. */
enum severity {
	SEVERITY_OK = -3, /* a check that passed */
	SEVERITY_NOTE,
	SEVERITY_UNKNOWN, /* it could not be checked, which is never the same as fine */
	SEVERITY_WARNING,
	SEVERITY_ERROR, /* in a launch, no task may start */
};

/* A line of a file that a tool has read. */
struct file_line {
	const char *file; /* NULL if there is no such line */
	size_t number;	  /* 0 for the whole file */
	const char *text; /* the line as it stands in a log, or as it should stand in a script */
};

struct finding {
	enum finding_code code;
	const char *node;   /* NULL if it is about the whole step */
	const char *fact;   /* "mlx5_5 is down" */
	const char *effect; /* "using 7 of 8 rails on every node"; may be NULL */
	const char *remedy; /* may be NULL */
	enum severity severity;
	struct strings devices; /* the ports, interfaces or GPUs at fault; in a log, the hosts */
	struct file_line line;
	bool by_settings; /* the node is well, and the step's own list or profile does not suit it
			   */
};

struct findings {
	VEC(struct finding);
};

/* Adds one: FIND(findings, code, node, fact[, effect[, remedy]]). */
#define FIND(findings, ...) PUSH(*(findings), (struct finding){ .code = __VA_ARGS__ })

static inline enum severity error_if(bool fatal)
{
	return fatal ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static inline const char *finding_level(const struct finding *finding)
{
	return finding->severity == SEVERITY_ERROR   ? "error" :
	       finding->severity == SEVERITY_WARNING ? "warning" :
						       "note";
}

void findings_append(struct findings *to, struct findings more);
struct finding_set findings_codes(struct findings findings);

/* Whether any of them is an error. */
bool findings_fatal(struct findings findings);

/*
 * The findings as a site wants them: those under "fail" as errors, and without those under "quiet".
 * An error is never left out. Either set may be NULL.
 */
struct findings findings_judged(struct findings findings, const struct finding_set *fail,
				const struct finding_set *quiet);

/* Findings that differ only in node and fact, as one message. */
struct message {
	enum finding_code code;
	enum severity severity;
	struct strings nodes;
	const char *text;    /* printable: "snccl: warning: NODES: FACT; EFFECT; REMEDY [CODE]" */
	const char *problem; /* of that, all from NODES to EFFECT */
	const char *remedy;
};

struct messages {
	VEC(struct message);
};

/* A few readable lines, however many nodes are affected. */
struct messages findings_fold(struct findings findings);

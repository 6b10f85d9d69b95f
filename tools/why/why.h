// SPDX-License-Identifier: GPL-2.0-or-later
/* "snccl why": lines of the record or of syslog become steps, and the steps a verdict. */
#pragma once

#include "output/step_json.h"
#include "util/index.h"
#include "util/lines.h"

/* What one line says of a step, or all of them together. */
struct step {
	const char *id; /* as in step_options */
	const char *job;
	const char *name; /* "0" or "batch" */
	int restarts;
	int64_t time;  /* of its last line, in seconds since 1970 */
	int64_t since; /* of its first */
	size_t order;  /* in which that was read */

	bool launched;
	bool for_script;
	bool refused;
	size_t nodes;
	const char *transport; /* NULL if nothing was agreed */
	int rails_used;
	int rails_present;
	struct messages launch;

	int64_t began; /* in milliseconds; 0 if nothing is known of its run */
	bool recorded; /* that is from the record, where a line outdates the one before */
	bool ended;
	bool failed;
	struct messages later;
	struct rank_groups ranks;
	struct rank_groups judged; /* with those of the steps that ran beside it */
	struct port_tallies ports;
};

struct steps {
	VEC(struct step);
};

/* Fill in the first part, and give it lines. */
struct reading {
	const char *job;	/* "12" or "12_3" */
	const char *step;	/* NULL for all */
	int64_t now;		/* in milliseconds since 1970 */
	struct strings folders; /* of the record */
	const char *cluster;	/* NULL unless the lines are to come from there */

	struct steps lines;
	struct index seen;
	size_t skipped;	       /* as torn or foreign */
	size_t newer;	       /* those of them that a later release wrote */
	const char *elsewhere; /* another cluster that has such a job, or NULL */
};

/* read.c. False unless it is JOB[.STEP] as Slurm writes it. */
bool reading_open(struct reading *reading, const char *wanted);
line_taker reading_take;
void reading_from_record(struct reading *reading);

/* The job that was last written of, or NULL. */
const char *record_latest_job(const struct reading *reading);

struct cause {
	struct message message;
	const struct step *step; /* NULL for what RAS has said */
};

struct verdict {
	const char *id;
	bool running;		  /* so Slurm says */
	struct steps steps;	  /* of its last run */
	const struct step *focus; /* the one that tells the most; NULL if there are none */
	VEC(struct cause) causes; /* the likeliest first */
	int restarts;
	const struct cause *before; /* that of a run before it was requeued; may be NULL */
	const char *remark;	    /* on asking RAS; may be NULL */
	size_t skipped;
	bool from_log;
};

/* verdict.c */
struct verdict verdict_of(struct reading *reading, bool running);
void verdict_add(struct verdict *verdict, struct findings findings);

/* Whether a cause is one that makes a job fail or hang, and not only crawl. */
bool verdict_explains(const struct verdict *verdict);

/* Whether the job may still be running, for all that the lines say. */
bool verdict_is_open(const struct verdict *verdict);

/* print.c */
void verdict_print(const struct verdict *verdict, FILE *out);
void verdict_print_json(const struct verdict *verdict, FILE *out);

/*
 * NCCL's RAS service can say which rank is behind. "snccl why --ras" starts a task on each node,
 * which says where the ranks are, and one of those tasks asks. They print the mark and KEY=VALUE.
 */
#define RAS_MARK "snccl-ras "
#define RAS_PATIENCE_MS 11000

struct ras_answer {
	const char *words;	 /* of each culprit, or else of the job */
	struct strings culprits; /* "ADDRESS/PID/RANK", with the rank in its largest communicator */
	uint64_t launched;	 /* the sum of all counts */
	bool by_counts;		 /* so it holds only if they stay as they are */
};

/* ras.c. The job is Slurm's number. Returns a remark on how it went. */
const char *ras_ask(const char *job, const struct verdict *verdict, struct findings *findings);

/* ras_node.c: the task. It asks if it is on that node, or without a name if it is the first. */
void ras_serve(const char *asker);

/* ras_report.c. It changes the text. */
struct ras_answer ras_judge(char *report);

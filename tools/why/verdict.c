// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts a job's lines together, and its causes in order. */
#include "tools/why/why.h"
#include "util/hostlist.h"
#include "watch/rank_groups.h"

static int by_job_and_time(const void *left, const void *right)
{
	const struct step *a = left;
	const struct step *b = right;

	return strverscmp(a->id, b->id) ?: ORDER(a->time, b->time) ?: ORDER(a->order, b->order);
}

static int by_name(const void *left, const void *right)
{
	return strverscmp(((const struct step *)left)->name, ((const struct step *)right)->name);
}

static void merge(struct step *step, const struct step *line)
{
	struct step before = *step;

	if (line->launched) {
		*step = *line;
		line = &before;
	}
	step->time = MAX(step->time, line->time);
	step->since = MIN(step->since, line->since);
	if (line->recorded && line->began) {
		step->later = line->later;
		step->ranks = line->ranks;
		step->ports = line->ports;
	} else {
		EACH(message, line->later)
			PUSH(step->later, *message);
		EACH(group, line->ranks)
			if (step->ranks.n < 8 * MOST_RANK_GROUPS)
				PUSH(step->ranks, *group);
	}
	step->began = MAX(step->began, line->began);
	step->ended |= line->ended;
	step->failed |= line->failed;
}

/* Then it is of another run, or of a later job with the same number. */
static bool starts_again(const struct step *step, const struct step *line)
{
	return (line->launched && step->launched) ||
	       (step->ended && line->began / 1000 > step->time);
}

static struct steps next_run(struct steps *lines)
{
	struct steps steps = { 0 };
	struct index names = { 0 };

	for (; lines->n; lines->at++, lines->n--) {
		const struct step *line = lines->at;
		size_t number = index_of_text(&names, fmt("%s.%s", line->job, line->name));

		if ((steps.n && !text_equal(line->id, steps.at->id)) ||
		    (number < steps.n && starts_again(&steps.at[number], line)))
			break;
		if (number == steps.n)
			PUSH(steps, *line);
		else
			merge(&steps.at[number], line);
	}
	SORT(steps, by_name);
	return steps;
}

static bool is_script(const struct step *step)
{
	return text_equal(step->name, "batch");
}

static bool is_open(const struct step *step)
{
	return step->began && !step->ended;
}

static bool is_of_ranks(enum finding_code code)
{
	return code >= FINDING_GPU_LOST && code <= FINDING_RANK_BEHIND;
}

static void add_causes(struct verdict *verdict, const struct step *step, struct messages messages)
{
	EACH(message, messages)
		PUSH(verdict->causes, (struct cause){ *message, step });
}

/* The record has the verdict of a step that has ended. syslog and a running step have none. */
static void judge_ranks(struct verdict *verdict, struct step *step, struct steps together,
			int64_t now)
{
	struct finding_set codes = { 0 };
	struct rank_groups groups = { 0 };
	bool named = false;
	bool open = false;

	EACH(each, together) {
		open |= is_open(each);
		EACH(message, each->later) {
			codes.has[message->code] = true;
			named |= is_of_ranks(message->code);
		}
		/* A script's ranks may be those of a program that it ran before. */
		EACH(group, each->ranks)
			if (!is_script(each) || !group->last || group->last >= step->began)
				PUSH(groups, *group);
	}
	SORT(groups, groups_by_first_end);
	step->judged = groups;
	/* Where a record breaks off, nothing is known of the time after its last line. */
	now = verdict->running ? now : (step->time + 1) * 1000;
	if (open || (!named && (step->failed || is_script(step) || together.n > 1)))
		add_causes(verdict, step, findings_fold(culprit_find(groups, now, codes)));
}

/* Steps that ran side by side, each with a part of the ranks, are judged as one. */
static void judge_steps(struct verdict *verdict, int64_t now)
{
	struct step *last = NULL;
	struct steps together = { 0 };

	EACH(step, verdict->steps)
		if (!is_script(step) && groups_are_part(step->ranks) &&
		    (!last || step->began > last->began))
			last = step;
	EACH(step, verdict->steps) {
		bool joins = last && (is_script(step) || groups_are_part(step->ranks)) &&
			     (is_open(step) || (step->time + 1) * 1000 > last->began);

		if (joins)
			PUSH(together, *step);
		else
			judge_ranks(verdict, step, (struct steps){ { step, 1 } }, now);
		add_causes(verdict, step, step->launch);
		add_causes(verdict, step, step->later);
	}
	if (last)
		judge_ranks(verdict, last, together, now);
	EACH(step, verdict->steps)
		if (last && !step->judged.n && step->ranks.n)
			step->judged = last->judged;
}

static bool is_unwell(const struct step *step)
{
	return step->failed || step->refused || is_open(step);
}

/* Lower is graver. A lost link or node ends ranks, and the rest can only slow them. */
static int gravity(const struct cause *cause)
{
	enum finding_code code = cause->message.code;

	if (cause->message.severity == SEVERITY_ERROR || cuts_ranks_off(code))
		return 0;
	return is_of_ranks(code) ? 1 : finding_kinds[code].excludable ? 2 : 3;
}

static int by_likelihood(const void *left, const void *right)
{
	const struct cause *a = left;
	const struct cause *b = right;
	bool a_ends = is_of_ranks(a->message.code) || is_unwell(a->step);
	bool b_ends = is_of_ranks(b->message.code) || is_unwell(b->step);

	return ORDER(b_ends, a_ends)		     ?:
		       ORDER(gravity(a), gravity(b)) ?:
		       strverscmp(b->step ? b->step->name : "", a->step ? a->step->name : "") ?:
		       ORDER(a->message.code, b->message.code) ?:
		       strverscmp(a->message.problem, b->message.problem);
}

void verdict_add(struct verdict *verdict, struct findings findings)
{
	add_causes(verdict, NULL, findings_fold(findings));
	SORT(verdict->causes, by_likelihood);
}

bool verdict_explains(const struct verdict *verdict)
{
	return verdict->causes.n && gravity(verdict->causes.at) <= 1;
}

/* The last that went wrong, and one with tasks before a script. */
static const struct step *focus_of(struct steps steps)
{
	const struct step *focus = NULL;
	int best = 0;

	EACH(step, steps) {
		bool idle = is_script(step) && step->ranks.n < 2;
		int score = step->for_script && !step->began && !step->refused ?
				    0 :
				    1 + 2 * is_unwell(step) + !idle;

		if (score >= best)
			focus = step;
		best = MAX(best, score);
	}
	return focus;
}

static struct verdict judge_run(const struct reading *reading, struct steps steps, bool running)
{
	struct verdict verdict = { steps.at->id, running, steps, .skipped = reading->skipped };
	struct index told = { 0 };

	/* Slurm does not tell a script's agent how often the job was requeued. */
	EACH(step, steps)
		verdict.restarts = MAX(verdict.restarts, step->restarts);
	judge_steps(&verdict, reading->now);
	if (reading->step) {
		KEEP(cause, verdict.causes, text_equal(cause->step->name, reading->step));
		verdict.steps = (struct steps){ 0 };
		EACH(step, steps)
			if (text_equal(step->name, reading->step))
				PUSH(verdict.steps, *step);
	}
	SORT(verdict.causes, by_likelihood);

	size_t count = 0;
	KEEP(cause, verdict.causes,
	     index_of_text(&told, fmt("%d %s", cause->message.code,
				      hostlist_brief(cause->message.nodes))) == count &&
		     ++count);
	verdict.focus = verdict.causes.n ? verdict.causes.at->step : focus_of(verdict.steps);
	return verdict;
}

/* Of an array's tasks, the first with a cause, or else the first that failed, stands for all. */
struct verdict verdict_of(struct reading *reading, bool running)
{
	struct verdict best = { reading->job, running, .skipped = reading->skipped };
	struct steps lines = reading->lines;
	struct verdict run = { 0 };

	SORT(lines, by_job_and_time);
	while (lines.n && !best.causes.n) {
		struct verdict before = run;

		run = judge_run(reading, next_run(&lines), running);
		if (text_equal(before.id, run.id) && before.restarts < run.restarts)
			run.before = before.causes.n ? before.causes.at : before.before;
		/* Only a job's last run counts. */
		if (!run.focus || (lines.n && text_equal(lines.at->id, run.id)))
			continue;
		if (run.causes.n || !best.focus || !is_unwell(best.focus))
			best = run;
	}
	best.from_log = !reading->folders.n;
	return best;
}

bool verdict_is_open(const struct verdict *verdict)
{
	bool some_ended = false;

	EACH(step, verdict->steps) {
		if (is_open(step))
			return true;
		some_ended |= step->ended;
	}
	return !some_ended;
}

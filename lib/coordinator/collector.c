// SPDX-License-Identifier: GPL-2.0-or-later
#include "coordinator/collector.h"

#include <sys/param.h>

#include "coordinator/server.h"
#include "log/step_log.h"
#include "proto/hello.h"
#include "report/report.h"
#include "util/clock.h"
#include "util/hostlist.h"
#include "util/index.h"

/* Of srun's patience, this much is kept for printing. */
#define PRINTING_MS 1000

enum progress {
	PROGRESS_AWAITED,
	PROGRESS_MEASURING,
	PROGRESS_REPORTED,
	PROGRESS_LOST,
	PROGRESS_OTHER_VERSION,
	PROGRESS_NOT_ON,
	PROGRESS_NO_TASKS,
};

struct reporter {
	const char *node;
	enum progress progress;
	struct guest *guest;
};

struct collector {
	struct door door;
	const char *nodelist;
	VEC(struct reporter) reporters;
	struct index by_name;
	size_t counts[PROGRESS_NO_TASKS + 1];
	int64_t shut_at;
	struct sheets sheets;
};

static void advance(struct collector *collector, struct reporter *reporter, enum progress progress)
{
	collector->counts[reporter->progress]--;
	collector->counts[progress]++;
	reporter->progress = progress;
	if (progress != PROGRESS_MEASURING)
		door_drop(&collector->door, reporter->guest);
}

/* It learns the step's nodes from the first greeting. */
static struct reporter *reporter_for(struct collector *collector, const struct hello *hello)
{
	struct strings names = { 0 };
	const char *error;

	if (!collector->nodelist && hostlist_expand(hello->nodelist, &names, &error) &&
	    strings_have(names, hello->node)) {
		collector->nodelist = hello->nodelist;
		EACH(name, names)
			if (index_of_text(&collector->by_name, *name) == collector->reporters.n)
				PUSH(collector->reporters, (struct reporter){ .node = *name });
		collector->counts[PROGRESS_AWAITED] = collector->reporters.n;
	}
	if (!text_equal(hello->nodelist, collector->nodelist))
		return NULL;

	size_t number = index_of_text(&collector->by_name, hello->node);
	return number < collector->reporters.n ? &collector->reporters.at[number] : NULL;
}

static enum progress progress_of(const struct hello *hello)
{
	if (hello->version != PROTOCOL_VERSION)
		return PROGRESS_OTHER_VERSION;
	if (hello->stance == STANCE_APART)
		return PROGRESS_NO_TASKS;
	return hello->stance == STANCE_ON ? PROGRESS_MEASURING : PROGRESS_NOT_ON;
}

static void greet(struct collector *collector, struct guest *guest, char *line)
{
	struct hello hello;
	struct reporter *reporter =
		hello_decode(line, &hello) ? reporter_for(collector, &hello) : NULL;

	if (!reporter || reporter->progress != PROGRESS_AWAITED) {
		door_drop(&collector->door, guest);
		return;
	}
	guest->seat = reporter;
	reporter->guest = guest;
	collector->shut_at = MIN(collector->shut_at, clock_ms() + hello.patience_ms);
	door_send(&collector->door, guest, welcome_encode(collector->door.token));
	advance(collector, reporter, progress_of(&hello));
	if (collector->door.step_over && reporter->progress == PROGRESS_MEASURING)
		door_send(&collector->door, guest, REPORT_HURRY);
}

static void heard(void *owner, struct guest *guest, char *line)
{
	struct collector *collector = owner;
	struct reporter *reporter = guest->seat;
	struct sheet sheet;

	if (!reporter) {
		greet(collector, guest, line);
	} else if (sheet_decode(line, reporter->node, &sheet)) {
		PUSH(collector->sheets, sheet);
		advance(collector, reporter, PROGRESS_REPORTED);
	} else {
		advance(collector, reporter, PROGRESS_LOST);
	}
}

static void left(void *owner, struct guest *guest)
{
	if (guest->seat)
		advance(owner, guest->seat, PROGRESS_LOST);
}

/* The port is free again once every node is in, and the connections last until the step ends. */
static void serve(struct collector *collector, int64_t deadline)
{
	door_serve(&collector->door, MIN(deadline, collector->shut_at));
	if (!collector->nodelist ||
	    (collector->counts[PROGRESS_AWAITED] && clock_left(collector->shut_at)))
		return;
	door_shut(&collector->door);
	collector->shut_at = NEVER;
}

/* An agent greets before its step can end, so only those that have are waited for. */
static void gather_the_rest(struct collector *collector)
{
	int64_t deadline = clock_ms() + REPORT_SRUN_WAITS_MS - PRINTING_MS;

	EACH(reporter, collector->reporters)
		if (reporter->progress == PROGRESS_MEASURING)
			door_send(&collector->door, reporter->guest, REPORT_HURRY);
	while (clock_left(deadline) && door_serve(&collector->door, 0))
		continue;
	while (clock_left(deadline) && collector->counts[PROGRESS_MEASURING])
		serve(collector, deadline);
}

static struct findings absences(const struct collector *collector)
{
	static const char *const facts[PROGRESS_NO_TASKS + 1] = {
		[PROGRESS_AWAITED] = "no agent reached srun",
		[PROGRESS_MEASURING] = "the counters did not come in time",
		[PROGRESS_LOST] = "the agent died, or its connection broke",
		[PROGRESS_OTHER_VERSION] = "snccl is of another release there",
		[PROGRESS_NOT_ON] = "snccl is off there, or only observes",
	};
	struct finding_set quiet =
		collector->sheets.n ? collector->sheets.at->quiet : (struct finding_set){ 0 };
	struct findings findings = { 0 };

	if (!collector->nodelist)
		FIND(&findings, FINDING_REPORT_INCOMPLETE, NULL, facts[PROGRESS_AWAITED],
		     "there is no report");
	EACH(reporter, collector->reporters)
		if (facts[reporter->progress])
			FIND(&findings, FINDING_REPORT_INCOMPLETE, reporter->node,
			     facts[reporter->progress], "the report lacks these bytes");
	EACH(sheet, collector->sheets)
		finding_set_keep(&quiet, &sheet->quiet);
	findings = findings_judged(findings, NULL, &quiet);
	return findings;
}

static void print_report(const struct collector *collector)
{
	struct strings lines = report_lines(collector->sheets);
	struct findings findings = absences(collector);
	const size_t *counts = collector->counts;

	/* Where snccl only observes, or has refused the step, nothing is missing. */
	if (!collector->sheets.n && counts[PROGRESS_NOT_ON] + counts[PROGRESS_NO_TASKS] &&
	    !counts[PROGRESS_MEASURING] && !counts[PROGRESS_LOST])
		return;
	EACH(sheet, collector->sheets)
		report_judge(sheet, &findings);

	struct messages messages = findings_fold(findings);
	EACH(message, messages)
		PUSH(lines, message->text);
	step_log_tell(lines);
}

bool collector_run(const char *token)
{
	struct collector collector = {
		.door = { .token = token, .owner = &collector, .heard = heard, .left = left },
		.shut_at = NEVER
	};

	if (!door_open(&collector.door))
		return false;
	/* Printing waits for srun's end, or it could land amid the tasks' last output. */
	while (!collector.door.step_over)
		serve(&collector, NEVER);
	gather_the_rest(&collector);
	print_report(&collector);
	return true;
}

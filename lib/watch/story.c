// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/story.h"

#include "util/clock.h"
#include "watch/traffic.h"

/* Tasks in containers start at different times, so their trouble is gathered for a while. */
#define GATHER_NOTICES_MS 1000

struct story story_open(bool gathers)
{
	return (struct story){ .gathers = gathers, .notices_due = NEVER, .faults_due = NEVER };
}

void story_add(struct story *story, const char *node, const struct observation *seen, int64_t now)
{
	struct arena *outer = mem_use(NULL);

	findings_append(&story->notices, seen->notices);
	EACH(report, seen->reports)
		PUSH(story->reports, *report);
	EACH(tally, seen->tallies) {
		PUSH(story->tallies, *tally);
		LAST(story->tallies)->name = text_copy(tally->name);
		LAST(story->tallies)->node = node;
	}
	mem_use(outer);
	(seen->last ? history_add_last : history_add_news)(&story->history, node, seen->faults);
	story->failed |= seen->failed;
	if (seen->notices.n && story->notices_due == NEVER)
		story->notices_due = now + (story->gathers ? GATHER_NOTICES_MS : 0);
	if (seen->faults.n && !seen->last && story->faults_due == NEVER)
		story->faults_due = now + (story->gathers ? WATCH_GATHER_MS : 0);
}

int64_t story_due(const struct story *story)
{
	return MIN(story->notices_due, story->faults_due);
}

/* A notice that comes after others of its code were told would only repeat them. */
static void take_notices(struct story *story, struct events *events)
{
	struct findings news = { 0 };

	EACH(notice, story->notices)
		if (!story->noticed.has[notice->code])
			PUSH(news, *notice);
	EACH(notice, news)
		story->noticed.has[notice->code] = true;
	if (news.n)
		PUSH(*events, (struct event){ EVENT_NOTICE, story->options, news, .news = news });
	story->notices.n = 0;
	story->notices_due = NEVER;
}

struct event story_fault(const struct story *story, struct findings findings)
{
	return (struct event){ EVENT_FAULT, story->options, findings,
			       .news = findings_judged(findings, NULL, &story->options->quiet) };
}

static void add_faults(const struct story *story, struct findings findings, struct events *events)
{
	if (findings.n)
		PUSH(*events, story_fault(story, findings));
}

struct events story_take(struct story *story, int64_t now)
{
	struct events events = { 0 };

	if (story->notices_due <= now)
		take_notices(story, &events);
	if (story->faults_due <= now) {
		add_faults(story, history_take_news(&story->history), &events);
		story->faults_due = NEVER;
	}
	return events;
}

static int by_node(const void *left, const void *right)
{
	return strverscmp(((const struct traffic_report *)left)->node,
			  ((const struct traffic_report *)right)->node);
}

static struct event traffic_event(struct traffic_reports reports, struct findings missing)
{
	struct finding_set quiet = reports.n ? reports.at->quiet : (struct finding_set){ 0 };

	SORT(reports, by_node);
	EACH(report, reports)
		finding_set_keep(&quiet, &report->quiet);

	struct findings news = findings_judged(missing, NULL, &quiet);
	EACH(report, reports)
		report_judge(report, &news);
	return (struct event){ EVENT_TRAFFIC, .news = news, .reports = reports };
}

struct events story_finish(struct story *story, struct findings missing)
{
	struct findings last = history_conclude(&story->history, story->tallies, story->failed);
	struct events events = { 0 };

	take_notices(story, &events);
	if (story->reports.n || missing.n)
		PUSH(events, traffic_event(story->reports, missing));
	if (!story->failed)
		add_faults(story, history_take_news(&story->history), &events);
	add_faults(story, last, &events);
	/* Links that stayed up are no news to a user whose step ended well, and who did not ask. */
	if (last.n && !story->failed && !story->reports.n)
		LAST(events)->news.n = 0;
	if (story->tallies.n)
		PUSH(events,
		     (struct event){ EVENT_END, story->options, .tallies = story->tallies });
	return events;
}

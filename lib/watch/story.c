// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/story.h"

#include "util/clock.h"
#include "watch/rank_groups.h"
#include "watch/traffic.h"

/* Tasks in containers start at different times, so their trouble is gathered for a while. */
#define GATHER_NOTICES_MS 1000

/* So that the record is written once for what all nodes see at about the same time. */
#define GATHER_STATE_MS 500

#define MOST_PASSED_GROUPS 1024

struct story story_open(bool gathers)
{
	return (struct story){ .gathers = gathers,
			       .notices_due = NEVER,
			       .faults_due = NEVER,
			       .epoch = clock_wall_ms() - clock_ms(),
			       .began = clock_wall_ms(),
			       .state_due = NEVER };
}

static void keep(struct story *story, struct findings findings)
{
	struct arena *outer = mem_use(NULL);

	EACH(finding, findings)
		FIND(&story->kept, finding->code, finding->node ? text_copy(finding->node) : NULL,
		     text_copy(finding->fact), finding->effect ? text_copy(finding->effect) : NULL,
		     finding->remedy ? text_copy(finding->remedy) : NULL, finding->severity);
	mem_use(outer);
	if (findings.n)
		story->state_due = 0;
}

/* The nodes' clocks differ. The message that was quickest to arrive tells best by how much. */
static void add_ranks(struct story *story, const char *node, const struct observation *seen,
		      int64_t now)
{
	size_t number = index_of_text(&story->node_numbers, node);

	if (number == story->nodes.n)
		PUSH(story->nodes, (struct node_ranks){ .offset = NEVER });

	struct node_ranks *own = &story->nodes.at[number];
	if (own->room < seen->ranks.n) {
		own->room = MAX(seen->ranks.n, 2 * own->room);
		own->ranks.at = NEW_N(struct rank, own->room);
	}
	own->offset = MIN(own->offset, now + story->epoch - seen->time);
	own->ranks.n = seen->ranks.n;
	EACH(rank, own->ranks) {
		*rank = seen->ranks.at[rank - own->ranks.at];
		rank->node = node;
		rank->ended += rank->ended ? own->offset : 0;
		rank->since = rank->trouble ? rank->since + own->offset : 0;
		rank->resumed += rank->resumed ? own->offset : 0;
	}
	story->unjudged = true;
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
	if (seen->ranks.n)
		add_ranks(story, node, seen, now);
	mem_use(outer);
	history_add(&story->history, node, seen->faults, seen->last);
	story->failed |= seen->failed;
	if ((seen->ranks.n || seen->faults.n) && story->state_due == NEVER)
		story->state_due = now + (story->gathers ? GATHER_STATE_MS : 0);
	if (seen->notices.n && story->notices_due == NEVER)
		story->notices_due = now + (story->gathers ? GATHER_NOTICES_MS : 0);
	if (seen->faults.n && !seen->last && story->faults_due == NEVER)
		story->faults_due = now + (story->gathers ? WATCH_GATHER_MS : 0);
}

int64_t story_due(const struct story *story)
{
	return MIN(story->state_due, MIN(story->notices_due, story->faults_due));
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
	keep(story, news);
	story->notices.n = 0;
	story->notices_due = NEVER;
}

static void add_faults(const struct story *story, struct findings findings, struct events *events)
{
	if (findings.n)
		PUSH(*events, (struct event){ EVENT_FAULT, story->options, findings,
					      .news = findings_judged(findings, NULL,
								      &story->options->quiet) });
}

void story_fault(struct story *story, struct findings findings, struct events *events)
{
	keep(story, findings);
	add_faults(story, findings, events);
}

/* The links' faults come without their effect, which is worded for a step that has failed. */
static struct event state_event(const struct story *story, enum event_kind kind)
{
	/* Tallies come with the nodes' last words, and some of those may be yet to come. */
	struct port_tallies tallies =
		kind == EVENT_END ? story->tallies : (struct port_tallies){ 0 };
	struct findings all = history_conclude(&story->history, tallies, true);
	struct ranks ranks = { 0 };

	EACH(finding, all)
		finding->effect = NULL;
	findings_append(&all, story->kept);
	/* Once the step is over, what a node said of ranks that were running no longer holds. */
	EACH(node, story->nodes)
		EACH(rank, node->ranks)
			if (kind != EVENT_END || rank->status != STATUS_RUNNING)
				PUSH(ranks, *rank);
	return (struct event){ kind,
			       story->options,
			       all,
			       .began = story->began,
			       .ranks = ranks_fold(ranks),
			       .tallies = story->tallies,
			       .failed = story->failed };
}

void story_add_passed(struct story *story, struct passed_ranks passed)
{
	struct arena *outer = mem_use(&story->passed_arena);

	story->passed.named |= passed.named;
	story->unjudged |= passed.groups.n;
	EACH(group, passed.groups) {
		if (story->passed.groups.n == MOST_PASSED_GROUPS)
			break;
		group->numbers = group->numbers ? text_copy(group->numbers) : NULL;
		group->nodes = group->nodes ? text_copy(group->nodes) : NULL;
		PUSH(story->passed.groups, *group);
	}
	mem_use(outer);
}

/* Each rank is judged once: those of a script, when the program that they belong to has ended. */
static void judge_ranks(struct story *story, struct event *state, int64_t now,
			struct events *events)
{
	struct rank_groups groups =
		GROUPS_WHERE(group, state->ranks,
			     group->last >= story->judged || group->first.role != PROCESS_RANK);
	struct findings found = { 0 };

	EACH(group, story->passed.groups)
		PUSH(groups, *group);
	if (!story->passed.named)
		found = culprit_find(groups, now + story->epoch, findings_codes(state->findings));
	story_fault(story, found, events);
	if (found.n)
		KEEP(finding, LAST(*events)->news, finding->severity >= SEVERITY_WARNING);
	findings_append(&state->findings, found);
	state->named = found.n;
	story->judged = now + story->epoch + 1;
	story->passed = (struct passed_ranks){ 0 };
	mem_free(&story->passed_arena);
}

struct events story_between_steps(struct story *story, int64_t now)
{
	struct events events = { 0 };

	if (!story->unjudged)
		return events;

	struct event state = state_event(story, EVENT_STATE);
	if (!GROUPS_WHERE(group, state.ranks,
			  group->first.role == PROCESS_RANK &&
				  group->first.status == STATUS_RUNNING)
		     .n)
		judge_ranks(story, &state, now, &events);
	story->unjudged = false;
	return events;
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
	if (story->state_due <= now) {
		PUSH(events, state_event(story, EVENT_STATE));
		story->state_due = NEVER;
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

struct events story_finish(struct story *story, struct findings missing, int64_t now)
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
	if (!story->nodes.n && !story->tallies.n)
		return events;

	struct event end = state_event(story, EVENT_END);
	if (story->failed || story->is_script)
		judge_ranks(story, &end, now, &events);
	PUSH(events, end);
	return events;
}

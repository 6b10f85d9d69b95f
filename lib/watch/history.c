// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/history.h"

#include <inttypes.h>
#include <string.h>

#include "util/hostlist.h"
#include "util/timestamp.h"

/* So many nodes that lose a link of the same name within this time point to their switch. */
#define SWITCH_NODES 3
#define SWITCH_SECONDS 15

/* A longer list is of no use on a command line. */
#define LONGEST_EXCLUDE 400

/* What is to be said of one link. */
struct verdict {
	const struct node_fault *entry;
	enum finding_code code;
	const char *happened; /* "went down at 2026-01-05T09:30:12" */
	bool news;
};

struct verdicts {
	VEC(struct verdict);
};

static void add(struct fault_history *history, const char *node, struct faults faults, bool news)
{
	EACH(fault, faults) {
		struct arena scratch = { 0 };
		struct arena *outer = mem_use(&scratch);
		const char *key = fmt("%s %s", node, fault->device);

		mem_use(&history->arena);

		size_t number = index_of_text(&history->links, key);
		if (number == history->entries.n)
			PUSH(history->entries,
			     (struct node_fault){ text_copy(node),
						  .fault.device = text_copy(fault->device) });
		mem_use(outer);
		mem_free(&scratch);

		struct node_fault *entry = &history->entries.at[number];
		const char *device = entry->fault.device;
		entry->fault = *fault;
		entry->fault.device = device;
		entry->told &= !news;
	}
}

void history_add_news(struct fault_history *history, const char *node, struct faults faults)
{
	add(history, node, faults, true);
}

void history_add_last(struct fault_history *history, const char *node, struct faults faults)
{
	add(history, node, faults, false);
}

static struct verdict verdict_of(const struct node_fault *entry)
{
	const struct fault *fault = &entry->fault;
	const char *time = timestamp_text((int64_t)fault->time);
	struct verdict verdict = { entry, .news = !entry->told && fault->kind >= LINK_FAULT_FLAP };

	if (fault->kind == LINK_FAULT_VANISHED) {
		verdict.code = FINDING_LINK_VANISHED;
		verdict.happened = fmt("vanished at %s", time);
	} else if (fault->kind == LINK_FAULT_DOWN) {
		verdict.code = FINDING_LINK_DOWN;
		verdict.happened = fmt("went down at %s", time);
	} else if (fault->kind == LINK_FAULT_FLAP) {
		verdict.code = FINDING_LINK_FLAPPED;
		verdict.happened = fault->count > 1 ? fmt("flapped %" PRIu64 " times, last at %s",
							  fault->count, time) :
						      fmt("went down and came back at %s", time);
	} else {
		verdict.code = FINDING_LINK_ERRORS;
		verdict.happened =
			fmt("counted %s by %s",
			    text_counted(fault->count, counter_rules[fault->counter].noun), time);
	}
	return verdict;
}

/* A switch cannot make a card vanish. */
static bool lost_its_link(const struct fault *fault)
{
	return fault->kind == LINK_FAULT_FLAP || fault->kind == LINK_FAULT_DOWN;
}

static int by_link_and_time(const void *left, const void *right)
{
	const struct fault *a = &((const struct verdict *)left)->entry->fault;
	const struct fault *b = &((const struct verdict *)right)->entry->fault;
	int order = ORDER(lost_its_link(a), lost_its_link(b));

	if (!order)
		order = strcmp(a->device, b->device);
	return order ? order : ORDER(a->time, b->time);
}

static bool lost_together(const struct fault *first, const struct fault *later)
{
	return lost_its_link(first) && text_equal(first->device, later->device) &&
	       later->time - first->time <= SWITCH_SECONDS;
}

static void blame_switch(struct verdict *verdicts, size_t count)
{
	const char *happened =
		fmt("went down at %s", timestamp_text((int64_t)verdicts->entry->fault.time));
	bool news = false;

	for (size_t i = 0; i < count; i++)
		news |= verdicts[i].news;
	for (size_t i = 0; i < count; i++)
		verdicts[i] = (struct verdict){ verdicts[i].entry, FINDING_SWITCH_SUSPECTED,
						happened, news };
}

static struct verdicts judge(const struct fault_history *history)
{
	struct verdicts verdicts = { 0 };

	EACH(entry, history->entries)
		if (entry->fault.kind != LINK_FAULT_NONE)
			PUSH(verdicts, verdict_of(entry));
	SORT(verdicts, by_link_and_time);
	for (size_t start = 0; start < verdicts.n;) {
		size_t count = 1;

		while (start + count < verdicts.n &&
		       lost_together(&verdicts.at[start].entry->fault,
				     &verdicts.at[start + count].entry->fault))
			count++;
		if (count >= SWITCH_NODES)
			blame_switch(&verdicts.at[start], count);
		start += count >= SWITCH_NODES ? count : 1;
	}
	return verdicts;
}

/* One list serves all the messages, so that the user need not join several. May be NULL. */
static const char *exclusion(struct verdicts verdicts)
{
	struct strings nodes = { 0 };

	EACH(verdict, verdicts)
		if (finding_kinds[verdict->code].excludable)
			PUSH(nodes, verdict->entry->node);

	const char *list = hostlist_fold(nodes);
	return strlen(list) > LONGEST_EXCLUDE ? NULL : fmt("--exclude=%s avoids this", list);
}

static int compare_events(const struct verdict *a, const struct verdict *b)
{
	int order = strverscmp(a->entry->node, b->entry->node);

	if (!order)
		order = ORDER(a->code, b->code);
	return order ? order : strcmp(a->happened, b->happened);
}

static int by_event_and_link(const void *left, const void *right)
{
	const struct verdict *a = left;
	const struct verdict *b = right;
	int order = compare_events(a, b);

	return order ? order : strverscmp(a->entry->fault.device, b->entry->fault.device);
}

/* The links of a node to which the same happened share a finding. */
static struct findings findings_of(struct verdicts verdicts, const char *effect,
				   const char *exclude)
{
	const char *together = fmt("%s, and so many nodes at once point to a switch", effect);
	struct findings findings = { 0 };

	SORT(verdicts, by_event_and_link);
	for (size_t start = 0, end = 0; start < verdicts.n; start = end) {
		const struct verdict *first = &verdicts.at[start];
		bool of_node = finding_kinds[first->code].excludable;
		struct strings devices = { 0 };

		for (; end < verdicts.n && !compare_events(first, &verdicts.at[end]); end++)
			PUSH(devices, verdicts.at[end].entry->fault.device);
		FIND(&findings, first->code, first->entry->node,
		     fmt("%s %s", strings_join(devices, ","), first->happened),
		     of_node ? effect : together, of_node ? exclude : NULL, .devices = devices);
	}
	return findings;
}

struct findings history_take_news(struct fault_history *history)
{
	struct verdicts verdicts = judge(history);

	KEEP(verdict, verdicts, verdict->code != FINDING_LINK_ERRORS);

	const char *exclude = exclusion(verdicts);
	KEEP(verdict, verdicts, verdict->news);
	EACH(entry, history->entries)
		entry->told = true;
	return findings_of(verdicts, "NCCL may hang or fail", exclude);
}

struct findings history_explain_failure(const struct fault_history *history)
{
	struct verdicts verdicts = judge(history);

	return findings_of(verdicts, "this may be why the step did not finish",
			   exclusion(verdicts));
}

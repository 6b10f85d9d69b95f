// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/history.h"

#include <inttypes.h>
#include <string.h>

#include "util/hostlist.h"
#include "watch/standout.h"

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

static const char *link_key(const char *node, const char *device)
{
	return fmt("%s %s", node, device);
}

static void add(struct fault_history *history, const char *node, struct faults faults, bool news)
{
	EACH(fault, faults) {
		struct arena scratch = { 0 };
		struct arena *outer = mem_use(&scratch);
		const char *key = link_key(node, fault->device);

		mem_use(&history->arena);

		size_t number = index_of_text(&history->links, key);
		if (number == history->entries.n)
			PUSH(history->entries,
			     (struct node_fault){
				     text_copy(node), .fault.device = text_copy(fault->device),
				     .fault.bond = text_copy(fault->bond ? fault->bond : "") });
		mem_use(outer);
		mem_free(&scratch);

		struct node_fault *entry = &history->entries.at[number];
		entry->fault =
			(struct fault){ entry->fault.device, fault->kind, fault->counter,
					fault->count,	     fault->time, entry->fault.bond };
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
	history->ended++;
}

static struct verdict verdict_of(const struct node_fault *entry)
{
	const struct fault *fault = &entry->fault;
	const char *time = timestamp_text((int64_t)fault->time);
	struct verdict verdict = { entry,
				   .news = !entry->told && fault->kind >= FIRST_URGENT_FAULT };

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
	} else if (fault->kind == LINK_FAULT_GID) {
		verdict.code = FINDING_GID_CHANGED;
		verdict.happened = fmt("lost the GID that NCCL uses at %s", time);
	} else if (fault->kind == LINK_FAULT_MEMBER) {
		verdict.code = FINDING_BOND_DEGRADED;
		verdict.happened = fmt("dropped out of the bond %s at %s", fault->bond, time);
	} else {
		verdict.code = FINDING_LINK_ERRORS;
		verdict.happened =
			fmt("counted %s by %s",
			    text_counted(fault->count, counter_rules[fault->counter].noun), time);
	}
	return verdict;
}

/* A switch that fails leaves some links down, and gives others back at once. */
static enum fault_kind kind_of(const struct verdict *verdict)
{
	enum fault_kind kind = verdict->entry->fault.kind;

	return kind == LINK_FAULT_FLAP ? LINK_FAULT_DOWN : kind;
}

static int compare_links(const struct verdict *a, const struct verdict *b)
{
	int order = ORDER(kind_of(a), kind_of(b));

	return order ? order : strcmp(a->entry->fault.device, b->entry->fault.device);
}

static int by_link_and_time(const void *left, const void *right)
{
	const struct verdict *a = left;
	const struct verdict *b = right;
	int order = compare_links(a, b);

	return order ? order : ORDER(a->entry->fault.time, b->entry->fault.time);
}

/* Errors come all through a step, and a switch cannot make a card vanish. */
static bool suffered_together(const struct verdict *first, const struct verdict *later)
{
	return !compare_links(first, later) && kind_of(first) != LINK_FAULT_VANISHED &&
	       (kind_of(first) == LINK_FAULT_ERRORS ||
		later->entry->fault.time - first->entry->fault.time <= SWITCH_SECONDS);
}

static void blame_switch(struct verdict *verdicts, size_t count)
{
	const char *happened = verdicts->happened;
	bool news = false;

	if (kind_of(verdicts) == LINK_FAULT_DOWN)
		happened = fmt("went down at %s",
			       timestamp_text((int64_t)verdicts->entry->fault.time));
	if (kind_of(verdicts) == LINK_FAULT_ERRORS)
		happened = "counted errors";
	for (size_t i = 0; i < count; i++)
		news |= verdicts[i].news;
	for (size_t i = 0; i < count; i++)
		verdicts[i] = (struct verdict){ verdicts[i].entry, FINDING_SWITCH_SUSPECTED,
						happened, news };
}

/* Adds a verdict for each fault to those that are there, and looks for switches among them all. */
static struct verdicts judge(const struct fault_history *history, struct verdicts verdicts)
{
	EACH(entry, history->entries)
		if (entry->fault.kind != LINK_FAULT_NONE)
			PUSH(verdicts, verdict_of(entry));
	SORT(verdicts, by_link_and_time);
	for (size_t start = 0; start < verdicts.n;) {
		struct verdict *first = &verdicts.at[start];
		bool errors = kind_of(first) == LINK_FAULT_ERRORS;
		size_t count = 1;

		while (start + count < verdicts.n && suffered_together(first, first + count))
			count++;

		/* Among thousands of cables, a few are always bad. */
		bool shared =
			errors ? count > 1 && count > history->ended / 2 : count >= SWITCH_NODES;
		if (shared)
			blame_switch(first, count);
		start += shared || errors ? count : 1;
	}
	return verdicts;
}

static struct verdicts verdicts_on(struct standouts standouts, enum finding_code code,
				   const char *noun)
{
	struct verdicts verdicts = { 0 };

	EACH(standout, standouts) {
		struct node_fault *entry = NEW(struct node_fault);

		*entry = (struct node_fault){ standout->port->node,
					      .fault = { standout->port->name,
							 .kind = LINK_FAULT_ERRORS } };
		PUSH(verdicts,
		     (struct verdict){ entry, code,
				       .happened = fmt("counted %s, against %" PRIu64
						       " on a usual port",
						       text_counted(standout->count, noun),
						       standout->usual) });
	}
	return verdicts;
}

static bool has_fault(const struct fault_history *history, const struct port_tally *port)
{
	const char *key = link_key(port->node, port->name);

	return index_find(&history->links, key, strlen(key) + 1) < history->entries.n;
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
		const char *own = first->code == FINDING_BOND_DEGRADED ?
					  "the bond is slower without it" :
					  effect;
		struct strings devices = { 0 };

		for (; end < verdicts.n && !compare_events(first, &verdicts.at[end]); end++)
			PUSH(devices, verdicts.at[end].entry->fault.device);
		FIND(&findings, first->code, first->entry->node,
		     fmt("%s %s", strings_join(devices, ","), first->happened),
		     first->code == FINDING_SWITCH_SUSPECTED ? together : own,
		     of_node ? exclude : NULL, .devices = devices);
	}
	return findings;
}

struct findings history_take_news(struct fault_history *history)
{
	struct verdicts verdicts = judge(history, (struct verdicts){ 0 });

	KEEP(verdict, verdicts, kind_of(verdict) >= FIRST_URGENT_FAULT);

	const char *exclude = exclusion(verdicts);
	KEEP(verdict, verdicts, verdict->news);
	EACH(entry, history->entries)
		entry->told = true;
	return findings_of(verdicts, "NCCL may hang or fail", exclude);
}

struct findings history_conclude(const struct fault_history *history, struct port_tallies tallies,
				 bool failed)
{
	struct standouts lossy = standouts_by_losses(tallies);

	KEEP(standout, lossy, !has_fault(history, standout->port));

	struct verdicts verdicts =
		judge(history, verdicts_on(lossy, FINDING_LINK_ERRORS, "lost packet"));
	/* Any link's fault makes its peers retransmit. */
	if (!verdicts.n)
		verdicts = verdicts_on(standouts_by_retransmissions(tallies, failed),
				       FINDING_LINK_RETRANSMITS, "retransmission");

	const char *exclude = exclusion(verdicts);
	KEEP(verdict, verdicts, failed || kind_of(verdict) < FIRST_URGENT_FAULT);
	return findings_of(verdicts,
			   failed ? "this may be why the step did not finish" :
				    "this may have slowed the step",
			   exclude);
}

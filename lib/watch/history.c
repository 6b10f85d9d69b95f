// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/history.h"

#include <inttypes.h>

#include "util/hostlist.h"

/* A longer list is of no use on a command line. */
#define LONGEST_EXCLUDE 400

/* What is to be said of one link. */
struct verdict {
	const char *node;
	struct fault fault;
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

void history_add(struct fault_history *history, const char *node, struct faults faults, bool last)
{
	EACH(fault, faults) {
		const char *key = link_key(node, fault->device);
		struct arena *outer = mem_use(&history->arena);
		size_t number = index_of_text(&history->links, key);

		if (number == history->entries.n)
			PUSH(history->entries,
			     (struct node_fault){ text_copy(node),
						  .fault.device = text_copy(fault->device),
						  .fault.bond = text_copy(fault->bond ?: "") });
		mem_use(outer);

		struct node_fault *entry = &history->entries.at[number];
		entry->fault =
			(struct fault){ entry->fault.device, fault->kind, fault->counter,
					fault->count,	     fault->time, entry->fault.bond };
		entry->told &= last;
	}
	history->ended += last;
}

static const struct {
	enum finding_code code;
	const char *words;
} kinds[] = {
	[LINK_FAULT_ERRORS] = { FINDING_LINK_ERRORS, "counted" },
	[LINK_FAULT_MEMBER] = { FINDING_BOND_DEGRADED, "dropped out of the bond" },
	[LINK_FAULT_GID] = { FINDING_GID_CHANGED, "lost the GID that NCCL uses" },
	[LINK_FAULT_FLAP] = { FINDING_LINK_FLAPPED, "went down and came back" },
	[LINK_FAULT_DOWN] = { FINDING_LINK_DOWN, "went down" },
	[LINK_FAULT_VANISHED] = { FINDING_LINK_VANISHED, "vanished" },
};

static const char *what_happened(struct fault fault)
{
	const char *time = timestamp_text((int64_t)fault.time);
	const char *words = kinds[fault.kind].words;

	if (fault.kind == LINK_FAULT_ERRORS)
		return fmt("%s %s by %s", words,
			   text_counted(fault.count, counter_rules[fault.counter].noun), time);
	if (fault.kind == LINK_FAULT_FLAP && fault.count > 1)
		return fmt("flapped %" PRIu64 " times, last at %s", fault.count, time);
	if (fault.kind == LINK_FAULT_MEMBER)
		return fmt("%s %s at %s", words, fault.bond, time);
	return fmt("%s at %s", words, time);
}

/* A switch that fails leaves some links down, and gives others back at once. */
static enum fault_kind kind_of(const struct verdict *verdict)
{
	return verdict->fault.kind == LINK_FAULT_FLAP ? LINK_FAULT_DOWN : verdict->fault.kind;
}

static int compare_links(const struct verdict *a, const struct verdict *b)
{
	return ORDER(kind_of(a), kind_of(b)) ?: strverscmp(a->fault.device, b->fault.device);
}

static int by_link_and_time(const void *left, const void *right)
{
	const struct verdict *a = left;
	const struct verdict *b = right;

	return compare_links(a, b) ?: ORDER(a->fault.time, b->fault.time);
}

/* Errors come all through a step, and a switch cannot make a card vanish. */
static bool suffered_together(const struct verdict *first, const struct verdict *later)
{
	return !compare_links(first, later) && kind_of(first) != LINK_FAULT_VANISHED &&
	       (kind_of(first) == LINK_FAULT_ERRORS ||
		later->fault.time - first->fault.time <= SWITCH_SECONDS);
}

static void blame_switch(struct verdict *verdicts, size_t count)
{
	const char *happened = verdicts->happened;
	bool news = false;

	if (kind_of(verdicts) == LINK_FAULT_DOWN)
		happened = fmt("went down at %s", timestamp_text((int64_t)verdicts->fault.time));
	if (kind_of(verdicts) == LINK_FAULT_ERRORS)
		happened = "counted errors";
	for (size_t i = 0; i < count; i++)
		news |= verdicts[i].news;
	for (size_t i = 0; i < count; i++)
		verdicts[i] = (struct verdict){ verdicts[i].node, verdicts[i].fault,
						FINDING_SWITCH_SUSPECTED, happened, news };
}

/* Adds a verdict for each fault to those that are there, and looks for switches among them all. */
static struct verdicts judge(const struct fault_history *history, struct verdicts verdicts)
{
	EACH(entry, history->entries)
		if (entry->fault.kind != LINK_FAULT_NONE)
			PUSH(verdicts,
			     (struct verdict){ entry->node, entry->fault,
					       kinds[entry->fault.kind].code,
					       what_happened(entry->fault), !entry->told });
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

	EACH(each, standouts) {
		struct fault fault = { each->port->name, .kind = LINK_FAULT_ERRORS };
		const char *happened = fmt("counted %s, against %" PRIu64 " on a usual port",
					   text_counted(each->count, noun), each->usual);

		PUSH(verdicts,
		     (struct verdict){ each->port->node, fault, code, .happened = happened });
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
			PUSH(nodes, verdict->node);

	const char *list = hostlist_fold(nodes);
	return strlen(list) > LONGEST_EXCLUDE ? NULL : fmt("--exclude=%s avoids this", list);
}

/* The links of a node to which the same happened share a finding. */
static struct findings findings_of(struct verdicts verdicts, const char *effect,
				   const char *exclude)
{
	const char *together = fmt("%s, and so many nodes at once point to a switch", effect);
	struct findings findings = { 0 };
	struct index events = { 0 };

	EACH(each, verdicts) {
		size_t number = index_of_text(
			&events, fmt("%s %d %s", each->node, each->code, each->happened));
		const char *own = each->code == FINDING_BOND_DEGRADED ?
					  "the bond is slower without it" :
					  effect;

		if (number == findings.n)
			FIND(&findings, each->code, each->node, each->happened,
			     each->code == FINDING_SWITCH_SUSPECTED ? together : own,
			     .remedy = finding_kinds[each->code].excludable ? exclude : NULL);
		PUSH(findings.at[number].devices, each->fault.device);
	}
	EACH(finding, findings) {
		strings_sort(&finding->devices);
		finding->fact = fmt("%s %s", strings_join(finding->devices, ","), finding->fact);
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
	struct standouts lossy = standouts_find(tallies, TALLY_LOSSES, false);

	KEEP(standout, lossy, !has_fault(history, standout->port));

	struct verdicts verdicts =
		judge(history, verdicts_on(lossy, FINDING_LINK_ERRORS, "lost packet"));
	/* Any link's fault makes its peers retransmit, and a dead program makes them time out. */
	if (!verdicts.n)
		verdicts = verdicts_on(standouts_find(tallies, TALLY_RETRANSMISSIONS, !failed),
				       FINDING_LINK_RETRANSMITS, "retransmission");

	const char *exclude = exclusion(verdicts);
	KEEP(verdict, verdicts, failed || kind_of(verdict) < FIRST_URGENT_FAULT);
	return findings_of(verdicts,
			   failed ? "this may be why the step did not finish" :
				    "this may have slowed the step",
			   exclude);
}

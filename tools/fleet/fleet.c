// SPDX-License-Identifier: GPL-2.0-or-later
/* Notes what each line says, and ranks the rows in the end. */
#include <pwd.h>

#include "tools/fleet/fleet.h"

/* Of a fault's rows. They hold enough nodes to show a switch. */
#define MOST_WITNESSES 64

static uint32_t hash_of(struct span text)
{
	return (uint32_t)hash_bytes(text.at, text.n);
}

/* Slurm's numbers have 32 bits. */
static uint32_t job_number(const struct entry *entry)
{
	return (uint32_t)(span_number(entry->job) ?: hash_of(entry->job));
}

static bool has_finding(const struct entry *entry, const char *code)
{
	struct span codes = entry->findings;

	for (struct span each; span_next_item(&codes, &each);)
		if (span_is(span_unquoted(each), code))
			return true;
	return false;
}

static int64_t rails_lost(const struct entry *entry)
{
	return span_number(span_member(entry->rails, "present")) -
	       span_number(span_member(entry->rails, "used"));
}

/* The first release counted no rails, but had a finding for the loss of one. */
static enum step_class class_of(const struct entry *entry)
{
	struct span transport = span_unquoted(span_member(entry->choice, "transport"));

	if (span_is(span_unquoted(entry->outcome), "refused"))
		return STEP_REFUSED;
	if (span_is(transport, "tcp"))
		return STEP_TCP;
	if (!span_is(transport, "rdma"))
		return STEP_OTHER;
	if (span_is(span_member(entry->rails, "used"), "0"))
		return STEP_TCP;
	return rails_lost(entry) > 0 || has_finding(entry, "rail-dropped") ? STEP_FEWER_RAILS :
									     STEP_ALL_RAILS;
}

/* Events of other kinds may have an outcome too. The first release had no events. */
static bool is_launch(const struct entry *entry)
{
	struct span event = span_unquoted(entry->event);

	return entry->outcome.n && (!event.n || span_is(event, "step") || span_is(event, "script"));
}

/* A script that got no choice names only its own node, however many its job has. */
static uint32_t only_node(const struct entry *entry)
{
	struct span nodes = entry->nodes;
	bool one = nodes.n && !memchr(nodes.at, '[', nodes.n) && !memchr(nodes.at, ',', nodes.n);

	return one && span_is(span_unquoted(entry->outcome), "agreed") ? hash_of(nodes) : 0;
}

static void note_step(struct fleet *fleet, const struct entry *entry)
{
	bool script = span_is(span_unquoted(entry->event), "script") ||
		      span_is(span_unquoted(entry->step), "batch");
	/* A requeued job numbers its steps from 0 again. */
	uint32_t which = hash_of(entry->step) + (uint32_t)span_number(entry->written) * 65599;
	uint32_t job = job_number(entry);

	APPEND(fleet->steps[job % LISTS],
	       (struct note){ job, only_node(entry),
			      which << FLAG_BITS | (script ? SCRIPT_BIT : 0) | class_of(entry) });
	fleet->summary.unnamed +=
		!entry->faults.n && !only_node(entry) &&
		(has_finding(entry, "rail-dropped") || has_finding(entry, "tcp-fallback"));
}

static void note_hit(struct fleet *fleet, const struct entry *entry, struct cause *cause)
{
	uint32_t job = job_number(entry);

	period_add(&cause->seen, entry->time);
	APPEND(fleet->hits[job % LISTS],
	       (struct note){ job, entry->moment, cause - fleet->causes.at });
	for (size_t i = 0;
	     cause->witness && entry->moment && i < cause->rows.n && i < MOST_WITNESSES; i++) {
		const struct row *row = &fleet->rows.at[cause->rows.at[i]];
		uint32_t port = port_key(row->detail);

		if (row->kind == ROW_PORT)
			APPEND(fleet->losses[port / (UINT32_MAX / LISTS + 1)],
			       (struct note){ port, entry->moment, cause->rows.at[i] });
	}
}

/* No rails are counted then. NCCL_IB_DISABLE draws a warning only where it leaves ports idle. */
static bool switched_verbs_off(const struct entry *entry)
{
	return class_of(entry) == STEP_TCP &&
	       (has_finding(entry, "value-harmful") || span_member(entry->overrides, "NCCL_NET").n);
}

/* 0.2.0 blamed a node on which the user's list admitted no port. */
static bool is_the_lists(const struct entry *entry, const struct cause *cause)
{
	static const char *codes[] = { "rail-dropped", "tcp-fallback", "fabric-missing",
				       "too-few-rails" };

	return !cause->ports && span_member(entry->overrides, "NCCL_IB_HCA").n &&
	       strings_have((struct strings){ { codes, COUNT(codes) } }, cause->code);
}

/* A user's values cost rails if more were lost than the step's faults account for. */
static bool note_causes(struct fleet *fleet, const struct entry *entry, bool room)
{
	struct span faults = entry->faults;
	int64_t lost = rails_lost(entry);
	struct cause *cause;

	if (!lost && entry->overrides.n > strlen("{}"))
		lost = switched_verbs_off(entry);
	for (struct span fault; span_next_item(&faults, &fault); lost -= cause->ports) {
		if (*fault.at != '{' || !(cause = causes_find(fleet, fault, room)))
			return false;
		if (!is_the_lists(entry, cause))
			note_hit(fleet, entry, cause);
	}
	if (lost <= 0 || entry->overrides.n <= strlen("{}"))
		return true;
	if ((cause = causes_overrides(fleet, entry, room)))
		note_hit(fleet, entry, cause);
	return cause != NULL;
}

/* snccl logs as the job's user. A name that this host does not know proves nothing. */
static struct writer *writer_of(struct fleet *fleet, const struct entry *entry)
{
	size_t number = index_of(&fleet->uids, &entry->uid, sizeof(entry->uid));
	struct span name = span_unquoted(entry->user);
	char text[LOGIN_NAME_MAX];

	if (number == fleet->writers.n)
		PUSH(fleet->writers, (struct writer){ 0 });

	struct writer *writer = &fleet->writers.at[number];
	if (entry->uid && name.n && writer->name != hash_of(name)) {
		snprintf(text, sizeof(text), "%.*s", (int)name.n, name.at);

		const struct passwd *account = getpwnam(text);
		writer->name = hash_of(name);
		writer->lies = account && account->pw_uid != entry->uid;
	}
	return writer;
}

static enum line_kind take_entry(struct fleet *fleet, struct entry entry)
{
	if (entry.kind != LINE_READ)
		return entry.kind;

	struct writer *writer = writer_of(fleet, &entry);
	size_t before = fleet->bytes;
	bool room = before < MOST_BYTES && (!entry.uid || writer->bytes < MOST_BYTES / 2);
	if (writer->lies)
		return LINE_FORGED;

	bool whole = note_causes(fleet, &entry, room);
	writer->bytes += fleet->bytes - before;
	fleet->summary.no_room += !whole && !room;
	if (!whole)
		return LINE_BROKEN;
	period_add(&fleet->summary.seen, entry.time);
	if (is_launch(&entry))
		note_step(fleet, &entry);
	return LINE_READ;
}

static void end_record(struct fleet *fleet)
{
	if (fleet->record.message.n)
		fleet->summary.lines[take_entry(fleet, record_read(fleet->record, fleet->now))]++;
	fleet->record = (struct envelope){ 0 };
	mem_free(&fleet->record_arena);
}

const char *fleet_take_line(void *context, struct line line)
{
	struct fleet *fleet = context;

	if (record_ends(&fleet->record, (struct span){ line.text, line.length }))
		end_record(fleet);

	struct arena *outer = mem_use(&fleet->record_arena);
	bool is_field = record_add(&fleet->record, line.text, line.length);
	mem_use(outer);
	if (!is_field)
		fleet->summary
			.lines[take_entry(fleet, entry_read(line.text, line.length, fleet->now))]++;
	return NULL;
}

/* Of two that hurt as many jobs, the one that was named in less company is the likelier. */
static int by_rank(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;
	int order = ORDER(b->jobs, a->jobs) ?: ORDER(a->company, b->company);

	return order ?: strverscmp(a->name, b->name) ?: strverscmp(a->detail, b->detail);
}

struct fleet_summary fleet_finish(struct fleet *fleet)
{
	end_record(fleet);
	notes_count(fleet);
	SORT(fleet->rows, by_rank);
	EACH(row, fleet->rows) {
		strings_sort(&row->codes);
		if (row->jobs)
			PUSH(fleet->summary.ranked[row->kind], *row);
	}
	free(fleet->rows.at);
	free(fleet->causes.at);
	return fleet->summary;
}

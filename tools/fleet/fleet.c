// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A job has many lines, which may lie in several files, in any order, and more than once. So each
 * step and each fault is noted as one number that starts with the job's. Sorted, the numbers of a
 * job stand together, and equal ones are repeats.
 */
#include "tools/fleet/causes.h"
#include "util/hash.h"

/* The lower half of a step's note: a hash that tells the job's steps apart, then these bits. */
#define CLASS_MASK 7U
#define SCRIPT_BIT 8U
#define FLAG_BITS 4

/* On the heap, since a vector that grows in an arena leaves as much again behind. */
struct notes {
	uint64_t *at;
	size_t n;
	size_t room;
};

struct fleet {
	int64_t now;
	struct causes causes;
	struct notes steps;
	struct notes hits; /* the lower half is the number of a cause */
	struct fleet_summary summary;
};

const char *const step_class_names[STEP_CLASS_COUNT] = { "other", "all_rails", "fewer_rails", "tcp",
							 "refused" };
const char *const line_kind_names[LINE_KIND_COUNT] = { "read", "broken", "foreign" };

static void note(struct notes *notes, uint32_t job, uint32_t value)
{
	if (notes->n == notes->room) {
		notes->room = notes->room ? 2 * notes->room : 1024;
		notes->at = mem_checked(reallocarray(notes->at, notes->room, sizeof(*notes->at)));
	}
	notes->at[notes->n++] = (uint64_t)job << 32 | value;
}

static uint32_t job_of(uint64_t note)
{
	return note >> 32;
}

static uint32_t hash_of(struct span text)
{
	return (uint32_t)hash_bytes(text.at, text.n);
}

/* Slurm's numbers have 32 bits. */
static uint32_t job_number(const struct entry *entry)
{
	int64_t number = span_number(entry->job);

	return number ? (uint32_t)number : hash_of(entry->job);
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

static void note_step(struct fleet *fleet, const struct entry *entry)
{
	bool script = span_is(span_unquoted(entry->event), "script") ||
		      span_is(span_unquoted(entry->step), "batch");
	/* A requeued job numbers its steps from 0 again. */
	uint32_t which = hash_of(entry->step) + (uint32_t)span_number(entry->written) * 65599;

	note(&fleet->steps, job_number(entry),
	     which << FLAG_BITS | (script ? SCRIPT_BIT : 0) | class_of(entry));
	fleet->summary.unnamed += !entry->faults.n && (has_finding(entry, "rail-dropped") ||
						       has_finding(entry, "tcp-fallback"));
}

static bool note_hit(struct fleet *fleet, const struct entry *entry, struct cause *cause)
{
	if (cause) {
		period_add(&cause->seen, entry->time);
		note(&fleet->hits, job_number(entry), cause - fleet->causes.at);
	}
	return cause != NULL;
}

/* No rails are counted then. NCCL_IB_DISABLE draws a warning only where it leaves ports idle. */
static bool switched_verbs_off(const struct entry *entry)
{
	return class_of(entry) == STEP_TCP &&
	       (has_finding(entry, "value-harmful") || span_member(entry->overrides, "NCCL_NET").n);
}

/* A user's values cost rails if more were lost than the step's faults account for. */
static bool note_causes(struct fleet *fleet, const struct entry *entry)
{
	struct span faults = entry->faults;
	int64_t lost = rails_lost(entry);

	if (!lost && entry->overrides.n > strlen("{}"))
		lost = switched_verbs_off(entry);
	for (struct span fault; span_next_item(&faults, &fault);) {
		struct cause *cause = causes_fault(&fleet->causes, fault);

		if (!note_hit(fleet, entry, cause))
			return false;
		lost -= (int64_t)cause->ports;
	}
	return lost <= 0 || entry->overrides.n <= strlen("{}") ||
	       note_hit(fleet, entry,
			causes_overrides(&fleet->causes, entry->user, entry->overrides));
}

const char *fleet_take_line(void *context, struct line line)
{
	struct fleet *fleet = context;
	struct entry entry;
	enum line_kind kind = entry_read(line.text, line.length, fleet->now, &entry);

	if (kind == LINE_READ && !note_causes(fleet, &entry))
		kind = LINE_BROKEN;
	fleet->summary.lines[kind]++;
	if (kind != LINE_READ)
		return NULL;
	period_add(&fleet->summary.seen, entry.time);
	if (entry.outcome.n)
		note_step(fleet, &entry);
	return NULL;
}

struct fleet *fleet_new(int64_t now)
{
	struct fleet *fleet = NEW(struct fleet);

	fleet->now = now;
	return fleet;
}

static int by_value(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sort_without_repeats(struct notes *notes)
{
	size_t kept = 0;

	SORT(*notes, by_value);
	EACH(each, *notes)
		if (!kept || *each != notes->at[kept - 1])
			notes->at[kept++] = *each;
	notes->n = kept;
}

/* A script counts as one step, and only in a job that started no step of its own. */
static void count_steps(struct notes steps, struct fleet_summary *summary)
{
	for (size_t start = 0, end = 0; start < steps.n; start = end) {
		enum step_class of_script = STEP_OTHER;
		bool has_steps = false;

		for (; end < steps.n && job_of(steps.at[end]) == job_of(steps.at[start]); end++) {
			enum step_class class = steps.at[end] & CLASS_MASK;

			if (steps.at[end] & SCRIPT_BIT) {
				of_script = class > of_script ? class : of_script;
			} else {
				summary->steps[class]++;
				has_steps = true;
			}
		}
		summary->steps[of_script] += !has_steps;
		summary->jobs++;
	}
}

static void count_jobs(struct notes hits, const struct causes *causes)
{
	uint32_t *last_job = NEW_N(uint32_t, causes->tallies.n);

	EACH(hit, hits) {
		const struct cause *cause = &causes->at[(uint32_t)*hit];

		EACH(number, cause->tallies) {
			struct tally *tally = &causes->tallies.at[*number];

			tally->jobs += !tally->jobs || last_job[*number] != job_of(*hit);
			last_job[*number] = job_of(*hit);
		}
	}
	EACH(cause, *causes)
		EACH(number, cause->tallies) {
			period_add(&causes->tallies.at[*number].seen, cause->seen.first);
			period_add(&causes->tallies.at[*number].seen, cause->seen.last);
		}
}

static int by_kind_and_rank(const void *left, const void *right)
{
	const struct tally *a = left;
	const struct tally *b = right;
	int order = a->kind != b->kind ? ORDER(a->kind, b->kind) : ORDER(b->jobs, a->jobs);

	if (!order)
		order = strverscmp(a->name, b->name);
	return order ? order : strverscmp(a->detail, b->detail);
}

struct fleet_summary fleet_finish(struct fleet *fleet)
{
	struct fleet_summary summary = fleet->summary;

	sort_without_repeats(&fleet->steps);
	count_steps(fleet->steps, &summary);
	free(fleet->steps.at);
	sort_without_repeats(&fleet->hits);
	count_jobs(fleet->hits, &fleet->causes);
	free(fleet->hits.at);
	SORT(fleet->causes.tallies, by_kind_and_rank);
	EACH(tally, fleet->causes.tallies) {
		struct tallies *ranked = &summary.ranked[tally->kind];

		strings_sort(&tally->codes);
		ranked->at = ranked->n++ ? ranked->at : tally;
	}
	return summary;
}

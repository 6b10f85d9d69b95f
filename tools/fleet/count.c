// SPDX-License-Identifier: GPL-2.0-or-later
/* Which jobs each node, port, switch and setting has hurt. */

#include "tools/fleet/fleet.h"

#define MOST_CODES 16

/* A time in which several nodes lost a link of one name, whichever jobs they ran. */
struct outage {
	uint32_t port;
	int64_t from;
	int64_t to;
	struct strings nodes;
	struct row row;
};

struct outages {
	VEC(struct outage);
};

static int by_value(const void *left, const void *right)
{
	const struct note *a = left;
	const struct note *b = right;

	return ORDER(a->key, b->key) ?: ORDER(a->where, b->where) ?: ORDER(a->what, b->what);
}

/* "latest" has the last loss of each of the nodes that lost this port last, the newest first. */
static void find_outages(struct notes losses, struct outages *outages)
{
	struct note latest[SWITCH_NODES] = { 0 };
	const struct note *oldest = &latest[SWITCH_NODES - 1];

	SORT(losses, by_value);
	EACH(loss, losses) {
		struct outage outage = { loss->key, .from = (int64_t)loss->where - SWITCH_SECONDS };
		size_t place = 0;

		while (place < SWITCH_NODES - 1 && latest[place].what != loss->what)
			place++;
		memmove(latest + 1, latest, place * sizeof(*latest));
		latest[0] = *loss;
		if (oldest->key != loss->key || oldest->where < outage.from)
			continue;
		if (!outages->n || LAST(*outages)->port != loss->key ||
		    LAST(*outages)->to < outage.from)
			PUSH(*outages, outage);
		LAST(*outages)->to = (int64_t)oldest->where + SWITCH_SECONDS;
	}
	free(losses.at);
}

static int by_port_and_time(const void *key, const void *member)
{
	const struct note *loss = key;
	const struct outage *outage = member;

	return ORDER(loss->key, outage->port) ?:
		       (loss->where > outage->to) - (loss->where < outage->from);
}

static void count(struct row *row, uint32_t job, const char *code, struct period seen)
{
	row->jobs += !row->jobs || row->last_job != job;
	row->last_job = job;
	period_add(&row->seen, seen.first);
	period_add(&row->seen, seen.last);
	if (code && row->codes.n < MOST_CODES)
		strings_add_once(&row->codes, code);
}

/*
 * A step that fails tells its faults again at its end, however much later that is. So a job's first
 * report of a lost port decides whether that was the switch.
 */
static bool is_the_switch(struct outages outages, struct row *port, struct note hit,
			  struct period seen)
{
	if (port->excused_job == hit.key)
		return true;

	struct note loss = { port_key(port->detail), .where = hit.where };
	struct outage *outage = outages.n ? bsearch(&loss, outages.at, outages.n,
						    sizeof(*outages.at), by_port_and_time) :
					    NULL;
	if (!outage || (port->jobs && port->last_job == hit.key))
		return false;
	port->excused_job = hit.key;
	PUSH(outage->nodes, port->name);
	outage->row.detail = port->detail;
	count(&outage->row, hit.key, finding_kinds[FINDING_SWITCH_SUSPECTED].name, seen);
	return true;
}

static void count_hit(struct fleet *fleet, struct outages outages, struct note hit)
{
	const struct cause *cause = &fleet->causes.at[hit.what];
	struct row *owner = NULL; /* of the ports that follow: their node, or the nodes together */

	EACH(number, cause->rows) {
		struct row *row = &fleet->rows.at[*number];

		if (!cause->lost_link) {
			count(row, hit.key, cause->code, cause->seen);
		} else if (row->kind != ROW_PORT) {
			owner = cause->blamed || !owner ? row : owner;
		} else if (owner && !is_the_switch(outages, row, hit, cause->seen)) {
			count(owner, hit.key, cause->code, cause->seen);
			if (cause->blamed)
				count(row, hit.key, cause->code, cause->seen);
		}
	}
}

/* Takes the first job's notes off a sorted list, if it is this job. */
static struct notes take_job(struct notes *rest, uint32_t job)
{
	struct notes taken = { .at = rest->at };

	for (; rest->n && rest->at->key == job; rest->at++, rest->n--)
		taken.n++;
	return taken;
}

/* Steps on one node each, as for Ray, use the network if their job has several such nodes. */
static bool is_on_one_node(struct notes steps)
{
	return steps.n && steps.at->where && steps.at->where == LAST(steps)->where;
}

/* A script counts as one step, and only in a job that started no step of its own. */
static void count_steps(struct notes steps, struct fleet_summary *summary)
{
	enum step_class of_script = STEP_OTHER;
	bool has_steps = false;

	EACH(step, steps) {
		enum step_class class =
			is_on_one_node(steps) ? STEP_ONE_NODE : step->what & CLASS_MASK;

		if (step->what & SCRIPT_BIT) {
			of_script = MAX(class, of_script);
		} else if (step == steps.at || by_value(step - 1, step)) {
			summary->steps[class]++;
			has_steps = true;
		}
	}
	summary->steps[of_script] += steps.n && !has_steps;
	summary->jobs += steps.n > 0;
}

/* Only a lost GPU hurts a job that uses no network. */
static void count_jobs(struct notes steps, struct notes hits, struct fleet *fleet,
		       struct outages outages)
{
	while (steps.n || hits.n) {
		uint32_t job = MIN(steps.n ? steps.at->key : UINT32_MAX,
				   hits.n ? hits.at->key : UINT32_MAX);
		struct notes its_steps = take_job(&steps, job);
		struct notes its_hits = take_job(&hits, job);

		count_steps(its_steps, &fleet->summary);
		EACH(hit, its_hits)
			if (!is_on_one_node(its_steps) ||
			    fleet->causes.at[hit->what].code ==
				    finding_kinds[FINDING_GPU_LOST].name)
				count_hit(fleet, outages, *hit);
	}
}

void notes_count(struct fleet *fleet)
{
	struct outages outages = { 0 };

	for (size_t i = 0; i < LISTS; i++)
		find_outages(fleet->losses[i], &outages);
	for (size_t i = 0; i < LISTS; i++) {
		SORT(fleet->steps[i], by_value);
		SORT(fleet->hits[i], by_value);
		count_jobs(fleet->steps[i], fleet->hits[i], fleet, outages);
		free(fleet->steps[i].at);
		free(fleet->hits[i].at);
	}
	KEEP(outage, outages, outage->nodes.n);
	EACH(outage, outages) {
		uint32_t number = causes_row(
			fleet, (struct row){ ROW_SHARED, .name = hostlist_fold(outage->nodes),
					     outage->row.detail });
		struct row *row = &fleet->rows.at[number];
		size_t jobs = row->jobs + outage->row.jobs;

		count(row, 0, outage->row.codes.at[0], outage->row.seen);
		row->jobs = jobs;
	}
}

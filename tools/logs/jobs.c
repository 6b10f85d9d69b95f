// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells apart the jobs in a log: a script's steps, a job that was requeued, or two that ran at
 * once. Processes that share a communicator's id are one party. A party joins the latest job,
 * unless that has no place left for it. Without such proof, all is one job.
 */
#include "tools/logs/process.h"

#define MAX_JOBS 1024

/* The places that are taken in the latest job. */
struct places {
	struct index taken;
	long ranks;   /* of its largest communicator */
	long present; /* how many of those have appeared */
	size_t last;  /* its last message */
	bool has_ids;
	bool has_root; /* rank 0 of a communicator with an id */
};

static struct process *earliest(struct process *process)
{
	while (process->earlier != process)
		process = process->earlier = process->earlier->earlier;
	return process;
}

void logs_join(struct logs *logs, struct process *process, const char *id, size_t length)
{
	size_t number = index_of(&logs->ids, id, length);
	bool is_new = number == logs->by_id.n;
	struct process *a = earliest(process), *b = earliest(*ENTRY(logs->by_id, number, process));

	process->ids += is_new || a != b;
	a->earlier = b->earlier = a->first < b->first ? a : b;
}

/* Returns whether another party had taken any of them. */
static bool take_places(struct places *places, struct processes party)
{
	size_t before = places->taken.keys.n;
	bool clashes = false, had_root = places->has_root;

	EACH(process, party) {
		const long place[] = { (*process)->ranks, (*process)->rank };
		size_t known = places->taken.keys.n;
		bool root = (*process)->ids && (*process)->rank == 0;

		places->last = MAX(places->last, (*process)->last);
		if (!place[0])
			continue;
		if (place[0] > places->ranks) {
			places->ranks = place[0];
			places->present = 0;
		}

		size_t number = index_of(&places->taken, place, sizeof(place));
		clashes |= number < before || (root && had_root);
		places->present += number == known && place[0] == places->ranks;
		places->has_ids |= (*process)->ids > 0;
		places->has_root |= root;
	}
	return clashes;
}

static bool fits(struct places *places, struct processes party)
{
	bool full = places->ranks && places->present == places->ranks;
	size_t lines = 0;

	EACH(process, party)
		if ((*process)->host && !(*process)->host->made_up)
			lines += (*process)->lines;
	/* One line alone may have a torn process id, and then belongs to some other process. */
	if (lines < 2)
		return true;

	/* A rank's number may be torn too, so only another id proves that two jobs ran at once. */
	bool overlaps = party.at[0]->first < places->last && !(places->has_ids && party.at[0]->ids);
	bool clashes = take_places(places, party);
	return overlaps || !(full || clashes);
}

struct job_processes logs_jobs(const struct logs *logs)
{
	struct job_processes jobs = { 0 };
	struct places places = { 0 };

	EACH(process, logs->processes)
		PUSH(earliest(*process)->party, *process);
	EACH(process, logs->processes) {
		struct processes party = (*process)->party; /* empty for all but its earliest */

		if (!jobs.n || (jobs.n < MAX_JOBS && !fits(&places, party))) {
			PUSH(jobs, (struct processes){ 0 });
			places = (struct places){ 0 };
			fits(&places, party);
		}
		EACH(member, party)
			PUSH(*LAST(jobs), *member);
	}
	return jobs;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells apart the jobs in a log: a script's steps, a job that was requeued, or two that ran at
 * once. Processes that share a communicator's id are one party. A party joins the latest job,
 * unless that has no place left for it. Without such proof, all is one job.
 */
#include <sys/param.h>

#include "tools/logs/process.h"

#define MAX_JOBS 1024

struct party {
	struct processes processes;
	size_t lines;
	bool has_root; /* rank 0 of a communicator with an id */
};

/* The places that are taken in the latest job. */
struct places {
	struct index taken;
	long ranks;   /* of its largest communicator */
	long present; /* how many of those have appeared */
	size_t last;  /* its last message */
	bool has_ids, has_root;
};

static size_t root_of(size_t *parents, size_t id)
{
	while (parents[id] != id)
		id = parents[id] = parents[parents[id]];
	return id;
}

/* For each communicator, one that stands for all that share processes with it. */
static size_t *join_ids(const struct logs *logs)
{
	size_t *parents = NEW_N(size_t, logs->ids.keys.n);

	for (size_t id = 0; id < logs->ids.keys.n; id++)
		parents[id] = id;
	EACH(process, logs->processes)
		EACH(id, (*process)->ids) {
			size_t root = root_of(parents, (*process)->ids.at[0]);

			parents[root_of(parents, *id)] = root;
		}
	return parents;
}

struct parties {
	VEC(struct party *);
};

/* In the order in which they first appear. */
static struct parties parties_of(const struct logs *logs)
{
	struct party **by_id = NEW_N(struct party *, logs->ids.keys.n);
	size_t *parents = join_ids(logs);
	struct parties parties = { 0 };

	EACH(each, logs->processes) {
		struct process *process = *each;
		struct party *alone = NULL;
		struct party **party =
			process->ids.n ? &by_id[root_of(parents, process->ids.at[0])] : &alone;

		if (!*party) {
			*party = NEW(struct party);
			PUSH(parties, *party);
		}
		PUSH((*party)->processes, process);
		if (process->host && !process->host->made_up)
			(*party)->lines += process->lines;
		(*party)->has_root |= process->ids.n && process->rank == 0;
	}
	return parties;
}

/* Returns whether another party had taken any of them. */
static bool take_places(struct places *places, const struct party *party)
{
	size_t before = places->taken.keys.n;
	bool clashes = false;

	EACH(process, party->processes) {
		const long place[] = { (*process)->ranks, (*process)->rank };
		size_t known = places->taken.keys.n;

		places->last = MAX(places->last, (*process)->last);
		if (!place[0])
			continue;
		if (place[0] > places->ranks) {
			places->ranks = place[0];
			places->present = 0;
		}

		size_t number = index_of(&places->taken, place, sizeof(place));
		clashes |= number < before;
		places->present += number == known && place[0] == places->ranks;
	}
	places->has_ids |= party->processes.at[0]->ids.n > 0;
	places->has_root |= party->has_root;
	return clashes;
}

static bool fits(struct places *places, const struct party *party)
{
	bool full = places->ranks && places->present == places->ranks;

	const struct process *first = party->processes.at[0];
	bool rival = places->has_root && party->has_root;
	bool overlaps = first->first < places->last;
	bool other_id = places->has_ids && first->ids.n;

	/* One line alone may have a torn process id, and then belongs to some other process. */
	if (party->lines < 2)
		return true;
	bool clashes = take_places(places, party);
	/* A rank's number may be torn too, so only another id proves that two jobs ran at once. */
	return (overlaps && !other_id) || !(full || rival || clashes);
}

struct job_processes logs_jobs(const struct logs *logs)
{
	struct parties parties = parties_of(logs);
	struct job_processes jobs = { 0 };
	struct places places = { 0 };

	EACH(party, parties) {
		if (!jobs.n || (jobs.n < MAX_JOBS && !fits(&places, *party))) {
			PUSH(jobs, (struct processes){ 0 });
			places = (struct places){ 0 };
			fits(&places, *party);
		}
		EACH(process, (*party)->processes)
			PUSH(*LAST(jobs), *process);
	}
	return jobs;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/laggards.h"

#include <sys/param.h>

#include "util/text.h"

/* A connection buffers this many messages (NCCL_STEPS), so a sender can lead by as many. */
#define ROOTED_LEAD 8

/* What all of its communicators show of one rank. */
struct standing {
	uint64_t behind;
	bool firmly; /* by more than a broadcast or a reduce explains */
	bool waits;  /* for a rank that is behind it */
};

static uint64_t total(const struct rank_count *count)
{
	return count->rooted + count->unrooted;
}

static void compare_counts(struct communicator communicator, struct standing *standings)
{
	const struct rank_count *first = communicator.at, *last = communicator.at;

	EACH(count, communicator) {
		first = total(count) > total(first) ? count : first;
		last = total(count) < total(last) ? count : last;
	}
	EACH(count, communicator) {
		struct standing *standing = &standings[count->rank];
		uint64_t lead = total(first) - total(last);
		bool firmly = lead > ROOTED_LEAD || first->unrooted != last->unrooted;

		if (total(count) > total(last)) {
			standing->waits |= firmly;
		} else if (lead) {
			standing->behind = MAX(standing->behind, lead);
			standing->firmly |= firmly;
		}
	}
}

/* A victim that waits in one communicator falls behind in its others, and so is left out. */
static struct laggards those_behind(const struct job_progress *job)
{
	struct standing *standings = NEW_N(struct standing, job->ranks.n);
	struct laggards found = { .state = RANK_COUNTED, .doubt = DOUBT_ROOTED };

	EACH(communicator, job->communicators)
		compare_counts(*communicator, standings);
	for (size_t rank = 0; rank < job->ranks.n; rank++) {
		const struct standing *standing = &standings[rank];

		if (standing->waits || job->ranks.at[rank].state == RANK_WAITING) {
			found.waiting++;
		} else if (standing->behind) {
			PUSH(found.ranks, rank);
			found.behind = MAX(found.behind, standing->behind);
			found.doubt = standing->firmly ? DOUBT_NONE : found.doubt;
		}
	}
	KEEP(rank, found.ranks, found.doubt || standings[*rank].firmly);
	return found;
}

static struct laggards those_absent(const struct job_progress *job, enum rank_state state)
{
	struct laggards found = { .state = state };

	EACH(rank, job->ranks)
		if (rank->state == state)
			PUSH(found.ranks, rank - job->ranks.at);
		else
			found.waiting += rank->state == RANK_COUNTED || rank->state == RANK_WAITING;
	/* A rank that has had its part in a broadcast goes on, and so has nothing to say. */
	EACH(communicator, job->communicators)
		EACH(count, *communicator)
			if (state == RANK_SILENT && count->rooted && !count->unrooted)
				found.doubt = DOUBT_ROOTED;
	return found;
}

/* Silence on several hosts more likely means that their reports are missing. */
static bool are_few(const struct job_progress *job, struct laggards found)
{
	const char *host = job->ranks.at[found.ranks.at[0]].host;
	bool together = host || found.ranks.n == 1;

	EACH(rank, found.ranks)
		together &= text_equal(job->ranks.at[*rank].host, host);
	if (together)
		return found.ranks.n <= found.waiting;
	return found.ranks.n < found.waiting && found.state != RANK_SILENT;
}

struct laggards laggards_find(const struct job_progress *job)
{
	struct laggards kinds[] = { those_absent(job, RANK_GONE), those_absent(job, RANK_SILENT),
				    those_behind(job) };
	struct laggards best = { 0 };

	for (struct laggards *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
		if (kind->ranks.n && !kind->doubt && !are_few(job, *kind))
			kind->doubt = DOUBT_CROWD;
		if (kind->ranks.n && (!best.ranks.n || (best.doubt && !kind->doubt)))
			best = *kind;
	}
	return best;
}

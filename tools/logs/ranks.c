// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names the culprit of a timeout. The ranks that report one are those that waited, so the fault
 * is with the few that report none, or that waited in another collective than the rest.
 */
#include "tools/logs/diagnosis.h"

struct numbers {
	VEC(size_t);
};

/* Its value is the collective, as in "SeqNum=7, OpType=ALLREDUCE, NumelIn=4, NumelOut=4". */
static const struct sighting *timeout_of(const struct rank *rank)
{
	EACH(symptom, rank->symptoms)
		if (symptom->signature->code == FINDING_COLLECTIVE_TIMEOUT)
			return symptom;
	return NULL;
}

/* What it said before the timeout. The table of signatures has the most telling first. */
static const struct sighting *own_error(const struct rank *rank, struct file_line timeout)
{
	const struct sighting *best = NULL;

	EACH(symptom, rank->symptoms)
		if ((symptom->line.file != timeout.file || symptom->line.number < timeout.number) &&
		    (!best || symptom->signature < best->signature))
			best = symptom;
	return best;
}

static const char *called(const struct job *job, struct numbers ranks)
{
	const struct host *host = job->ranks.at[ranks.at[0]].host;
	struct strings numbers = { 0 };

	EACH(rank, ranks)
		PUSH(numbers, fmt("%zu", *rank));
	return fmt("rank%s %s%s", ranks.n > 1 ? "s" : "", strings_join(numbers, ", "),
		   host ? fmt(" on %s", host->name) : "");
}

static void blame(const struct job *job, struct numbers ranks, const struct sighting *evidence,
		  struct finding finding, struct findings *found)
{
	struct group group = { .sighting = *evidence };
	const struct host *host = job->ranks.at[ranks.at[0]].host;

	if (host)
		PUSH(group.hosts, host->name);
	add_for_group(found, finding, group);
}

/* With more silent ranks than that, the log more likely lacks their lines. */
static bool on_one_host(const struct job *job, struct numbers ranks)
{
	const struct host *host = job->ranks.at[ranks.at[0]].host;

	EACH(rank, ranks)
		if (job->ranks.at[*rank].host != host)
			return false;
	return ranks.n == 1 || (host && ranks.n <= USUAL_GPUS);
}

static void blame_silent(const struct job *job, struct numbers silent,
			 const struct sighting *timeout, struct findings *found)
{
	size_t waited = job->ranks.n - silent.n;

	/* An excerpt with one rank's lines says nothing of the ranks below it. */
	if (!on_one_host(job, silent) || waited < silent.n || (!job->sized && waited < 2))
		return;

	const struct sighting *own = own_error(&job->ranks.at[silent.at[0]], timeout->line);
	struct finding finding = explained(FINDING_STUCK_RANK, NULL);
	finding.fact = fmt("%s did not time out%s, so the %s that did waited for %s: %s",
			   called(job, silent), job->sized ? "" : " (if the log is complete)",
			   text_counted(waited, "rank"), silent.n > 1 ? "them" : "it",
			   own ? "it failed first" : "stuck, dead, or not making the same call");
	blame(job, silent, own ? own : timeout, finding, found);
}

static void blame_odd_call(const struct job *job, struct findings *found)
{
	struct strings calls = { 0 };
	struct numbers odd = { 0 };
	size_t usual_count;

	EACH(rank, job->ranks)
		PUSH(calls, timeout_of(rank)->value);

	const char *usual = strings_commonest(calls, &usual_count);
	for (size_t rank = 0; rank < job->ranks.n; rank++)
		if (*timeout_of(&job->ranks.at[rank])->value &&
		    !text_equal(timeout_of(&job->ranks.at[rank])->value, usual))
			PUSH(odd, rank);
	if (odd.n != 1 || usual_count < 2 || !*usual)
		return;

	const struct sighting *timeout = timeout_of(&job->ranks.at[odd.at[0]]);
	blame(job, odd, timeout,
	      explained(FINDING_CALL_MISMATCH, fmt("%s timed out in (%s), the others in (%s)",
						   called(job, odd), timeout->value, usual)),
	      found);
}

void name_stuck_ranks(const struct job *job, struct findings *found)
{
	const struct sighting *timeout = NULL;
	struct numbers silent = { 0 };

	for (size_t rank = 0; rank < job->ranks.n; rank++)
		if (!timeout_of(&job->ranks.at[rank]))
			PUSH(silent, rank);
		else if (!timeout)
			timeout = timeout_of(&job->ranks.at[rank]);
	if (timeout && silent.n)
		blame_silent(job, silent, timeout, found);
	else if (timeout)
		blame_odd_call(job, found);
}

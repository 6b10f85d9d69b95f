// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads RAS's report in place, as it can be tens of megabytes and is read within the job's memory.
 */
#include "tools/fleet/entry.h"
#include "tools/why/ras.h"
#include "watch/laggards.h"

#include <sys/param.h>

#define MOST_NAMED 8

/* ncclInProgress, which is no error. */
#define IN_PROGRESS 7

struct ras_process {
	const char *key; /* "ADDRESS/PID" */
	int64_t rank;
	int64_t size; /* of its largest communicator, in which it has that rank */
};

struct ras_job {
	struct job_progress progress;
	struct index keys;
	VEC(struct ras_process) processes;
	struct laggards failed;
	uint64_t launched;
};

static size_t process_of(struct ras_job *job, struct span entry, int64_t size)
{
	struct span host = span_unquoted(span_member(entry, "host"));
	const char *key = fmt("%.*s/%lld", (int)MIN(host.n, 64), host.n ? host.at : "",
			      (long long)span_number(span_member(entry, "pid")));
	size_t number = index_of_text(&job->keys, key);

	if (number == job->processes.n) {
		PUSH(job->processes, (struct ras_process){ .key = key });
		PUSH(job->progress.ranks,
		     (struct rank_status){ RANK_SILENT, text_slice(key, strcspn(key, "/")) });
	}
	if (size > job->processes.at[number].size)
		job->processes.at[number] =
			(struct ras_process){ key, span_number(span_member(entry, "rank")), size };
	return number;
}

static void read_communicator(struct ras_job *job, struct span object)
{
	int64_t size = span_number(span_member(object, "size"));
	struct span present = span_member(object, "ranks");
	struct span missing = span_member(object, "missing_ranks");
	struct communicator communicator = { 0 };

	for (struct span entry; span_next_item(&present, &entry);) {
		struct rank_count count = { .rank = process_of(job, entry, size) };
		struct span counts = span_member(entry, "collective_counts");

		for (struct span kind, value; span_next_member(&counts, &kind, &value);)
			*(span_is(kind, "Broadcast") || span_is(kind, "Reduce") ?
				  &count.rooted :
				  &count.unrooted) += span_number(value);
		job->launched += count.rooted + count.unrooted;
		job->progress.ranks.at[count.rank].state = RANK_COUNTED;
		if (span_number(span_member(span_member(entry, "status"), "async_error")) %
			    IN_PROGRESS &&
		    !(job->failed.ranks.n && *LAST(job->failed.ranks) == count.rank))
			PUSH(job->failed.ranks, count.rank);
		PUSH(communicator, count);
	}
	for (struct span entry; span_next_item(&missing, &entry);) {
		size_t number = process_of(job, entry, size);

		if (span_is(span_member(span_member(entry, "status"), "unresponsive"), "true"))
			job->progress.ranks.at[number].state = RANK_GONE;
	}
	if (communicator.n)
		PUSH(job->progress.communicators, communicator);
}

struct ras_answer ras_judge(char *report)
{
	static const enum ras_outcome outcomes[] = {
		[RANK_SILENT] = RAS_LEFT, [RANK_COUNTED] = RAS_BEHIND, [RANK_GONE] = RAS_GONE
	};
	struct ras_job job = { 0 };

	for (char *at = report; (at = strpbrk(at, "\r\n"));)
		*at = ' ';

	struct span list = span_member((struct span){ report, strlen(report) }, "communicators");
	if (!list.n)
		return (struct ras_answer){ .outcome = RAS_UNREADABLE };
	for (struct span object; span_next_item(&list, &object);)
		read_communicator(&job, object);

	struct laggards found = laggards_find(&job.progress);
	struct ras_answer answer = { outcomes[found.state], .launched = job.launched };
	if (!found.ranks.n || found.doubt) {
		found = job.failed;
		answer.outcome = found.ranks.n && 2 * found.ranks.n <= job.processes.n ?
					 RAS_FAILED :
					 RAS_LEVEL;
	}
	for (size_t i = 0; answer.outcome != RAS_LEVEL && i < MIN(found.ranks.n, MOST_NAMED); i++) {
		const struct ras_process *process = &job.processes.at[found.ranks.at[i]];

		PUSH(answer.culprits, fmt("%s/%lld", process->key, (long long)process->rank));
	}
	return answer;
}

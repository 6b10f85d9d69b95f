// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads RAS's report in place: it can be tens of megabytes, and is read in the job's memory. */
#include "tools/fleet/entry.h"
#include "tools/why/why.h"
#include "watch/laggards.h"

#define MOST_NAMED 8
#define LEVEL \
	"no collective was launched in 2 s, and no few ranks are behind; sends, receives and CUDA graphs are not counted"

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
	const char *key = fmt("%.*s/%lld", (int)MIN(host.n, 64) ?: 1, host.n ? host.at : "?",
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
	static const char *const words[] = {
		[RANK_SILENT] = "has left its communicators",
		[RANK_COUNTED] = "has launched fewer collectives than the others, and none in 2 s",
		[RANK_GONE] = "does not answer NCCL: it has ended, is stopped or is cut off",
	};
	struct ras_job job = { 0 };

	for (char *at = report; (at = strpbrk(at, "\r\n"));)
		*at = ' ';

	struct span list = span_member((struct span){ report, strlen(report) }, "communicators");
	if (!list.n)
		return (struct ras_answer){ .words = "its report did not come whole" };
	for (struct span object; span_next_item(&list, &object);)
		read_communicator(&job, object);

	struct laggards found = laggards_find(&job.progress);
	struct ras_answer answer = { words[found.state], .launched = job.launched,
				     found.state == RANK_COUNTED };
	if (!found.ranks.n || found.doubt) {
		found = job.failed;
		answer.by_counts = !found.ranks.n || 2 * found.ranks.n > job.processes.n;
		answer.words = answer.by_counts ? LEVEL : "has an asynchronous error in NCCL";
		found.ranks.n = answer.by_counts ? 0 : found.ranks.n;
	}
	for (size_t i = 0; i < MIN(found.ranks.n, MOST_NAMED); i++) {
		const struct ras_process *process = &job.processes.at[found.ranks.at[i]];

		PUSH(answer.culprits, fmt("%s/%lld", process->key, (long long)process->rank));
	}
	return answer;
}

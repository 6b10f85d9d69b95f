// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names the culprit of a timeout. The ranks that report one are those that waited, and each says in
 * which collective: "SeqNum=7, OpType=ALLREDUCE, NumelIn=4, NumelOut=4". laggards.h judges that.
 */
#include "tools/logs/job.h"
#include "watch/laggards.h"

#define MAX_LISTED_RANKS 16

/* What PyTorch's lines say of one rank. */
struct account {
	const struct sighting *timeout; /* NULL if it reported none */
	const struct sighting *error;	/* the most telling of its other lines */
	const char *group;		/* the process group of its timeout, or NULL */
};

static struct account *accounts_of(const struct job *job)
{
	struct account *accounts = NEW_N(struct account, job->ranks.n);

	EACH(symptom, job->symptoms) {
		if (symptom->rank < 0)
			continue;

		struct account *account = &accounts[symptom->rank];
		const struct sighting **line =
			symptom->signature->code == FINDING_COLLECTIVE_TIMEOUT ? &account->timeout :
										 &account->error;
		*line = *line ? *line : symptom;
		if (symptom->signature->clue == CLUE_GROUP)
			account->group = symptom->value;
	}
	return accounts;
}

/* Each process group counts for itself. "[Rank N]" is the rank in it, and tells them apart too. */
static enum rank_state add_count(struct job_progress *progress, struct index *groups,
				 struct account account)
{
	const char *call = account.timeout->value, *number = text_after(call, "SeqNum=");
	const char *inner = strstr(account.timeout->line.text, "[Rank ");
	uint64_t count = number ? strtoull(number, NULL, 10) : 1;
	long rank = account.timeout->rank;
	bool rooted = strstr(call, "=BROADCAST") || strstr(call, "=GATHER") ||
		      strstr(call, "=SCATTER") || strstr(fmt("%s,", call), "=REDUCE,");

	if (!inner || !strstr(call, "OpType=") || strstr(call, "=SEND") || strstr(call, "=RECV") ||
	    strstr(call, "=COALESCED"))
		return RANK_WAITING;

	size_t group =
		index_of_text(groups, fmt("%s/%lu", account.group ? account.group : "",
					  rank - strtoul(inner + strlen("[Rank "), NULL, 10)));
	struct communicator *counts =
		ENTRY(progress->communicators, group, (struct communicator){ 0 });
	PUSH(*counts, (struct rank_count){ rank, rooted ? count : 0, rooted ? 0 : count });
	return RANK_COUNTED;
}

/* "ranks 2, 3 on n2". It adds their hosts to the group. */
static const char *called(const struct job *job, struct laggards few, struct group *group)
{
	struct strings numbers = { 0 };

	if (few.ranks.n > MAX_LISTED_RANKS)
		return text_counted(few.ranks.n, "rank");
	EACH(rank, few.ranks) {
		PUSH(numbers, fmt("%zu", *rank));
		if (job->ranks.at[*rank])
			strings_add_once(&group->hosts, job->ranks.at[*rank]->name);
	}
	return fmt("rank%s %s%s%s", few.ranks.n > 1 ? "s" : "", strings_join(numbers, ", "),
		   group->hosts.n ? " on " : "", strings_join(group->hosts, ","));
}

static void blame(struct job *job, struct laggards few, const struct account *accounts)
{
	const struct account *first = &accounts[few.ranks.at[0]];
	struct group group = { .sighting = *job_symptom(job, FINDING_COLLECTIVE_TIMEOUT) };
	const char *ranks = called(job, few, &group), *others = text_counted(few.waiting, "rank");
	const char *them = few.ranks.n > 1 ? "them" : "it";
	bool failed = first->error && (first->error->line.file != group.sighting.line.file ||
				       first->error->line.number < group.sighting.line.number);

	group.hosts.n = few.doubt ? 0 : group.hosts.n;

	struct finding *finding = add_finding(
		job, few.doubt ? FINDING_COLLECTIVE_TIMEOUT : FINDING_STUCK_RANK, NULL, group);
	if (few.doubt) {
		finding->severity = SEVERITY_NOTE;
		finding->fact = fmt(
			"the log cannot tell whether a rank or the network is at fault: %s %s, but %s",
			ranks,
			first->timeout ? "waited in an earlier collective" : "did not time out",
			few.doubt == DOUBT_ROOTED ?
				"some ranks can finish a broadcast or a reduce before the others" :
				"so many are seldom the cause");
	} else if (first->timeout) {
		finding->fact = fmt(
			"%s fell %s behind, so %s waited for %s: a stuck GPU, other calls, or packets that the network loses",
			ranks, text_counted(few.behind, "collective"), others, them);
		finding->line = first->timeout->line;
	} else {
		finding->fact = fmt(
			"%s did not time out%s, so the %s that did waited for %s: %s", ranks,
			job->sized ? "" : " (if the log is complete)", others, them,
			failed ? "it failed first" : "stuck, dead, or not making the same call");
		finding->line = failed ? first->error->line : finding->line;
	}
}

/* For when all ranks waited, and none is behind. */
static void blame_odd_call(struct job *job, const struct account *accounts)
{
	struct strings calls = { 0 };
	struct laggards odd = { 0 };
	size_t usual_count;

	for (size_t rank = 0; rank < job->ranks.n; rank++)
		PUSH(calls, accounts[rank].timeout->value);

	const char *usual = strings_commonest(calls, &usual_count);
	EACH(call, calls)
		if (!text_equal(*call, usual))
			PUSH(odd.ranks, call - calls.at);
	if (odd.ranks.n != 1 || usual_count < 2)
		return;

	struct group group = { .sighting = *accounts[odd.ranks.at[0]].timeout };
	const char *detail = fmt("%s timed out in (%s), the others in (%s)",
				 called(job, odd, &group), group.sighting.value, usual);
	add_finding(job, FINDING_CALL_MISMATCH, detail, group);
}

void name_stuck_ranks(struct job *job)
{
	const struct account *accounts = accounts_of(job);
	struct job_progress progress = { 0 };
	struct index groups = { 0 };

	EACH(host, job->ranks) {
		struct account account = accounts[host - job->ranks.at];
		enum rank_state state =
			account.timeout ? add_count(&progress, &groups, account) : RANK_SILENT;

		PUSH(progress.ranks, (struct rank_status){ state, *host ? (*host)->name : NULL });
	}

	struct laggards few = laggards_find(&progress);
	/* An excerpt with one rank's lines says nothing of the ranks below it. */
	if (few.behind || (few.ranks.n && few.waiting + job->sized >= 2))
		blame(job, few, accounts);
	else if (!few.ranks.n && progress.communicators.n == 1 &&
		 progress.communicators.at->n == job->ranks.n)
		blame_odd_call(job, accounts);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merges a job's processes into hosts. Ranks repeat each other, so a value that a torn line made
 * up is outvoted here by the one that it was torn from.
 */
#include "nccl/variable.h"
#include "tools/logs/job.h"

/* Tearing does not give the same odd value more often than this. */
#define CHANCE 2

/* Few hosts have more. */
#define USUAL_GPUS 8

static struct sighting *find(struct sightings all, const struct sighting *sighting)
{
	EACH(known, all)
		if (text_equal(known->name, sighting->name) &&
		    text_equal(known->value, sighting->value))
			return known;
	return NULL;
}

static void add_clue(struct host *host, struct sighting sighting)
{
	const struct signature *signature = sighting.signature;
	struct sightings *all = &host->clues[signature->clue];

	if (signature->fact && sighting.form != FORM_WHOLE)
		return;
	if (signature->fact)
		sighting.value = signature->fact;
	/* NCCL ends a number with a full stop, and a value that draws advice may well be torn. */
	if (signature->clue == CLUE_SETTING && sighting.form == FORM_WHOLE)
		sighting.value = text_slice(sighting.value, strlen(sighting.value) - 1);
	else if (signature->clue == CLUE_SETTING &&
		 variable_harmful(sighting.name, sighting.value, &(struct advice){ 0 }))
		sighting.form = FORM_ODD;

	struct sighting *known = find(*all, &sighting);
	if (known)
		known->count += sighting.count;
	else if (all->n < MAX_SIGHTINGS)
		PUSH(*all, sighting);
}

static bool stronger(const struct sighting *a, const struct sighting *b)
{
	if (a->form != b->form)
		return a->form > b->form;
	return a->count != b->count ? a->count > b->count : strlen(a->value) > strlen(b->value);
}

/* Sightings of one clue in the whole job, one for each variable and key. */
struct tally {
	VEC(struct sighting);
	struct index keys;
};

/* A new one is a copy that has not been counted yet. */
static struct sighting *entry(struct tally *tally, const struct sighting *sighting, const char *key)
{
	size_t number = index_of_text(&tally->keys,
				      sighting->name ? fmt("%s=%s", sighting->name, key) : key);

	if (number == tally->n) {
		PUSH(*tally, *sighting);
		LAST(*tally)->count = 0;
	}
	return &tally->at[number];
}

/* "Torn" says that the log is known to have torn lines. */
static bool outvoted(const struct sighting *total, const struct sighting *leader,
		     struct sightings of_host, bool torn)
{
	bool alike =
		text_after(total->value, leader->value) || text_after(leader->value, total->value);
	bool rare = total->count <= CHANCE;

	if (text_equal(total->value, leader->value))
		return torn && total->name && total->form == FORM_ODD && total->count == 1;
	/* Two halves of lines can make a value that looks whole, beside the host's real one. */
	if (rare && (torn || alike) && leader->count > total->count && find(of_host, leader))
		return true;
	if (total->form == FORM_PLAUSIBLE && leader->form == FORM_PLAUSIBLE)
		return alike && (torn || total->count < leader->count);
	return total->form != FORM_WHOLE &&
	       (alike || (rare && (torn || strchr(total->value, ' '))));
}

static void drop_torn_values(const struct job *job, enum clue clue)
{
	struct tally totals = { 0 }, leaders = { 0 };

	EACH(host, job->hosts)
		EACH(seen, (*host)->clues[clue])
			entry(&totals, seen, seen->value)->count += seen->count;
	EACH(total, totals)
		if (stronger(total, entry(&leaders, total, "")))
			*entry(&leaders, total, "") = *total;
	EACH(host, job->hosts)
		KEEP(seen, (*host)->clues[clue],
		     !outvoted(entry(&totals, seen, seen->value), entry(&leaders, seen, ""),
			       (*host)->clues[clue], job->torn));
}

static struct host *host_called(struct job *job, struct index *index, const char *name)
{
	struct host *host = *ENTRY(job->hosts, index_of_text(index, name), NEW(struct host));

	host->name = name;
	host->unnamed = job->unnamed;
	return host;
}

/* Values under a name that was made up are dropped, since the rest of their line may be too. */
static void add_process(struct job *job, struct host *host, const struct process *process)
{
	EACH(seen, process->seen) {
		struct sighting symptom = *seen;

		symptom.name = host->name ? host->name : seen->name;
		symptom.rank = process->host ? -1 : process->rank;
		if (seen->signature->fault)
			PUSH(job->symptoms, symptom);
		if (seen->signature->clue && !(process->host && process->host->made_up))
			add_clue(host, *seen);
	}
}

static int by_telling(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	if (a->signature != b->signature)
		return ORDER(a->signature, b->signature);
	/* NCCL's own warning says more than what others made of it. */
	if ((a->source ^ b->source) & FROM_OTHER)
		return a->source & FROM_OTHER ? 1 : -1;
	return ORDER(a->line.number, b->line.number);
}

static int by_name(const void *a, const void *b)
{
	return strverscmp((*(struct host *const *)a)->name, (*(struct host *const *)b)->name);
}

struct job job_of(struct processes processes, bool torn)
{
	struct job job = { .unnamed = NEW(struct host), .torn = torn };
	struct index index = { 0 };
	long ranks = 0, highest = -1;

	EACH(process, processes) {
		ranks = MAX(ranks, (*process)->ranks);
		highest = MAX(highest, (*process)->rank);
	}
	job.unnamed->unnamed = job.unnamed;
	job.sized = ranks;
	job.ranks.n = MAX(ranks, highest + 1);
	job.ranks.at = vec_of(job.ranks.n, sizeof(struct host *));
	EACH(each, processes) {
		const struct process *process = *each;

		if (!process->host || process->host->made_up)
			continue;

		struct host *host = host_called(&job, &index, process->host->text);
		add_process(&job, host, process);
		if (ranks && process->ranks == ranks)
			job.ranks.at[process->rank] = host;
	}
	/* A line that names only a rank counts for that rank's host. */
	EACH(each, processes) {
		struct host *host = (*each)->rank >= 0 ? job.ranks.at[(*each)->rank] : NULL;

		if (!(*each)->host || (*each)->host->made_up)
			add_process(&job, host ? host : job.unnamed, *each);
	}
	SORT(job.symptoms, by_telling);
	SORT(job.hosts, by_name);
	if (!job.hosts.n)
		PUSH(job.hosts, job.unnamed);
	for (enum clue clue = 0; clue < CLUE_COUNT; clue++)
		drop_torn_values(&job, clue);
	return job;
}

const char *job_shows(const struct job *job, enum clue clue)
{
	EACH(host, job->hosts)
		if ((*host)->clues[clue].n)
			return (*host)->clues[clue].at->value;
	return job->unnamed->clues[clue].n ? job->unnamed->clues[clue].at->value : NULL;
}

const struct sighting *job_symptom(const struct job *job, enum finding_code code)
{
	EACH(symptom, job->symptoms)
		if (symptom->signature->code == code)
			return symptom;
	return NULL;
}

bool job_crosses_hosts(const struct job *job)
{
	EACH(host, job->hosts)
		EACH(nodes, (*host)->clues[CLUE_NODES])
			if (!text_equal(nodes->value, "1"))
				return true;
	if (job_shows(job, CLUE_GPUDIRECT) || job_shows(job, CLUE_GID))
		return true;
	/* An excerpt may show only one host of several. */
	return !job_shows(job, CLUE_NODES) && (job->hosts.n > 1 || job->ranks.n > USUAL_GPUS ||
					       job_symptom(job, FINDING_UNREACHABLE));
}

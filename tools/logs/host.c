// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merges a job's processes into hosts. Ranks repeat each other, so a value that a torn line made
 * up is outvoted here by the one that it was torn from.
 */
#include "tools/logs/host.h"

#include <string.h>

#include "nccl/variable.h"

/* Tearing does not give the same odd value more often than this. */
#define CHANCE 2

static bool same_topic(const struct sighting *a, const struct sighting *b)
{
	return text_equal(a->name, b->name);
}

/* NCCL ends a number with a full stop, and a value that draws advice may well be torn. */
static struct sighting as_setting(struct sighting setting)
{
	struct advice advice;

	if (setting.form == FORM_WHOLE)
		setting.value = text_slice(setting.value, strlen(setting.value) - 1);
	else if (variable_harmful(setting.name, setting.value, &advice))
		setting.form = FORM_ODD;
	return setting;
}

static void add_clue(struct host *host, struct sighting sighting)
{
	const struct signature *signature = sighting.signature;
	struct sightings *all = &host->clues[signature->clue];

	if (signature->value && sighting.form != FORM_WHOLE)
		return;
	if (signature->value)
		sighting.value = signature->value;
	if (signature->fact)
		sighting.value = signature->fact;
	if (signature->clue == CLUE_SETTING)
		sighting = as_setting(sighting);
	EACH(known, *all)
		if (same_topic(known, &sighting) && text_equal(known->value, sighting.value)) {
			known->count += sighting.count;
			return;
		}
	if (all->n < MAX_SIGHTINGS)
		PUSH(*all, sighting);
}

static bool has_fault(const struct process *process)
{
	EACH(seen, process->seen)
		if (seen->signature->fault)
			return true;
	return false;
}

/* Values under a name that was made up are dropped, since the rest of their line may be too. */
static void add_process(struct host *host, const struct process *process, bool with_clues)
{
	EACH(seen, process->seen) {
		if (seen->signature->fault)
			PUSH(host->symptoms, *seen);
		if (seen->signature->clue &&
		    (with_clues || seen->signature->clue == CLUE_INIT_DONE))
			add_clue(host, *seen);
	}
}

static bool stronger(const struct sighting *a, const struct sighting *b)
{
	if (a->form != b->form)
		return a->form > b->form;
	return a->count != b->count ? a->count > b->count : strlen(a->value) > strlen(b->value);
}

static bool begins_alike(const struct sighting *a, const struct sighting *b)
{
	return !text_equal(a->value, b->value) &&
	       (text_after(a->value, b->value) || text_after(b->value, a->value));
}

/* Both have their counts in the whole job. */
static bool outvoted(const struct sighting *value, const struct sighting *leader, bool torn)
{
	if (value->form == FORM_WHOLE)
		return false;
	if (value == leader)
		return torn && value->name && value->form == FORM_ODD && value->count == 1;
	if (value->form == FORM_PLAUSIBLE && leader->form == FORM_PLAUSIBLE)
		return begins_alike(value, leader) && (torn || value->count < leader->count);
	if (begins_alike(value, leader))
		return true;
	return value->count <= CHANCE &&
	       (torn || *value->value == *leader->value || strchr(value->value, ' '));
}

/* The values of one clue in the whole job, and the strongest for each variable. */
struct tally {
	struct index values, topics;
	struct sightings totals;
	VEC(size_t) leaders;
	bool torn; /* the log is known to have torn lines */
};

static struct sighting *total_of(struct tally *tally, const struct sighting *sighting)
{
	const char *key =
		sighting->name ? fmt("%s=%s", sighting->name, sighting->value) : sighting->value;
	size_t number = index_of_text(&tally->values, key);

	if (number == tally->totals.n) {
		PUSH(tally->totals, *sighting);
		LAST(tally->totals)->count = 0;
	}
	return &tally->totals.at[number];
}

static size_t *leader_of(struct tally *tally, const struct sighting *total)
{
	size_t topic = index_of_text(&tally->topics, total->name ? total->name : "");

	if (topic == tally->leaders.n)
		PUSH(tally->leaders, total - tally->totals.at);
	return &tally->leaders.at[topic];
}

static bool torn_in_job(struct tally *tally, struct sightings of_host,
			const struct sighting *sighting)
{
	const struct sighting *total = total_of(tally, sighting);
	const struct sighting *leader = &tally->totals.at[*leader_of(tally, total)];

	/* Two halves of lines can make a value that looks whole, beside the host's real one. */
	if (tally->torn && total->count == 1 && leader->count > 1)
		EACH(other, of_host)
			if (same_topic(other, leader) && text_equal(other->value, leader->value))
				return true;
	return outvoted(total, leader, tally->torn);
}

static void drop_torn_values(struct hosts hosts, enum clue clue, bool torn)
{
	struct tally tally = { .torn = torn };

	EACH(host, hosts)
		EACH(sighting, (*host)->clues[clue])
			total_of(&tally, sighting)->count += sighting->count;
	EACH(total, tally.totals) {
		size_t *leader = leader_of(&tally, total);

		if (stronger(total, &tally.totals.at[*leader]))
			*leader = total - tally.totals.at;
	}
	EACH(host, hosts) {
		struct sightings kept = { 0 };

		EACH(sighting, (*host)->clues[clue])
			if (!torn_in_job(&tally, (*host)->clues[clue], sighting))
				PUSH(kept, *sighting);
		(*host)->clues[clue] = kept;
	}
}

/* The ranks of one host agree on these, and "IB" may be the start of "IBext". */
static bool torn_in_host(const struct host *host, enum clue clue, const struct sighting *sighting)
{
	if (clue == CLUE_NETWORK)
		EACH(channel, host->clues[CLUE_CHANNEL])
			if (channel->form == FORM_WHOLE && begins_alike(channel, sighting))
				return sighting->count <= CHANCE &&
				       channel->count > sighting->count;
	EACH(other, host->clues[clue])
		if (clue == CLUE_NETWORK || clue == CLUE_CHANNEL ?
			    begins_alike(other, sighting) && stronger(other, sighting) :
			    sighting->count == 1 && other->count > CHANCE)
			return true;
	return false;
}

static void drop_torn(struct hosts hosts, bool torn)
{
	static const enum clue shared[] = { CLUE_VERSION, CLUE_NETWORK, CLUE_CHANNEL,
					    CLUE_PORTS,	  CLUE_SOCKETS, CLUE_BOOTSTRAP };

	for (enum clue clue = 0; clue < CLUE_COUNT; clue++)
		drop_torn_values(hosts, clue, torn);
	EACH(host, hosts)
		for (size_t i = 0; i < COUNT(shared); i++) {
			struct sightings kept = { 0 };

			EACH(sighting, (*host)->clues[shared[i]])
				if (!torn_in_host(*host, shared[i], sighting))
					PUSH(kept, *sighting);
			(*host)->clues[shared[i]] = kept;
		}
}

static struct rank *rank_at(struct job *job, long rank)
{
	while ((long)job->ranks.n <= rank)
		PUSH(job->ranks, (struct rank){ 0 });
	return &job->ranks.at[rank];
}

static struct host *host_called(struct job *job, struct index *index, const struct host_name *name)
{
	if (!name)
		return job->unnamed;

	size_t number = index_of_text(index, name->text);
	if (number == job->hosts.n) {
		PUSH(job->hosts, NEW(struct host));
		job->hosts.at[number]->name = name->text;
	}
	return job->hosts.at[number];
}

/* A line that names only a rank counts for that rank's host. */
static void add_unnamed(struct job *job, const struct process *process)
{
	struct rank *rank = process->rank >= 0 ? rank_at(job, process->rank) : NULL;

	add_process(rank && rank->host ? rank->host : job->unnamed, process, true);
	EACH(seen, process->seen)
		if (rank && seen->signature->fault)
			PUSH(rank->symptoms, *seen);
}

struct job job_of(struct processes processes, struct real_names names)
{
	struct job job = { .unnamed = NEW(struct host), .torn = names.torn };
	struct index index = { 0 };
	long ranks = 0;

	EACH(process, processes)
		ranks = (*process)->ranks > ranks ? (*process)->ranks : ranks;
	if (ranks)
		rank_at(&job, ranks - 1);
	EACH(each, processes) {
		const struct process *process = *each;

		if (!process->host)
			continue;

		const struct host_name *name = names.of[process->host->number];
		/* Such a stray line may have landed in another job than its host's. */
		if (name != process->host && !process->ranks && !has_fault(process))
			continue;

		struct host *host = host_called(&job, &index, name);
		add_process(host, process, name == process->host);
		if (name && ranks && process->ranks == ranks)
			job.ranks.at[process->rank].host = host;
	}
	EACH(process, processes)
		if (!(*process)->host)
			add_unnamed(&job, *process);
	job.sized = ranks;
	if (!job.hosts.n)
		PUSH(job.hosts, job.unnamed);
	drop_torn(job.hosts, job.torn);
	return job;
}

bool job_shows(const struct job *job, enum clue clue)
{
	EACH(host, job->hosts)
		if ((*host)->clues[clue].n)
			return true;
	return false;
}

static const struct sighting *host_symptom(const struct host *host, enum finding_code code)
{
	EACH(symptom, host->symptoms)
		if (symptom->signature->code == code)
			return symptom;
	return NULL;
}

const struct sighting *job_symptom(const struct job *job, enum finding_code code)
{
	EACH(host, job->hosts)
		if (host_symptom(*host, code))
			return host_symptom(*host, code);
	return host_symptom(job->unnamed, code);
}

bool job_crosses_hosts(const struct job *job)
{
	EACH(host, job->hosts)
		EACH(nodes, (*host)->clues[CLUE_NODES])
			if (!text_equal(nodes->value, "1"))
				return true;
	if (job_shows(job, CLUE_CHANNEL) || job_shows(job, CLUE_GID))
		return true;
	/* An excerpt may show only one host of several. */
	return !job_shows(job, CLUE_NODES) && (job->hosts.n > 1 || job->ranks.n > USUAL_GPUS ||
					       job_symptom(job, FINDING_UNREACHABLE));
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the rules on a job, and puts causes before their consequences. */
#include <string.h>

#include "tools/logs/diagnosis.h"

void add_for_group(struct findings *found, struct finding finding, struct group group)
{
	finding.line = group.sighting.line;
	if (!group.hosts.n)
		PUSH(*found, finding);
	EACH(host, group.hosts) {
		finding.node = *host;
		PUSH(*found, finding);
	}
}

/* A group without hosts stands for any. */
static const char *value_in(const struct job *job, struct group group, const char *variable)
{
	EACH(host, job->hosts) {
		if (group.hosts.n && !text_equal((*host)->name, group.hosts.at[0]))
			continue;
		if (host_setting(*host, variable).value)
			return host_setting(*host, variable).value;
	}
	return host_setting(job->unnamed, variable).value;
}

/* These values only ask for what NCCL does anyway. */
static bool is_default(const char *name, const char *value)
{
	return text_equal(value, "-1") ||
	       (text_equal(value, "0") && (strstr(name, "_DISABLE") || strstr(name, "COLLNET")));
}

struct finding with_suspects(const struct job *job, struct finding finding, const char *variables,
			     struct group group)
{
	const char *list = variables ? variables : explanation_of(finding.code)->suspects;
	struct strings names = text_split(list ? list : "", " "), set = { 0 };

	EACH(name, names) {
		const char *value = value_in(job, group, *name);

		if (value && !is_default(*name, value))
			PUSH(set, fmt("%s=%s", *name, value));
	}
	if (set.n)
		finding.fact = fmt("%s; suspect %s, which the log shows to be set", finding.fact,
				   strings_join(set, " or "));
	return finding;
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

static struct sighting left_init_unfinished(const struct host *host)
{
	return host->clues[CLUE_INIT_DONE].n ? (struct sighting){ 0 } :
					       host_clue(host, CLUE_INIT_STARTED);
}

/* The line that ends init may also be missing because Ray left it out, or because it was torn. */
static void find_unfinished_init(const struct job *job, struct findings *found)
{
	struct groups groups = groups_by(job->hosts, left_init_unfinished);

	if (findings_fatal(*found) || job_symptom(job, FINDING_LINES_MISSING))
		return;

	struct finding finding = explained(FINDING_INIT_UNFINISHED, NULL);
	if (job->torn && (job_shows(job, CLUE_INIT_DONE) || job_shows(job, CLUE_CHANNEL)))
		finding.severity = SEVERITY_NOTE;
	EACH(group, groups)
		add_for_group(found, with_suspects(job, finding, NULL, *group), *group);
}

static struct findings in_order(struct findings found)
{
	struct findings ordered = { 0 };
	enum severity gravest = SEVERITY_NOTE;

	for (const struct explanation *cause = explanations;
	     cause < explanations + explanation_count; cause++) {
		enum severity before = gravest;

		EACH(each, found) {
			struct finding finding = *each;

			if (finding.code != cause->code ||
			    (cause->role == ROLE_VAGUE && before >= finding.severity))
				continue;
			if (cause->role == ROLE_EFFECT && before == SEVERITY_ERROR)
				finding.severity = SEVERITY_NOTE;
			if (finding.severity > gravest)
				gravest = finding.severity;
			PUSH(ordered, finding);
		}
	}
	return ordered;
}

struct findings job_diagnose(const struct job *job)
{
	struct findings found = { 0 };

	compare_hosts(job, &found);
	explain_tcp(job, &found);
	name_stuck_ranks(job, &found);
	explain_symptoms(job, &found);
	find_unfinished_init(job, &found);
	return in_order(found);
}

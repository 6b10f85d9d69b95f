// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports on each job: what its hosts used, and the findings, causes before consequences. */
#include "tools/logs/diagnosis.h"

static const struct topic {
	const char *name;
	topic_reader *read;
	const char *hint;
} topics[] = {
	{ "version", host_version, "needs NCCL_DEBUG=INFO" },
	{ "transport", host_transport, "needs NCCL_DEBUG=INFO, and INIT in NCCL_DEBUG_SUBSYS" },
	{ "ports", host_ports, "needs NCCL_DEBUG=INFO, and INIT in NCCL_DEBUG_SUBSYS" },
	{ "gid", host_gid, "needs NET in NCCL_DEBUG_SUBSYS, and a connection" },
	{ "class", host_class,
	  "0 by default; else needs ENV in NCCL_DEBUG_SUBSYS, and a connection" },
	{ "bootstrap", host_bootstrap, "needs NCCL_DEBUG=INFO, and INIT in NCCL_DEBUG_SUBSYS" },
	{ "gpudirect", host_gpudirect, "needs NET in NCCL_DEBUG_SUBSYS, or a connection" },
};

static void summarise(const struct job *job, struct log_report *report)
{
	for (const struct topic *topic = topics; topic < topics + COUNT(topics); topic++) {
		struct groups groups = groups_by(job, topic->read);
		struct sighting unnamed = topic->read(job->unnamed);

		/* Older releases print their version without a host, and only on the first rank. */
		if (unnamed.value && !groups.n)
			groups_add(&groups, job->unnamed, unnamed);
		else if (groups.silent.n)
			PUSH(groups, (struct group){ .hosts = groups.silent });
		EACH(group, groups)
			PUSH(report->facts,
			     (struct log_fact){ topic->name, group->hosts, group->sighting.value,
						group->sighting.value ? NULL : topic->hint,
						group->sighting.line });
	}
}

static struct sighting left_init_unfinished(const struct host *host)
{
	return host->clues[CLUE_INIT_DONE].n ? (struct sighting){ 0 } :
					       host_clue(host, CLUE_INIT_STARTED);
}

/* The line that ends init may also be missing because Ray left it out, or because it was torn. */
static void find_unfinished_init(const struct job *job, struct findings *found)
{
	struct groups groups = groups_by(job, left_init_unfinished);

	if (findings_fatal(*found) || job_symptom(job, FINDING_LINES_MISSING))
		return;

	struct finding finding = explained(FINDING_INIT_UNFINISHED, NULL);
	if (job->torn && (job_shows(job, CLUE_INIT_DONE) || job_shows(job, CLUE_GPUDIRECT)))
		finding.severity = SEVERITY_NOTE;
	EACH(group, groups)
		add_for_group(found, with_suspects(job, finding, NULL, *group), *group);
}

static struct findings diagnose(const struct job *job)
{
	struct findings found = { 0 };

	compare_hosts(job, &found);
	explain_tcp(job, &found);
	explain_symptoms(job, &found);
	name_stuck_ranks(job, &found);
	repeat_own_lines(job, &found);
	find_unfinished_init(job, &found);
	return in_order(job, found);
}

struct log_reports logs_report(struct logs *logs)
{
	logs_judge_names(logs);

	struct job_processes jobs = logs_jobs(logs);
	struct log_reports reports = { 0 };

	EACH(processes, jobs) {
		struct job job = job_of(*processes, logs->torn);
		struct log_report report = { .start = processes->at[0]->start,
					     .findings = diagnose(&job) };

		EACH(host, job.hosts)
			if ((*host)->name)
				PUSH(report.hosts, (*host)->name);
		summarise(&job, &report);
		PUSH(reports, report);
	}
	return reports;
}

struct strings logs_next_hosts(struct findings findings, size_t *next)
{
	const struct finding *first = &findings.at[*next];
	struct strings hosts = { 0 };

	for (; *next < findings.n && findings.at[*next].code == first->code &&
	       text_equal(findings.at[*next].line.text, first->line.text) &&
	       text_equal(findings.at[*next].fact, first->fact);
	     ++*next)
		if (findings.at[*next].node)
			PUSH(hosts, findings.at[*next].node);
	return hosts;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports on each job: what its hosts used, and the findings, causes before consequences. */
#include "tools/logs/job.h"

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

struct log_reports logs_report(struct logs *logs)
{
	logs_judge_names(logs);

	struct job_processes jobs = logs_jobs(logs);
	struct log_reports reports = { 0 };

	EACH(processes, jobs) {
		struct job job = job_of(*processes, logs->torn);

		compare_hosts(&job);
		explain_tcp(&job);
		explain_symptoms(&job);
		name_stuck_ranks(&job);
		repeat_own_lines(&job);
		find_unfinished_init(&job);

		struct log_report report = { processes->at[0]->start, .findings = in_order(&job) };
		EACH(host, job.hosts)
			if ((*host)->name)
				PUSH(report.hosts, (*host)->name);
		summarise(&job, &report);
		PUSH(reports, report);
	}
	return reports;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Folds the hosts that agree. */
#include <string.h>

#include "tools/logs/host.h"

void groups_add(struct groups *groups, const struct host *host, struct sighting sighting)
{
	struct group group = { .sighting = sighting };

	if (host->name)
		PUSH(group.hosts, host->name);
	PUSH(*groups, group);
}

/* No value comes last. */
static int value_order(const char *a, const char *b)
{
	return a && b ? strverscmp(a, b) : ORDER(!a, !b);
}

static int by_value(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	int order = value_order(a->sighting.value, b->sighting.value);

	return order ? order :
		       value_order(a->hosts.n ? a->hosts.at[0] : NULL,
				   b->hosts.n ? b->hosts.at[0] : NULL);
}

static int by_size(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	if (!a->sighting.value || !b->sighting.value || a->hosts.n == b->hosts.n)
		return by_value(a, b);
	return ORDER(b->hosts.n, a->hosts.n);
}

void groups_merge(struct groups *groups)
{
	struct groups merged = { 0 };

	SORT(*groups, by_value);
	EACH(group, *groups) {
		if (!merged.n || !text_equal(LAST(merged)->sighting.value, group->sighting.value))
			PUSH(merged, *group);
		else if (group->hosts.n)
			PUSH(LAST(merged)->hosts, group->hosts.at[0]);
	}
	SORT(merged, by_size);
	*groups = merged;
}

static struct groups every_group(struct hosts hosts, topic_reader *read)
{
	struct groups groups = { 0 };

	EACH(host, hosts)
		groups_add(&groups, *host, read(*host));
	groups_merge(&groups);
	return groups;
}

struct groups groups_by(struct hosts hosts, topic_reader *read)
{
	struct groups groups = every_group(hosts, read);

	KEEP(group, groups, group->sighting.value);
	return groups;
}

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
		struct groups groups = every_group(job->hosts, topic->read);
		struct sighting unnamed = topic->read(job->unnamed);

		/* Older releases print their version without a host, and only on the first rank. */
		if (unnamed.value && (!groups.n || !groups.at[0].sighting.value)) {
			groups.n = 0;
			groups_add(&groups, job->unnamed, unnamed);
		}
		KEEP(group, groups, group->hosts.n || group->sighting.value);
		EACH(group, groups)
			PUSH(report->facts,
			     (struct log_fact){ topic->name, group->hosts, group->sighting.value,
						group->sighting.value ? NULL : topic->hint,
						group->sighting.line });
	}
}

struct log_reports logs_report(const struct logs *logs)
{
	struct real_names names = logs_real_names(logs);
	struct job_processes jobs = logs_jobs(logs, names);
	struct log_reports reports = { 0 };

	EACH(processes, jobs) {
		struct job job = job_of(*processes, names);
		struct log_report report = { .start = processes->at[0]->start,
					     .findings = job_diagnose(&job) };

		EACH(host, job.hosts)
			if ((*host)->name)
				PUSH(report.hosts, (*host)->name);
		strings_sort(&report.hosts);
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

const char *logs_level(enum severity severity)
{
	return severity == SEVERITY_ERROR   ? "error" :
	       severity == SEVERITY_WARNING ? "warning" :
					      "note";
}

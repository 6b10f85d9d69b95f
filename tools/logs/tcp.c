// SPDX-License-Identifier: GPL-2.0-or-later
/* Says why a host sends its data over TCP. NCCL tries a plugin first, then verbs. */
#include <strings.h>

#include "tools/logs/diagnosis.h"

/* libibverbs writes without a host's name. The table of signatures has the surest reason first. */
static struct sighting surest(const struct job *job, const struct host *host, enum clue clue)
{
	const struct host *hosts[] = { host, job->unnamed };
	struct sighting best = { 0 };

	for (size_t i = 0; i < COUNT(hosts); i++)
		EACH(reason, hosts[i]->clues[clue])
			if (!best.signature || reason->signature < best.signature)
				best = *reason;
	return best;
}

static struct sighting why_not_verbs(const struct job *job, const struct host *host)
{
	struct sighting disable = host_setting(host, "NCCL_IB_DISABLE");
	struct sighting filter = host_setting(host, "NCCL_IB_HCA");
	struct sighting library = surest(job, host, CLUE_NO_VERBS);

	if (disable.value && !text_equal(disable.value, "0"))
		return reworded(disable, "NCCL_IB_DISABLE is set");
	if (library.value || !host->clues[CLUE_NO_DEVICE].n)
		return library;
	if (filter.value)
		return reworded(filter, fmt("no active port matches NCCL_IB_HCA=%s", filter.value));
	return host_clue(host, CLUE_NO_DEVICE);
}

static struct sighting why_not_plugin(const struct job *job, const struct host *host)
{
	struct sighting asked = host_setting(host, "NCCL_NET_PLUGIN");

	if (asked.value && strcasecmp(asked.value, "none") == 0)
		return reworded(asked, "NCCL_NET_PLUGIN=none turns any plugin off");
	return surest(job, host, CLUE_NO_PLUGIN);
}

static struct sighting reason_for_tcp(const struct job *job, const struct host *host)
{
	struct sighting net = host_setting(host, "NCCL_NET");
	struct sighting plugin = why_not_plugin(job, host), verbs = why_not_verbs(job, host);

	if (net.value && strcasecmp(net.value, "Socket") == 0)
		return reworded(net, "NCCL_NET is set");
	if (plugin.value && verbs.value)
		return reworded(plugin.name ? verbs : plugin,
				fmt("%s, and %s", plugin.value, verbs.value));
	if (plugin.value || verbs.value)
		return plugin.value ? plugin : verbs;
	return reworded(host_transport(host), "the log does not say why, as with NCCL_NET=Socket");
}

static const char *remedy_for(struct sighting reason, const char *usual)
{
	if (text_equal(reason.name, "NCCL_IB_HCA"))
		return "compare NCCL_IB_HCA with the ports that \"snccl show\" lists there, or remove it; "
		       "a container needs /dev/infiniband and rdma-core";
	if (reason.name)
		return "unless TCP is meant, remove that variable";
	return reason.signature->remedy ? reason.signature->remedy : usual;
}

/* Such a reason shows that the host was meant to use RDMA, so an excerpt may be of a larger job. */
static bool unintended(struct sighting reason)
{
	if (!reason.signature->fault)
		return text_equal(reason.name, "NCCL_IB_HCA");
	return !(reason.source & FROM_INFO) || reason.signature->clue == CLUE_NO_PLUGIN;
}

void explain_tcp(const struct job *job, struct findings *found)
{
	struct groups groups = { 0 };

	EACH(host, job->hosts)
		if (host_uses_tcp(*host))
			groups_add(&groups, *host, reason_for_tcp(job, *host));
	SORT(groups, groups_by_size);
	EACH(group, groups) {
		struct finding finding = explained(FINDING_TCP_FALLBACK, group->sighting.value);

		finding.remedy = remedy_for(group->sighting, finding.remedy);
		if (!job_crosses_hosts(job) &&
		    (job_shows(job, CLUE_NODES) || job_shows(job, CLUE_FINISHED) ||
		     !unintended(group->sighting))) {
			finding.severity = SEVERITY_NOTE;
			finding.fact = fmt("between hosts, %s", finding.fact);
		}
		add_for_group(found, finding, *group);
	}
}

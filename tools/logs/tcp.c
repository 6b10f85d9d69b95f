// SPDX-License-Identifier: GPL-2.0-or-later
/* Says why a host sends its data over TCP. NCCL tries a plugin first, then verbs. */
#include "tools/logs/job.h"

/* libibverbs writes without a host's name. The table of signatures has the surest reason first. */
static struct sighting surest(const struct host *host, enum clue clue)
{
	const struct host *hosts[] = { host, host->unnamed };
	struct sighting best = { 0 };

	for (size_t i = 0; i < COUNT(hosts); i++)
		EACH(reason, hosts[i]->clues[clue])
			if (!best.signature || reason->signature < best.signature)
				best = *reason;
	return best;
}

static struct sighting why_not_verbs(const struct host *host)
{
	struct sighting disable = host_setting(host, "NCCL_IB_DISABLE");
	struct sighting filter = host_setting(host, "NCCL_IB_HCA");
	struct sighting library = surest(host, CLUE_NO_VERBS);

	if (disable.value && !text_equal(disable.value, "0"))
		return reworded(disable, "NCCL_IB_DISABLE is set");
	if (library.value || !host->clues[CLUE_NO_DEVICE].n)
		return library;
	if (filter.value)
		return reworded(filter, fmt("no active port matches NCCL_IB_HCA=%s", filter.value));
	return host_clue(host, CLUE_NO_DEVICE);
}

static struct sighting why_not_plugin(const struct host *host)
{
	struct sighting asked = host_setting(host, "NCCL_NET_PLUGIN");

	if (asked.value && strcasecmp(asked.value, "none") == 0)
		return reworded(asked, "NCCL_NET_PLUGIN=none turns any plugin off");
	return surest(host, CLUE_NO_PLUGIN);
}

static struct sighting reason_for_tcp(const struct host *host)
{
	struct sighting net = host_setting(host, "NCCL_NET");
	struct sighting plugin = why_not_plugin(host), verbs = why_not_verbs(host);

	if (!host_uses_tcp(host))
		return (struct sighting){ 0 };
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

void explain_tcp(struct job *job)
{
	struct groups groups = groups_by(job, reason_for_tcp);

	EACH(group, groups) {
		struct sighting reason = group->sighting;
		struct finding *finding =
			add_finding(job, FINDING_TCP_FALLBACK, reason.value, *group);

		finding->remedy = remedy_for(reason, finding->remedy);
		if (!job_crosses_hosts(job) &&
		    (job_shows(job, CLUE_NODES) || job_shows(job, CLUE_FINISHED) ||
		     !unintended(reason))) {
			finding->severity = SEVERITY_NOTE;
			finding->fact = fmt("between hosts, %s", finding->fact);
		}
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the faults that no line states: those in what hosts use, alone or beside each other. */
#include "nccl/variable.h"
#include "tools/logs/job.h"

#define MAX_LISTED_GROUPS 4

/* Reports the hosts outside the largest group, or all if no group is the largest. */
static void add_difference(struct job *job, enum finding_code code, const char *subject,
			   struct groups groups)
{
	struct strings parts = { 0 };

	if (groups.n < 2)
		return;

	/* A line that tells of the same fault proves that it did harm. */
	const struct sighting *symptom = job_symptom(job, code);
	struct group odd = { .sighting = symptom ? *symptom : LAST(groups)->sighting };
	bool tie = groups.at[0].hosts.n == groups.at[1].hosts.n;
	EACH(group, groups) {
		if (parts.n < MAX_LISTED_GROUPS)
			PUSH(parts,
			     fmt("%s on %s", group->sighting.value, hostlist_brief(group->hosts)));
		if (tie || group != groups.at)
			strings_append(&odd.hosts, group->hosts);
	}
	strings_sort(&odd.hosts);
	if (groups.n > parts.n)
		PUSH(parts, "...");
	add_finding(job, code, fmt("%s%s", subject, strings_join(parts, "; ")), odd);
}

/* The value that the reader gives is the finding's detail, unless it is empty. */
static void add_each(struct job *job, enum finding_code code, topic_reader *read, bool harmless)
{
	struct groups groups = groups_by(job, read);

	EACH(group, groups) {
		const char *detail = *group->sighting.value ? group->sighting.value : NULL;
		struct finding *finding = add_finding(job, code, detail, *group);

		finding->severity = harmless ? SEVERITY_NOTE : finding->severity;
		add_suspects(job, NULL);
	}
}

static void compare_networks(struct job *job)
{
	struct groups layers = groups_by(job, host_link_layer);

	add_difference(job, FINDING_VERSION_MISMATCH, "", groups_by(job, host_version));
	add_difference(job, FINDING_TRANSPORT_MISMATCH, "", groups_by(job, host_transport));
	add_difference(job, FINDING_PORT_COUNT_MISMATCH, "", groups_by(job, host_port_count));
	add_difference(job, FINDING_LINK_LAYER_MISMATCH, "", layers);
	if (layers.n != 1 || !strstr(layers.at[0].sighting.value, " and "))
		return;

	/* Such a job works for as long as NCCL happens to pair like with like. */
	const struct sighting *symptom = job_symptom(job, FINDING_LINK_LAYER_MISMATCH);
	struct group all = { symptom ? *symptom : layers.at[0].sighting, layers.at[0].hosts };
	add_finding(job, FINDING_LINK_LAYER_MISMATCH, "each host has both", all)->severity =
		error_if(symptom);
}

/* NCCL logs a variable when it first reads it, so a host's silence about one proves nothing. */
static void judge_setting(struct job *job, const char *name)
{
	struct groups groups = { 0 };
	struct advice advice;

	EACH(host, job->hosts)
		groups_add(&groups, *host, host_setting(*host, name));
	SORT(groups, groups_by_size);
	if (variable_must_match(name))
		add_difference(job, FINDING_SETTING_MISMATCH, fmt("%s is ", name), groups);
	EACH(group, groups) {
		const char *value = group->sighting.value;

		if (!variable_harmful(name, value, &advice))
			continue;

		struct finding *finding = add_finding(job, FINDING_BAD_SETTING, NULL, *group);
		finding->fact = fmt("%s=%s %s", name, value, advice.problem);
		finding->remedy = advice.remedy;
	}
}

static void judge_settings(struct job *job)
{
	struct strings names = { 0 };

	EACH(host, job->hosts)
		EACH(setting, (*host)->clues[CLUE_SETTING])
			if (!strings_have(names, setting->name) && variable_known(setting->name))
				PUSH(names, setting->name);
	strings_sort(&names);
	EACH(name, names)
		judge_setting(job, *name);
}

static struct sighting only_if(bool condition, struct sighting sighting)
{
	return reworded(sighting, condition && sighting.value ? "" : NULL);
}

static struct sighting lacks_gpudirect(const struct host *host)
{
	struct sighting state = host_gpudirect(host);

	return only_if(text_equal(state.value, "off") && !host_uses_tcp(host), state);
}

static struct sighting has_gid_zero(const struct host *host)
{
	return only_if(text_equal(host_gid(host).value, "0"), host_gid(host));
}

/* Without an address if the log does not show it. */
static struct endpoint bootstrap_of(const struct host *host)
{
	struct log_endpoints all = host_endpoints(host, CLUE_BOOTSTRAP);

	return all.n ? all.at[0] : (struct endpoint){ 0 };
}

static struct sighting bootstraps_locally(const struct host *host)
{
	struct endpoint end = bootstrap_of(host);

	/* An IPv6 link-local address does reach the hosts on its link. */
	return only_if(end.address && !address_routable(end.parsed) &&
			       !text_after(end.address, "fe80"),
		       host_bootstrap(host));
}

static struct sighting bootstrap_address(const struct host *host)
{
	return reworded(host_bootstrap(host), bootstrap_of(host).address);
}

/* The log has no masks, so only addresses that are far apart count as different networks. */
static struct sighting bootstrap_network(const struct host *host)
{
	struct address address = bootstrap_of(host).parsed;
	struct sighting name = host_bootstrap(host);

	address.prefix = address.family == 4 ? 16 : 48;
	return reworded(name, address.family ? fmt("%s in %s", name.value,
						   address_cidr(address_subnet(address))) :
					       NULL);
}

static void compare_bootstrap(struct job *job)
{
	struct groups addresses = groups_by(job, bootstrap_address);
	struct groups networks = groups_by(job, bootstrap_network);
	size_t before = job->found.n;
	bool apart = false;

	add_each(job, FINDING_LOCAL_BOOTSTRAP, bootstraps_locally, false);
	/* Hosts that finished init did reach each other, whatever a torn line says. */
	if (job->found.n == before && addresses.n && addresses.at[0].hosts.n > 1 &&
	    !job_shows(job, CLUE_INIT_DONE))
		add_finding(job, FINDING_LOCAL_BOOTSTRAP,
			    fmt("they all have %s", addresses.at[0].sighting.value),
			    addresses.at[0]);
	EACH(network, networks)
		apart |= !text_equal(strrchr(network->sighting.value, ' '),
				     strrchr(networks.at[0].sighting.value, ' '));
	/* One name in many subnets is a routed network. */
	if (apart && groups_by(job, host_bootstrap).n > 1)
		add_difference(job, FINDING_BOOTSTRAP_MISMATCH, "", networks);
}

static struct sighting virtual_interfaces(const struct host *host)
{
	struct strings patterns = text_split(
		"lo docker* br-* veth* virbr* cni* flannel* cali* cilium* lxc* tunl* kube-* nodelocaldns",
		" ");
	struct log_endpoints endpoints = host_endpoints(host, CLUE_SOCKETS);
	struct strings names = { 0 };

	EACH(end, endpoints)
		if (strings_match(patterns, end->interface))
			strings_add_once(&names, end->interface);
	return reworded(host_clue(host, CLUE_SOCKETS),
			names.n && host_uses_tcp(host) ? hostlist_brief(names) : NULL);
}

/* Older releases and tracebacks give the version without a host. Two matter if the job failed. */
static void compare_unnamed_versions(struct job *job)
{
	struct sightings seen = job->unnamed->clues[CLUE_VERSION];

	/* PyTorch has printed 2.11.4 as 21.1.4. */
	EACH(version, seen)
		if (!text_after(version->value, "2."))
			return;
	if (seen.n > 1 && groups_by(job, host_version).n < 2 &&
	    (job_symptom(job, FINDING_GARBLED_BOOTSTRAP) ||
	     job_symptom(job, FINDING_CALL_MISMATCH) || job_symptom(job, FINDING_NCCL_ERROR)))
		add_finding(job, FINDING_VERSION_MISMATCH, host_version(job->unnamed).value,
			    (struct group){ .sighting = *LAST(seen) });
}

void compare_hosts(struct job *job)
{
	compare_unnamed_versions(job);
	if (job_crosses_hosts(job)) {
		compare_networks(job);
		compare_bootstrap(job);
		/* NCCL chooses among interfaces by their place on the bus, so a job may get by. */
		add_each(job, FINDING_VIRTUAL_INTERFACE, virtual_interfaces,
			 job_shows(job, CLUE_INIT_DONE) && !job_symptom(job, FINDING_UNREACHABLE) &&
				 !job_symptom(job, FINDING_REFUSED));
		add_each(job, FINDING_NO_GPUDIRECT, lacks_gpudirect, false);
		add_each(job, FINDING_GID_ZERO, has_gid_zero, false);
	}
	judge_settings(job);
}

static struct sighting left_init_unfinished(const struct host *host)
{
	return only_if(!host->clues[CLUE_INIT_DONE].n, host_clue(host, CLUE_INIT_STARTED));
}

/* The line that ends init may also be missing because Ray left it out, or because it was torn. */
void find_unfinished_init(struct job *job)
{
	if (!findings_fatal(job->found) && !job_symptom(job, FINDING_LINES_MISSING))
		add_each(job, FINDING_INIT_UNFINISHED, left_init_unfinished,
			 job->torn && (job_shows(job, CLUE_INIT_DONE) ||
				       job_shows(job, CLUE_GPUDIRECT)));
}

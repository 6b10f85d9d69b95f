// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the causes: those that a line names, and those that show only beside other hosts. */
#include <string.h>

#include "nccl/variable.h"
#include "tools/logs/host.h"
#include "util/address.h"
#include "util/hostlist.h"

#define MAX_LISTED_GROUPS 4

struct draft {
	enum severity level;
	struct strings hosts;
	const char *problem;
	const char *remedy;
	struct file_line line;
};

struct diagnosis {
	const struct logs *logs;
	VEC(struct draft) found[CAUSE_COUNT];
};

/* The detail may be NULL. */
static struct draft *add(struct diagnosis *diagnosis, enum cause cause, struct group group,
			 const char *detail)
{
	const struct explanation *known = &explanations[cause];

	PUSH(diagnosis->found[cause],
	     (struct draft){ known->severity, group.hosts,
			     detail ? fmt("%s: %s", known->problem, detail) : known->problem,
			     known->remedy ? known->remedy : finding_kinds[known->code].remedy,
			     group.sighting.line });
	return LAST(diagnosis->found[cause]);
}

/* Within one host the network is not used, so its faults there do not matter. */
static bool crosses_hosts(const struct logs *logs)
{
	bool counted = false;

	EACH(host, logs->hosts) {
		EACH(nodes, (*host)->clues[CLUE_NODES])
			if (!text_equal(nodes->value, "1"))
				return true;
		if ((*host)->clues[CLUE_CHANNEL].n || (*host)->clues[CLUE_GID].n)
			return true;
		counted |= (*host)->clues[CLUE_NODES].n > 0;
	}
	return !counted && logs->hosts.n > 1;
}

/* Reports the hosts outside the largest group, or all if no group is the largest. */
static void add_difference(struct diagnosis *diagnosis, enum cause cause, const char *subject,
			   struct groups groups)
{
	struct strings parts = { 0 };

	if (groups.n < 2)
		return;

	struct group odd = { .sighting = LAST(groups)->sighting };
	bool tie = groups.at[0].hosts.n == groups.at[1].hosts.n;
	EACH(group, groups) {
		if (parts.n < MAX_LISTED_GROUPS)
			PUSH(parts,
			     fmt("%s on %s", group->sighting.value, hostlist_brief(group->hosts)));
		if (tie || group != groups.at)
			EACH(name, group->hosts)
				PUSH(odd.hosts, *name);
	}
	strings_sort(&odd.hosts);
	add(diagnosis, cause, odd,
	    fmt("%s%s%s", subject, strings_join(parts, "; "), groups.n > parts.n ? "; ..." : ""));
}

static void compare_hosts(struct diagnosis *diagnosis)
{
	struct hosts hosts = diagnosis->logs->hosts;
	struct groups layers = groups_by(hosts, host_link_layer);

	add_difference(diagnosis, CAUSE_VERSION_MISMATCH, "", groups_by(hosts, host_version));
	add_difference(diagnosis, CAUSE_TRANSPORT_MISMATCH, "", groups_by(hosts, host_transport));
	add_difference(diagnosis, CAUSE_PORT_COUNT_MISMATCH, "", groups_by(hosts, host_port_count));
	add_difference(diagnosis, CAUSE_LINK_LAYER_MISMATCH, "", layers);
	/* Such a job works for as long as NCCL happens to pair like with like. */
	if (layers.n == 1 && strstr(layers.at[0].sighting.value, " and "))
		add(diagnosis, CAUSE_LINK_LAYER_MISMATCH, layers.at[0], "each host has both")
			->level = SEVERITY_WARNING;
}

/* NCCL logs a variable when it first reads it, so a host's silence about one proves nothing. */
static void judge_setting(struct diagnosis *diagnosis, const char *name)
{
	struct groups groups = { 0 };
	struct advice advice;

	EACH(host, diagnosis->logs->hosts)
		if (host_setting(*host, name).value)
			groups_add(&groups, *host, host_setting(*host, name));
	groups_merge(&groups);
	if (variable_must_match(name))
		add_difference(diagnosis, CAUSE_SETTING_MISMATCH, fmt("%s is ", name), groups);
	EACH(group, groups) {
		const char *value = group->sighting.value;

		if (!variable_advise(name, value, &advice) || !advice.level)
			continue;

		struct draft *finding = add(diagnosis, CAUSE_BAD_SETTING, *group, NULL);
		finding->problem = fmt("%s=%s %s", name, value, advice.problem);
		finding->remedy = advice.remedy;
	}
}

static void judge_settings(struct diagnosis *diagnosis)
{
	struct strings names = { 0 };

	EACH(host, diagnosis->logs->hosts)
		EACH(setting, (*host)->settings)
			if (!strings_have(names, setting->name) && variable_known(setting->name))
				PUSH(names, setting->name);
	strings_sort(&names);
	EACH(name, names)
		judge_setting(diagnosis, *name);
}

static struct sighting because(struct sighting evidence, const char *reason)
{
	evidence.value = reason;
	return evidence;
}

static struct sighting reason_for_tcp(const struct host *host)
{
	struct sighting disable = host_setting(host, "NCCL_IB_DISABLE");
	struct sighting net = host_setting(host, "NCCL_NET");
	struct sighting filter = host_setting(host, "NCCL_IB_HCA");

	if (!host_uses_tcp(host))
		return (struct sighting){ 0 };
	if (disable.value && !text_equal(disable.value, "0"))
		return because(disable, "NCCL_IB_DISABLE is set");
	if (net.value)
		return because(net, "NCCL_NET is set");
	if (host->clues[CLUE_NO_LIBRARY].n)
		return host_clue(host, CLUE_NO_LIBRARY);
	if (!host->clues[CLUE_NO_DEVICE].n)
		return because(host_transport(host),
			       "the log does not say why, as with NCCL_NET=Socket");
	return filter.value ? because(filter, "no active port matches NCCL_IB_HCA") :
			      because(host_clue(host, CLUE_NO_DEVICE), "no active port was found");
}

static void explain_tcp(struct diagnosis *diagnosis, bool crosses)
{
	struct groups groups = groups_by(diagnosis->logs->hosts, reason_for_tcp);
	struct sighting library = host_clue(&diagnosis->logs->unnamed, CLUE_NO_LIBRARY);

	EACH(group, groups) {
		bool asked = text_after(group->sighting.value, "NCCL_");

		if (library.value && !asked)
			group->sighting = library;

		struct draft *finding = add(diagnosis, CAUSE_TCP, *group, group->sighting.value);
		if (asked)
			finding->remedy = "unless TCP is meant, remove that variable";
		if (!crosses) {
			finding->level = SEVERITY_NOTE;
			finding->problem = fmt("between hosts, %s", finding->problem);
		}
	}
}

static struct sighting only_if(bool condition, struct sighting sighting)
{
	return condition ? because(sighting, "") : (struct sighting){ 0 };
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

static struct sighting left_init_unfinished(const struct host *host)
{
	return only_if(host->clues[CLUE_INIT_STARTED].n && !host->clues[CLUE_INIT_DONE].n,
		       host_clue(host, CLUE_INIT_STARTED));
}

static struct sighting bootstraps_locally(const struct host *host)
{
	const char *text = host_address(host);
	struct address address;

	/* An IPv6 link-local address does reach the hosts on its link. */
	return only_if(text && address_parse(text, &address) && !address_routable(address) &&
			       !text_after(text, "fe80"),
		       host_bootstrap(host));
}

static void add_each(struct diagnosis *diagnosis, enum cause cause, topic_reader *read)
{
	struct groups groups = groups_by(diagnosis->logs->hosts, read);

	EACH(group, groups)
		add(diagnosis, cause, *group, NULL);
}

static struct sighting bootstrap_address(const struct host *host)
{
	return because(host_bootstrap(host), host_address(host));
}

/* The log has no masks, so only addresses that are far apart count as different networks. */
static struct sighting bootstrap_network(const struct host *host)
{
	struct address address;

	if (!host_address(host) || !address_parse(host_address(host), &address))
		return (struct sighting){ 0 };
	address.prefix = address.family == 4 ? 16 : 48;
	return because(host_bootstrap(host), fmt("%s in %s", host_bootstrap(host).value,
						 address_cidr(address_subnet(address))));
}

static void compare_bootstrap(struct diagnosis *diagnosis)
{
	struct hosts hosts = diagnosis->logs->hosts;
	struct groups addresses = groups_by(hosts, bootstrap_address);
	struct groups networks = groups_by(hosts, bootstrap_network);
	bool apart = false;

	add_each(diagnosis, CAUSE_LOCAL_BOOTSTRAP, bootstraps_locally);
	if (!diagnosis->found[CAUSE_LOCAL_BOOTSTRAP].n && addresses.n &&
	    addresses.at[0].hosts.n > 1)
		add(diagnosis, CAUSE_LOCAL_BOOTSTRAP, addresses.at[0],
		    fmt("they all have %s", addresses.at[0].sighting.value));
	EACH(network, networks)
		apart |= !text_equal(strrchr(network->sighting.value, ' '),
				     strrchr(networks.at[0].sighting.value, ' '));
	/* One name in many subnets is a routed network. */
	if (apart && groups_by(hosts, host_bootstrap).n > 1)
		add_difference(diagnosis, CAUSE_BOOTSTRAP_MISMATCH, "", networks);
}

/* NCCL names a peer by its address, which the peer's own lines turn into a host. */
static const char *peer_in(const struct logs *logs, const char *line)
{
	EACH(host, logs->hosts) {
		struct log_endpoints endpoints = host_endpoints(*host);

		EACH(end, endpoints)
			if (strstr(line, fmt(" %s<", end->address)) ||
			    strstr(line, fmt(" %s%%", end->address)))
				return fmt("%s is %s's %sinterface %s", end->address, (*host)->name,
					   end->bootstrap ? "bootstrap " : "", end->interface);
	}
	return strstr(line, " to fe80:") ? "the address is link-local, which no router passes on" :
					   NULL;
}

static void add_symptom(struct groups *groups, const struct host *host, enum cause cause)
{
	EACH(symptom, host->symptoms)
		if (symptom->cause == cause)
			groups_add(groups, host, (struct sighting){ NULL, "", symptom->line });
}

static void explain_symptoms(struct diagnosis *diagnosis, enum cause cause)
{
	struct groups groups = { 0 };

	EACH(host, diagnosis->logs->hosts)
		add_symptom(&groups, *host, cause);
	add_symptom(&groups, &diagnosis->logs->unnamed, cause);
	groups_merge(&groups);
	if (!groups.n)
		return;

	struct file_line line = groups.at[0].sighting.line;
	/* The comparison of hosts said more, and this line proves that it did harm. */
	if (diagnosis->found[cause].n) {
		diagnosis->found[cause].at[0].level = explanations[cause].severity;
		diagnosis->found[cause].at[0].line = line;
	} else {
		add(diagnosis, cause, groups.at[0], peer_in(diagnosis->logs, line.text));
	}
}

/* Once an error explains the failure, what merely follows from one is only a note. */
static void collect(const struct diagnosis *diagnosis, struct log_report *report)
{
	bool explained = false;

	for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
		EACH(finding, diagnosis->found[cause]) {
			if (cause == CAUSE_INIT_UNFINISHED &&
			    (explained || diagnosis->found[CAUSE_LINES_MISSING].n))
				continue;
			if (explained && cause >= FIRST_CONSEQUENCE)
				finding->level = SEVERITY_NOTE;
			explained |= finding->level == SEVERITY_ERROR;
			for (size_t i = 0; i < finding->hosts.n || !i; i++)
				FIND(&report->findings, explanations[cause].code,
				     finding->hosts.n ? finding->hosts.at[i] : NULL,
				     finding->problem, .remedy = finding->remedy,
				     .severity = finding->level, .line = finding->line);
		}
}

void logs_diagnose(const struct logs *logs, struct log_report *report)
{
	struct diagnosis diagnosis = { .logs = logs };
	bool crosses = crosses_hosts(logs);

	if (crosses) {
		compare_hosts(&diagnosis);
		compare_bootstrap(&diagnosis);
		add_each(&diagnosis, CAUSE_NO_GPUDIRECT, lacks_gpudirect);
		add_each(&diagnosis, CAUSE_GID_ZERO, has_gid_zero);
	}
	judge_settings(&diagnosis);
	explain_tcp(&diagnosis, crosses);
	add_each(&diagnosis, CAUSE_INIT_UNFINISHED, left_init_unfinished);
	for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
		explain_symptoms(&diagnosis, cause);
	collect(&diagnosis, report);
}

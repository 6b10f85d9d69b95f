// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/health/health.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "paths.h"
#include "probe/probe.h"
#include "slurm/plugstack.h"
#include "tools/check/check.h"
#include "tools/health/drain.h"
#include "tools/health/history.h"

struct run {
	struct health_options options;
	struct check_result *result;
	const char *node;
	int now;
	struct history history;
	struct slurm_nodes rows; /* the node's own; none if the controller did not tell */
	bool blind;		 /* not all rails were seen, so the node is not known to be well */
};

static void unknown(struct run *run, enum finding_code code, const char *fact, const char *effect)
{
	FIND(&run->result->findings, code, run->node, fact, effect, .severity = SEVERITY_UNKNOWN);
}

/* While the controller is silent, the partitions of the last run stand in. */
static void find_partitions(struct run *run)
{
	const char *error =
		fmt("sinfo lists no node %s, and SLURMD_NODENAME can give its name", run->node);

	slurm_list(run->node, &run->rows, &error);
	KEEP(row, run->rows, text_equal(row->name, run->node));
	if (!run->rows.n) {
		unknown(run, FINDING_SLURM_UNKNOWN, error, "its partitions are unknown");
		return;
	}
	run->history.partitions = (struct strings){ 0 };
	EACH(row, run->rows)
		PUSH(run->history.partitions, row->partition);
}

static struct plugstack find_plugstack(struct run *run)
{
	const char *slurm_conf = slurm_conf_path();
	struct plugstack plugstack = plugstack_read(
		slurm_conf || !run->rows.n ? slurm_conf : slurm_setting("SLURM_CONF", NULL));

	if (!plugstack.found)
		unknown(run, FINDING_SLURM_UNKNOWN, "no plugstack.conf with snccl's line was found",
			fmt("the policy is taken from %s", plugstack.config));
	return plugstack;
}

/* After a reboot, only the drain's reason still says that a port was a rail. */
static void recall(const struct run *run, struct local *local)
{
	const char *reason = run->rows.n && drain_is_ours(run->rows.at) ? run->rows.at->reason : "";

	EACH(rail, run->history.rails)
		PUSH(local->known_rails, port_name(rail->device, rail->number));
	EACH(port, local->query.inventory->ports)
		if (strstr(reason, fmt(" %s", port_name(port->device, port->number))))
			PUSH(local->known_rails, port_name(port->device, port->number));
}

/* The node must serve the jobs of each of its partitions. Nobody's environment has a say. */
static bool find_rails(struct run *run, struct plugstack plugstack, struct local *local,
		       const char **error)
{
	static const char *const no_environment[] = { NULL };
	const struct site *site = site_load(SNCCL_PROFILES, plugstack.config);
	struct strings errors = site_errors(site);
	struct strings partitions = run->history.partitions;

	if (errors.n)
		return failure(error, "%s", errors.at[0]);
	recall(run, local);
	if (!partitions.n)
		PUSH(partitions, NULL);
	EACH(partition, partitions) {
		struct policy_query query = { run->node, *partition,
					      .default_profiles = plugstack.default_profiles };
		struct policy policy;

		if (!local_policy(site, query, &policy, error))
			return false;
		local_add_rails(local, &policy, no_environment);
		if (policy.fabric != FABRIC_TCP && policy.fabric != FABRIC_EXTERNAL)
			links_find_vanished(local->query.inventory, &policy, &run->history,
					    &local->findings);
	}
	return true;
}

static struct findings errors_of(const struct check_result *result)
{
	struct findings errors = { 0 };

	findings_append(&errors, result->blamed);
	findings_append(&errors, result->findings);
	KEEP(finding, errors, finding->severity == SEVERITY_ERROR);
	return errors;
}

/* A rail that has flapped is up again, so the settling time begins with the run that saw it. */
static bool examine(struct run *run, const char **error)
{
	struct plugstack plugstack = find_plugstack(run);
	struct inventory inventory = probe_node(run->node);
	struct local local = { .query = { &inventory, .for_all_jobs = true } };
	struct flap_rule rule = { run->now, run->options.settle, run->options.drain };

	/* Slurm runs one health check on all nodes, but the policy is for those with GPUs. */
	if (!inventory.gpus.n && !plugstack.all_steps) {
		PUSH(run->result->peers, (struct check_peer){ .name = run->node });
		unknown(run, FINDING_NOT_TESTED, "it has no GPU", "snccl serves no step there");
		run->blind = true;
		return true;
	}
	if (!find_rails(run, plugstack, &local, error))
		return false;
	local_judge(&local, run->result);
	EACH(port, local.query.ports)
		run->blind |= (*port)->access == ACCESS_HUNG;
	if (run->blind)
		unknown(run, FINDING_NOT_TESTED, "a rail gives no answer", NULL);

	bool well = !run->blind && !errors_of(run->result).n;
	struct findings flaps =
		links_judge(&local.query, host_read_links(&local.query), &run->history, rule);
	findings_append(&run->result->blamed, flaps);
	run->history.was_sick |= errors_of(run->result).n > 0;
	if (!well)
		run->history.well_since = NO_TIME;
	else if (flaps.n || run->history.well_since == NO_TIME)
		run->history.well_since = run->now;
	return true;
}

/* Why a node without errors is not trusted yet, or NULL. */
static const char *unsettled(const struct run *run)
{
	int seconds = run->now - run->history.well_since;

	if (run->blind)
		return "not all of its rails can be checked";
	return seconds < run->options.settle ?
		       fmt("it has been well for %d s of %d", seconds, run->options.settle) :
		       NULL;
}

static const char *act(struct run *run)
{
	struct findings errors = errors_of(run->result);

	if (!run->rows.n)
		return errors.n ? "not drained: the controller did not tell of this node" : NULL;
	return drain_update(run->rows.at, errors.n ? drain_reason(errors) : NULL, unsettled(run));
}

static int seconds_since_boot(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return (int)now.tv_sec;
}

bool health_check(struct health_options options, struct health *health, const char **error)
{
	struct run run = { options, &health->result, .node = probe_node_name() };
	const char *trouble;
	int fd = history_open(HISTORY_FOLDER, run.node, &run.history, &trouble);

	run.now = seconds_since_boot();
	find_partitions(&run);

	bool examined = examine(&run, error);
	if (examined && !errors_of(run.result).n && run.history.was_sick) {
		run.history.was_sick = unsettled(&run);
		if (run.history.was_sick && options.settle_given && !options.drain)
			FIND(&run.result->findings, FINDING_SETTLING, run.node, unsettled(&run),
			     .severity = SEVERITY_ERROR);
	}
	if (examined && (fd < 0 || !history_save(fd, run.history, &trouble)))
		FIND(&run.result->findings, FINDING_NOT_TESTED, run.node, trouble,
		     "flaps cannot be seen", geteuid() ? "run it as root" : NULL, SEVERITY_UNKNOWN);
	if (examined && options.drain)
		health->action = act(&run);
	if (fd >= 0)
		close(fd);
	return examined;
}

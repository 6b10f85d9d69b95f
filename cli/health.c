// SPDX-License-Identifier: GPL-2.0-or-later
/* One health check of this node, from finding its policy to draining it. */
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "cli/cli.h"
#include "paths.h"
#include "slurm/plugstack.h"
#include "tools/check/check.h"
#include "tools/health/health.h"

#define DEFAULT_SETTLE_SECONDS 600

/* slurmd gives its scripts no PATH. */
#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

static const char help[] =
	"Usage: snccl health [--drain] [--settle=SECONDS] [--json]\n"
	"\n"
	"Checks this node's rails, for HealthCheckProgram, an Epilog or NHC. It finds the plugin's\n"
	"arguments, the policy and the node's partitions by itself, runs the host checks, and notices\n"
	"rails that flapped or vanished since its last run. Run it as root.\n"
	"\n"
	"  --drain           drain a sick node, and resume it once it is well again. It touches no\n"
	"                    drain but its own, and drains only a small share of any partition\n"
	"  --settle=SECONDS  how long a node must be well before it is resumed (600); without\n"
	"                    --drain, keep failing for that long\n"
	"  --json            print the result as \"snccl check --json\" does, with \"action\"\n";

struct run {
	bool drain;
	bool json;
	long settle;
	bool settle_given; /* then the node has an error until it has settled, even with no drain */
	const char *node;
	int now;
	struct history history;
	struct slurm_nodes rows; /* the node's own; none if the controller did not tell */
	bool blind;		 /* not all rails were seen, so the node is not known to be well */
	struct check_result result;
};

static void unknown(struct run *run, enum finding_code code, const char *fact, const char *effect)
{
	FIND(&run->result.findings, code, run->node, fact, effect, .severity = SEVERITY_UNKNOWN);
}

/* While the controller is silent, the partitions of the last run stand in. */
static void find_partitions(struct run *run)
{
	const char *error =
		fmt("sinfo lists no node %s, and SLURMD_NODENAME can give its name", run->node);

	run->rows = slurm_list(run->node, &error);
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

	/* Slurm runs one health check on all nodes, but the policy is for those with GPUs. */
	if (!inventory.gpus.n && !plugstack.all_steps) {
		PUSH(run->result.peers, (struct check_peer){ .name = run->node });
		unknown(run, FINDING_NOT_TESTED, "it has no GPU", "snccl serves no step there");
		run->blind = true;
		return true;
	}
	if (!find_rails(run, plugstack, &local, error))
		return false;
	local_judge(&local, &run->result);
	EACH(port, local.query.ports)
		run->blind |= (*port)->access == ACCESS_HUNG;
	if (run->blind)
		unknown(run, FINDING_NOT_TESTED, "a rail gives no answer", NULL);

	bool well = !run->blind && !errors_of(&run->result).n;
	struct findings flaps =
		links_judge(&local.query, &run->history, run->now, (int)run->settle, run->drain);
	findings_append(&run->result.blamed, flaps);
	run->history.was_sick |= errors_of(&run->result).n > 0;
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
	return seconds < run->settle ?
		       fmt("it has been well for %d s of %ld", seconds, run->settle) :
		       NULL;
}

static enum exit_code report(struct run *run, const char *action)
{
	if (run->json) {
		json_t *object = check_json(&run->result);

		json_object_set_new(object, "action", json_printable(action));
		json_print(object, stdout);
	} else {
		check_print(&run->result, stdout);
		if (action)
			printf("%s: %s\n", run->node, text_printable(action));
	}
	return check_summarize(&run->result).problems ? EXIT_PROBLEMS : EXIT_FINE;
}

/* With a broken policy nothing is known, and nothing is changed. */
static enum exit_code check(struct run *run)
{
	const char *error;
	const char *trouble;
	struct timespec since_boot;

	if (run->drain && geteuid())
		return cli_refuse("only root may use --drain");

	int fd = history_open(HISTORY_FOLDER, run->node, &run->history, &trouble);
	clock_gettime(CLOCK_BOOTTIME, &since_boot);
	run->now = (int)since_boot.tv_sec;
	find_partitions(run);
	if (!examine(run, &error))
		return cli_refuse(error);

	struct findings errors = errors_of(&run->result);
	const char *reason = errors.n ? drain_reason(errors) : NULL;
	if (!reason && run->history.was_sick) {
		run->history.was_sick = unsettled(run);
		if (run->history.was_sick && run->settle_given && !run->drain)
			FIND(&run->result.findings, FINDING_SETTLING, run->node, unsettled(run),
			     .severity = SEVERITY_ERROR);
	}
	if (fd < 0 || !history_save(fd, run->history, &trouble))
		FIND(&run->result.findings, FINDING_NOT_TESTED, run->node, trouble,
		     "flaps cannot be seen", geteuid() ? "run it as root" : NULL, SEVERITY_UNKNOWN);

	const char *action = NULL;
	if (run->drain && run->rows.n)
		action = drain_update(run->rows.at, reason, unsettled(run));
	else if (run->drain && reason)
		action = "not drained: the controller did not tell of this node";
	if (fd >= 0)
		close(fd);
	return report(run, action);
}

static enum exit_code run_command(char **argv)
{
	struct run run = { .settle = DEFAULT_SETTLE_SECONDS, .node = probe_node_name() };
	const char *settle = NULL;
	const struct cli_option options[] = {
		{ "drain", .flag = &run.drain },
		{ "settle", .value = &settle },
		{ "json", .flag = &run.json },
		{ 0 },
	};
	struct strings operands = cli_parse(argv, options);

	if (settle && !text_to_long(settle, 0, INT_MAX, &run.settle))
		return cli_error("--settle takes a whole number of seconds, not \"%s\"", settle);
	if (operands.n)
		return cli_error("\"snccl health\" takes no argument such as \"%s\"", *operands.at);
	run.settle_given = settle;
	setenv("PATH", USUAL_PATH, false);
	unsetenv("SLURM_CLUSTERS");

	/* Slurm drains a node whose Prolog or Epilog fails, with no limit and for good. */
	enum exit_code code = check(&run);
	bool failure_drains = strings_have(text_split("prolog_slurmd epilog_slurmd", " "),
					   getenv("SLURM_SCRIPT_CONTEXT"));
	return failure_drains && (run.drain || code == EXIT_USAGE) ? EXIT_FINE : code;
}

const struct command health_command = { "health",
					"Check this node's rails, and drain it while they are sick",
					help, run_command };

// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cli/cli.h"
#include "paths.h"
#include "probe/software.h"
#include "tools/inventory/inventory.h"
#include "tools/plan/plan.h"
#include "util/hostlist.h"

static const char help[] =
	"Usage: snccl plan [OPTION...] [INVENTORY...]\n\n"
	"Decides for saved inventories as a step on those nodes would, with no Slurm or hardware, and\n"
	"explains each variable. It follows the saved routes but sends no traffic, so it cannot see a\n"
	"firewall or a broken cable. With no inventory, it gives the policy's values alone.\n\n"
	"  -p, --profile NAMES    as --nccl-profile\n"
	"  -c, --config FILE      the policy file, instead of $SNCCL_CONFIG or " SNCCL_CONFIG "\n"
	"      --default NAMES    as default= in plugstack.conf\n"
	"      --partition NAME   apply that partition's section\n"
	"      --gpus LIST        the step's GPUs, as 0,4-7 or all, instead of those of the step that\n"
	"                         saved the inventory; as NODES=LIST, on those nodes only\n"
	"      --clean            leave out your environment and this machine's nccl.conf files\n"
	"  -n, --node NAME        write only this node's values\n"
	"  -f, --format FORMAT    table, sh, sbatch, nccl.conf, python or json\n"
	"      --json             the same as --format json\n\n"
	"Save inventories with:  srun -N4 --ntasks-per-node=1 -o %N.json snccl show --json\n";

static bool give_gpus(const char *option, struct inventories inventories, const char **error)
{
	const char *equals = strchr(option, '=');
	const char *list = equals ? equals + 1 : option;
	struct strings nodes = { 0 };
	size_t given = 0;

	if (equals && !hostlist_expand(text_slice(option, equals - option), &nodes, error))
		return false;
	EACH(inventory, inventories) {
		if (equals && !strings_have(nodes, inventory->node))
			continue;
		if (!inventory_set_step_gpus(inventory, list))
			return failure(
				error,
				"--gpus: \"%s\" is neither all nor a list like 0,4-7 of the %s of %s",
				list, text_counted(inventory->gpus.n, "GPU"), inventory->node);
		given++;
	}
	return (given && given >= nodes.n) ||
	       failure(error, "--gpus %s: there is no inventory of such a node", option);
}

static bool describe_nodes(const struct site *site, struct policy_query query, bool clean,
			   struct inventories inventories, struct node *nodes, const char **error)
{
	query.one_node_job = inventories.n == 1;
	query.network = clean ? NULL : getenv("SLURM_NETWORK");
	query.uses_network = inventories.n > 1;
	for (size_t i = 0; i == 0 || i < inventories.n; i++) {
		const struct inventory *inventory = inventories.n ? &inventories.at[i] : NULL;
		struct policy *policy = NEW(struct policy);

		query.node = inventory ? inventory->node : "all";
		if (site_resolve(site, &query, policy, error) != POLICY_OK)
			return false;
		software_expand_folders(policy);
		nodes[i] = inventory ? replay_node(inventory, policy) :
				       (struct node){ "all", policy, .memlock = MEMLOCK_UNLIMITED };
		nodes[i].alone = query.one_node_job;
		if (!clean)
			nodes[i].user_settings =
				i ? nodes[0].user_settings :
				    user_settings_read(policy, (const char *const *)environ);
		if (inventory) {
			nodes[i].facts.value[FACT_NODE_RANK] = fmt("%zu", i);
			nodes[i].facts.value[FACT_NODES] = fmt("%zu", inventories.n);
		}
	}
	return true;
}

static void note(struct strings nodes, const char *text)
{
	if (nodes.n)
		fprintf(stderr, "snccl: note: %s: %s\n", hostlist_brief(nodes), text);
}

/* A plan is most wanted while a site only observes, so it is made all the same. */
static void note_limits(const struct node *nodes, size_t count, bool gpus_given)
{
	struct strings gaps[ROUTING_NO_ANSWER + 1] = { 0 };
	struct strings idle = { 0 };
	struct strings partial = { 0 };

	for (const struct node *node = nodes; node < nodes + count; node++) {
		if (node->policy->mode != MODE_ON)
			PUSH(idle, node->name);
		if (node->inventory)
			PUSH(gaps[node->inventory->routing.gap], node->name);
		if (node->inventory && node->inventory->step_gpus.n && !gpus_given)
			PUSH(partial, node->name);
	}
	note(idle, "the policy's mode is not on; this plan is for when it is");
	for (enum routing_gap gap = ROUTING_TOO_LARGE; gap <= ROUTING_NO_ANSWER; gap++)
		note(gaps[gap], fmt("%s, so none was saved; this plan assumes only on-link routes",
				    routing_gap_text(gap)));
	note(partial, "this plan is for the GPUs of the step that saved the inventory; "
		      "--gpus all gives that of whole nodes");
}

static enum exit_code write_plan(const struct format *format, struct plan plan, const char *only)
{
	struct messages messages = findings_fold(plan.findings);

	if (only && !plan_narrow(&plan, only))
		return cli_error("no inventory is of a node named %s", only);
	if (format->assign)
		EACH(message, messages)
			fprintf(stderr, "%s\n", message->text);
	/* Half a set of settings is worse than none. */
	if (format->assign && findings_fatal(plan.findings))
		return EXIT_PROBLEMS;

	struct strings differing = plan_write(&plan, format, stdout);
	if (differing.n)
		fprintf(stderr,
			"snccl: warning: the nodes need different values of %s, which one file cannot "
			"hold; write a file for each with --node [names-differ]\n",
			strings_join(differing, ", "));
	return messages.n || differing.n ? EXIT_PROBLEMS : EXIT_FINE;
}

static enum exit_code run(char **argv)
{
	struct policy_query query = { 0 };
	struct inventories inventories = { 0 };
	struct strings gpus = { 0 };
	const char *config = NULL;
	const char *form = "table";
	const char *only = NULL;
	const char *error;
	bool clean = false;
	bool json = false;
	const struct cli_option options[] = {
		{ "profile", 'p', .value = &query.named_profiles },
		{ "nccl-profile", .value = &query.named_profiles },
		{ "config", 'c', .value = &config },
		{ "default", .value = &query.default_profiles },
		{ "partition", .value = &query.partition },
		{ "gpus", .values = &gpus },
		{ "clean", .flag = &clean },
		{ "node", 'n', .value = &only },
		{ "format", 'f', .value = &form },
		{ "json", .flag = &json },
		{ 0 },
	};
	struct strings paths = cli_parse(argv, options);

	const struct format *format = plan_formats;
	struct strings names = { 0 };
	for (; format->name && !text_equal(format->name, json ? "json" : form); format++)
		PUSH(names, format->name);
	if (!format->name)
		return cli_error("\"%s\" is no format; the formats are %s", form,
				 strings_join(names, ", "));

	const struct site *site = cli_site(config, site_default_config());
	if (!site || cli_complain(inventories_read_all(paths, &inventories)))
		return EXIT_USAGE;
	EACH(list, gpus)
		if (!give_gpus(*list, inventories, &error))
			return cli_refuse(error);

	size_t count = inventories.n ? inventories.n : 1;
	struct node *nodes = NEW_N(struct node, count);
	if (!describe_nodes(site, query, clean, inventories, nodes, &error))
		return cli_refuse(error);
	note_limits(nodes, count, gpus.n);
	return write_plan(format, plan_make(nodes, count), only);
}

const struct command plan_command = { "plan", "Decide offline from saved inventories, and explain",
				      help, run };

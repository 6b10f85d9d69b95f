// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "paths.h"
#include "policy/site.h"
#include "probe/software.h"
#include "probe/user_settings.h"
#include "tools/inventory/routing.h"
#include "tools/inventory/saved.h"
#include "tools/plan/format.h"
#include "util/hostlist.h"
#include "util/index.h"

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

struct request {
	struct policy_query query;
	const char *config;
	const char *format;
	const char *node;
	struct strings gpus;
	bool clean;
};

static bool parse(int argc, char **argv, struct request *request)
{
	enum {
		DEFAULT = 1,
		PARTITION,
		GPUS,
		CLEAN,
		JSON
	};
	static const struct option options[] = {
		{ "profile", required_argument, NULL, 'p' },
		{ "config", required_argument, NULL, 'c' },
		{ "default", required_argument, NULL, DEFAULT },
		{ "partition", required_argument, NULL, PARTITION },
		{ "gpus", required_argument, NULL, GPUS },
		{ "clean", no_argument, NULL, CLEAN },
		{ "node", required_argument, NULL, 'n' },
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, JSON },
		{ "nccl-profile", required_argument, NULL, 'p' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "p:c:n:f:", options, NULL)) != -1;) {
		if (option == 'p')
			request->query.named_profiles = optarg;
		else if (option == 'c')
			request->config = optarg;
		else if (option == DEFAULT)
			request->query.default_profiles = optarg;
		else if (option == PARTITION)
			request->query.partition = optarg;
		else if (option == GPUS)
			PUSH(request->gpus, optarg);
		else if (option == CLEAN)
			request->clean = true;
		else if (option == 'n')
			request->node = optarg;
		else if (option == 'f' || option == JSON)
			request->format = option == JSON ? "json" : optarg;
		else
			return false;
	}
	return true;
}

static bool read_inventories(char **paths, struct inventories *inventories, const char **error)
{
	struct index names = { 0 };

	for (; *paths; paths++) {
		size_t before = inventories->n;

		if (!inventories_read(*paths, inventories, error))
			return false;
		for (size_t i = before; i < inventories->n; i++)
			if (index_of_text(&names, inventories->at[i].node) != i)
				return failure(error, "%s: there is already an inventory of %s",
					       *paths, inventories->at[i].node);
	}
	return true;
}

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

static const struct site *load_site(const struct request *request)
{
	const struct site *site = site_load(
		SNCCL_PROFILES, request->config ? request->config : site_default_config());
	struct strings errors = site_errors(site);

	if (request->config && !errors.n && !site_has_file(site))
		PUSH(errors, fmt("%s: no such file", request->config));
	EACH(error, errors)
		cli_refuse(*error);
	return errors.n ? NULL : site;
}

static bool describe_node(const struct site *site, struct policy_query query,
			  const struct inventory *inventory, struct node *node, const char **error)
{
	struct policy *policy = NEW(struct policy);

	query.node = inventory ? inventory->node : "all";
	if (site_resolve(site, &query, policy, error) != POLICY_OK)
		return false;
	software_expand_folders(policy);
	*node = (struct node){ .name = query.node,
			       .policy = policy,
			       .inventory = inventory,
			       .alone = query.one_node_job,
			       .memlock = inventory ? inventory->memlock : MEMLOCK_UNLIMITED };
	if (inventory) {
		node->facts.value[FACT_NODE] = inventory->node;
		node->facts.value[FACT_GPUS] =
			inventory->gpus.n ? fmt("%zu", inventory_step_gpu_count(inventory)) : NULL;
	}
	return true;
}

static bool describe_nodes(const struct site *site, struct request *request,
			   struct inventories inventories, struct node *nodes, const char **error)
{
	request->query.one_node_job = inventories.n == 1;
	for (size_t i = 0; i == 0 || i < inventories.n; i++) {
		if (!describe_node(site, request->query, inventories.n ? &inventories.at[i] : NULL,
				   &nodes[i], error))
			return false;
		if (!request->clean)
			nodes[i].user_settings =
				i ? nodes[0].user_settings :
				    user_settings_read(nodes[0].policy,
						       (const char *const *)environ);
		if (inventories.n) {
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
static void note_modes(const struct node *nodes, size_t count)
{
	struct strings idle = { 0 };

	for (size_t i = 0; i < count; i++)
		if (nodes[i].policy->mode != MODE_ON)
			PUSH(idle, nodes[i].name);
	note(idle, "the policy's mode is not on; this plan is for when it is");
}

static void note_gaps(struct inventories inventories)
{
	for (enum routing_gap gap = ROUTING_TOO_LARGE; gap <= ROUTING_NO_ANSWER; gap++) {
		struct strings nodes = { 0 };

		EACH(inventory, inventories)
			if (inventory->routing.gap == gap)
				PUSH(nodes, inventory->node);
		note(nodes, fmt("%s, so none was saved; this plan assumes only on-link routes",
				routing_gap_text(gap)));
	}
}

static void note_step_gpus(struct inventories inventories)
{
	struct strings nodes = { 0 };

	EACH(inventory, inventories)
		if (inventory->step_gpus.n)
			PUSH(nodes, inventory->node);
	note(nodes, "this plan is for the GPUs of the step that saved the inventory; "
		    "--gpus all gives that of whole nodes");
}

static enum exit_code write_plan(const struct format *format, struct document document)
{
	struct plan plan = plan_make(document.nodes, document.node_count);
	struct messages messages = findings_fold(plan.findings);

	document.plan = &plan;
	if (!format->shows_findings)
		EACH(message, messages)
			fprintf(stderr, "%s\n", message->text);
	/* Half a set of settings is worse than none. */
	if (!format->shows_findings && findings_fatal(plan.findings))
		return EXIT_PROBLEMS;

	struct strings differing = format->write(&document, stdout);
	if (differing.n)
		fprintf(stderr,
			"snccl: warning: the nodes need different values of %s, which one file cannot "
			"hold; write a file for each with --node [names-differ]\n",
			strings_join(differing, ", "));
	return messages.n || differing.n ? EXIT_PROBLEMS : EXIT_FINE;
}

static enum exit_code run(int argc, char **argv)
{
	struct request request = { .format = "table" };
	struct inventories inventories = { 0 };
	const char *error;

	if (!parse(argc, argv, &request))
		return cli_try_help(argv);

	const struct format *format = format_named(request.format);
	if (!format)
		return cli_error("\"%s\" is no format; the formats are %s", request.format,
				 strings_join(format_names(), ", "));

	const struct site *site = load_site(&request);
	if (!site)
		return EXIT_USAGE;
	if (!read_inventories(argv + optind, &inventories, &error))
		return cli_refuse(error);
	EACH(gpus, request.gpus)
		if (!give_gpus(*gpus, inventories, &error))
			return cli_refuse(error);

	size_t count = inventories.n ? inventories.n : 1;
	struct node *nodes = NEW_N(struct node, count);
	size_t shown = 0;
	if (!describe_nodes(site, &request, inventories, nodes, &error))
		return cli_refuse(error);
	note_modes(nodes, count);
	note_gaps(inventories);
	if (!request.gpus.n)
		note_step_gpus(inventories);
	while (shown < count && !text_equal(nodes[shown].name, request.node))
		shown++;
	if (request.node && shown == count)
		return cli_error("no inventory is of a node named %s", request.node);
	return write_plan(format, (struct document){ nodes, count, NULL, shown });
}

const struct command plan_command = { "plan", "Decide offline from saved inventories, and explain",
				      help, run };

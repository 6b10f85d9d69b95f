// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cli/cli.h"
#include "decide/rails/rails.h"
#include "paths.h"
#include "probe/probe.h"
#include "tools/inventory/inventory.h"
#include "tools/plan/plan.h"

static const char help[] =
	"Usage: snccl show [--json] [INVENTORY...]\n"
	"\n"
	"Shows this node's RDMA ports, interfaces and GPUs, or those of saved inventories.\n"
	"It gives each port's distance to each GPU, and its role as far as the node alone can tell.\n"
	"\n"
	"  --json  print an inventory with the routes, which \"snccl plan\" reads\n"
	"\n"
	"To save a cluster:  srun -N4 --ntasks-per-node=1 -o %N.json snccl show --json\n";

static struct inventory this_node(bool to_save)
{
	struct inventory inventory = probe_node(probe_node_name());

	probe_add_step(&inventory);
	if (to_save)
		inventory.routing = routing_dump();
	/* "srun -o" sends errors to the same file as the inventory, where they would spoil it. */
	if (inventory.routing.gap && isatty(STDERR_FILENO))
		fprintf(stderr, "snccl: note: %s, so none is saved\n",
			routing_gap_text(inventory.routing.gap));
	return inventory;
}

static enum exit_code run(char **argv)
{
	struct inventories inventories = { 0 };
	const char *error;
	bool json = false;
	struct strings paths =
		cli_parse(argv, (struct cli_option[]){ { "json", .flag = &json }, { 0 } });

	EACH(path, paths)
		if (!inventories_read(*path, &inventories, &error))
			return cli_refuse(error);
	if (!paths.n)
		PUSH(inventories, this_node(json));

	/* An inventory then takes one write, and nodes that append to one file do not mix. */
	if (json)
		setvbuf(stdout, NULL, _IONBF, 0);
	const struct site *site = site_load(SNCCL_PROFILES, site_default_config());
	EACH(inventory, inventories) {
		struct arena scratch = { 0 };
		struct policy policy;

		/* The site keeps the profiles that it reads, so they must outlast the node. */
		site_resolve(site, &(struct policy_query){ .node = inventory->node }, &policy,
			     &error);

		struct arena *outer = mem_use(&scratch);
		struct offer offer = replay_offer(
			&(struct node){ inventory->node, &policy, .inventory = inventory });
		struct node_roles roles = roles_alone(&offer);
		if (!json && inventory != inventories.at)
			putchar('\n');
		if (json)
			inventory_print(inventory_described(inventory, roles), stdout);
		else
			inventory_describe(inventory, roles);
		mem_use(outer);
		mem_free(&scratch);
	}
	return EXIT_FINE;
}

const struct command show_command = { "show", "Show this node's ports, interfaces and GPUs", help,
				      run };

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/fleet/fleet.h"

#include <time.h>
#include <unistd.h>

#include "cli/cli.h"

static const char help[] =
	"Usage: snccl fleet [--json | --prometheus] [FILE...]\n"
	"\n"
	"Reads snccl's lines in syslog. Ranks nodes and ports by the jobs that they hurt, counts\n"
	"the steps that ran on all rails, on fewer and on TCP, and names the users whose settings\n"
	"cost them rails. A FILE of -, or none in a pipe, is standard input:\n"
	"\n"
	"  journalctl -t snccl -o json --all --since yesterday | snccl fleet\n"
	"\n"
	"  --json        print all of it as JSON\n"
	"  --prometheus  print it for node_exporter's textfile collector\n"
	"\n"
	"Exit status: 0 no node is to blame, 1 a node is, 2 bad usage or a file cannot be read.\n";

static enum exit_code run(char **argv)
{
	struct fleet fleet = { .now = time(NULL) };
	bool json = false;
	bool prometheus = false;
	const struct cli_option options[] = { { "json", .flag = &json },
					      { "prometheus", .flag = &prometheus },
					      { 0 } };
	struct strings paths = cli_parse(argv, options);
	const char *error;

	if (json && prometheus)
		return cli_error("give either --json or --prometheus");
	if (!paths.n && isatty(STDIN_FILENO))
		return cli_error("name a log, or pipe one in: journalctl -t snccl | snccl fleet");
	if (!lines_read_files(paths.at, fleet_take_line, &fleet, &error))
		return cli_refuse(error);

	struct fleet_summary summary = fleet_finish(&fleet);
	if (json)
		fleet_print_json(&summary, stdout);
	else if (prometheus)
		fleet_print_prometheus(&summary, stdout);
	else
		fleet_print(&summary, stdout);
	if (summary.no_room)
		fprintf(stderr,
			"snccl: warning: the log has more distinct faults than a cluster can have, so %s had no room\n",
			text_counted(summary.no_room, "line"));
	return summary.ranked[ROW_NODE].n ? EXIT_PROBLEMS : EXIT_FINE;
}

const struct command fleet_command = { "fleet", "Rank the nodes that hurt jobs, from syslog", help,
				       run };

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

static enum exit_code run(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' },
						 { "prometheus", no_argument, NULL, 'p' },
						 { 0 } };
	struct fleet *fleet = fleet_new(time(NULL));
	const char *error;
	int format = 0;

	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (option == '?')
			return cli_try_help(argv);
		if (format && format != option)
			return cli_error("give either --json or --prometheus");
		format = option;
	}
	if (optind == argc && isatty(STDIN_FILENO))
		return cli_error("name a log, or pipe one in: journalctl -t snccl | snccl fleet");
	if (!lines_read_files(argv + optind, fleet_take_line, fleet, &error))
		return cli_refuse(error);

	struct fleet_summary summary = fleet_finish(fleet);
	if (format == 'j')
		fleet_print_json(&summary, stdout);
	else if (format == 'p')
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

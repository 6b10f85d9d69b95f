// SPDX-License-Identifier: GPL-2.0-or-later
/* What the subcommands share. Each has a file of its own, and a line in main.c's table. */
#pragma once

#include "policy/site.h"

enum exit_code {
	EXIT_FINE,
	EXIT_PROBLEMS,
	EXIT_USAGE, /* also for bad input */
};

struct command {
	const char *name;
	const char *summary; /* NULL for those that only the plugin runs */
	const char *help;    /* from "Usage:" on; main() prints it for -h and --help */
	enum exit_code (*run)(char **argv); /* argv[0] is "snccl NAME" */
};

extern const struct command survey_command, show_command, plan_command, env_command, check_command,
	health_command, fleet_command, profiles_command, lint_command, logs_command, why_command,
	agent_command, coordinator_command;

/* Prints "snccl: error: ..." and returns EXIT_USAGE. */
#define cli_error(...) cli_refuse(fmt(__VA_ARGS__))
enum exit_code cli_refuse(const char *message);

/* Prints each as an error, or the first few of many. True if there is any. */
bool cli_complain(struct strings errors);

/* One of the pointers is set. A table ends with a zeroed row. */
struct cli_option {
	const char *name;
	char letter;
	const char **value;
	struct strings *values; /* for one that may be repeated */
	bool *flag;
};

/* Gives the words that are no options, with a NULL after them. A bad option ends the process. */
struct strings cli_parse(char **argv, const struct cli_option *options);

/* Takes these long options, and gives all other words as they are, for srun. */
struct strings cli_take(char **argv, const struct cli_option *options);

/* The named policy file must exist; the usual one need not. NULL after printing its errors. */
const struct site *cli_site(const char *named, const char *usual);

/* The same as the plugin would find it on this host, with the default profiles of its line. */
const struct site *cli_plugins_site(const char *named, struct policy_query *query);

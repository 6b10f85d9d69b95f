// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "cli/cli.h"
#include "util/table.h"

static const struct command *const commands[] = {
	&survey_command, &show_command,	 &plan_command,	       &env_command,  &check_command,
	&health_command, &fleet_command, &profiles_command,    &lint_command, &why_command,
	&logs_command,	 &agent_command, &coordinator_command,
};

static enum exit_code usage(FILE *out)
{
	struct table table = { 0 };

	for (size_t i = 0; i < COUNT(commands); i++)
		if (commands[i]->summary)
			table_row(&table, "%s\t%s", commands[i]->name, commands[i]->summary);
	fputs("Usage: snccl COMMAND [OPTION...]\n\n"
	      "Shows, plans and checks the NCCL network settings of Slurm jobs.\n\n",
	      out);
	table_print(&table, "  ", out);
	fputs("\nEach command has --help. Exit status: 0 fine, 1 problems found, 2 bad usage or input.\n",
	      out);
	return out == stdout ? EXIT_FINE : EXIT_USAGE;
}

static bool asks_for_help(const char *word)
{
	return text_equal(word, "--help") || text_equal(word, "-h");
}

static enum exit_code run(const struct command *command, char **argv)
{
	for (int i = 1; argv[i] && !text_equal(argv[i], "--"); i++)
		if (asks_for_help(argv[i])) {
			fputs(command->help, stdout);
			return EXIT_FINE;
		}
	argv[0] = fmt("snccl %s", command->name);
	return command->run(argv);
}

static enum exit_code dispatch(int argc, char **argv)
{
	struct strings names = { 0 };

	if (argc < 2)
		return usage(stderr);
	if (asks_for_help(argv[1]) || text_equal(argv[1], "help"))
		return usage(stdout);
	if (text_equal(argv[1], "--version")) {
		puts(PACKAGE_STRING);
		return EXIT_FINE;
	}
	for (size_t i = 0; i < COUNT(commands); i++) {
		if (text_equal(argv[1], commands[i]->name))
			return run(commands[i], argv + 1);
		if (commands[i]->summary)
			PUSH(names, commands[i]->name);
	}
	return cli_error("\"%s\" is no command; the commands are %s", argv[1],
			 strings_join(names, ", "));
}

int main(int argc, char **argv)
{
	enum exit_code code = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout))
		code = cli_error("cannot write the output: %s", strerror(errno));
	return (int)code;
}

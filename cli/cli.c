// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"

#include <getopt.h>

#include "paths.h"
#include "policy/section.h"
#include "slurm/plugstack.h"

#define MOST_ERRORS 20
#define FIRST_ROW 256 /* getopt returns letters below this */

enum exit_code cli_refuse(const char *message)
{
	fprintf(stderr, "snccl: error: %s\n", text_printable(message));
	return EXIT_USAGE;
}

bool cli_complain(struct strings errors)
{
	/* The last may say that the reading stopped. */
	for (size_t i = 0; i < errors.n; i++)
		if (i < MOST_ERRORS || i + 1 == errors.n)
			cli_refuse(errors.at[i]);
		else if (i == MOST_ERRORS)
			cli_error("and %zu more", errors.n - MOST_ERRORS - 1);
	return errors.n;
}

static void store(const struct cli_option *option, const char *value)
{
	if (option->flag)
		*option->flag = true;
	else if (option->values)
		PUSH(*option->values, value);
	else
		*option->value = value;
}

struct strings cli_parse(char **argv, const struct cli_option *options)
{
	int argc = 0;
	VEC(struct option) table = { 0 };
	const char *letters = "";

	for (const struct cli_option *row = options; row->name; row++) {
		PUSH(table, (struct option){ row->name, !row->flag, NULL,
					     FIRST_ROW + (int)(row - options) });
		if (row->letter)
			letters = fmt("%s%c%s", letters, row->letter, row->flag ? "" : ":");
	}
	PUSH(table, (struct option){ 0 });
	while (argv[argc])
		argc++;
	for (int got; (got = getopt_long(argc, argv, letters, table.at, NULL)) != -1;) {
		if (got == '?') {
			fprintf(stderr, "Try \"%s --help\".\n", argv[0]);
			exit(EXIT_USAGE);
		}
		for (const struct cli_option *row = options; row->name; row++)
			if (got == row->letter || got == FIRST_ROW + row - options)
				store(row, optarg);
	}
	return (struct strings){ { (const char **)argv + optind, argc - optind } };
}

/* "--name VALUE" or "--name=VALUE". A value that is missing reads as "". */
static bool take(const struct cli_option *option, char ***word)
{
	const char *rest = text_after(**word, fmt("--%s", option->name));

	if (!rest || (*rest && (*rest != '=' || option->flag)))
		return false;
	store(option, *rest ? rest + 1 : !option->flag && (*word)[1] ? *++*word : "");
	return true;
}

struct strings cli_take(char **argv, const struct cli_option *options)
{
	struct strings others = { 0 };

	for (char **word = argv + 1; *word; word++) {
		const struct cli_option *option = options;

		while (option->name && !take(option, &word))
			option++;
		if (!option->name && !text_equal(*word, "--"))
			PUSH(others, *word);
	}
	return others;
}

const struct site *cli_site(const char *named, const char *usual)
{
	const struct site *site = site_load(SNCCL_PROFILES, named ? named : usual);
	struct strings errors = site_errors(site);

	if (named && !errors.n && !site->has_file)
		PUSH(errors, fmt("%s: no such file", named));
	return cli_complain(errors) ? NULL : site;
}

const struct site *cli_plugins_site(const char *named, struct policy_query *query)
{
	struct plugstack plugstack = plugstack_read(slurm_conf_path());

	if (named || getenv("SNCCL_CONFIG"))
		return cli_site(named, site_default_config());
	query->default_profiles = plugstack.default_profiles;
	return cli_site(NULL, plugstack.config);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "cli/cli.h"
#include "paths.h"
#include "util/json_value.h"
#include "util/table.h"

static const char help[] =
	"Usage: snccl profiles [OPTION...] [NAME]\n"
	"Lists the profiles that --nccl-profile takes, or shows what one sets.\n"
	"\n"
	"  --config FILE    the site's policy file; the default is $SNCCL_CONFIG, or else\n"
	"                   " SNCCL_CONFIG "\n"
	"  --json           print JSON\n"
	"  --accepts NAMES  print nothing unless every node would refuse these profiles\n"
	"\n"
	"Exits 1 if the policy has errors, or if --accepts refuses.\n";

static const struct profile_summary none = {
	.name = "none",
	.description = "Turns off everything but the site's pins",
	.path = "built in",
	.shipped = true,
};

struct summaries {
	VEC(struct profile_summary);
};

static const char *kind_of(const struct profile_summary *profile)
{
	return profile->name == none.name ? "off" : profile->fabric ? "fabric" : "add-on";
}

static const char *origin_of(const struct profile_summary *profile)
{
	return profile->shipped ? "shipped" : "site";
}

static json_t *profile_json(const struct profile_summary *profile)
{
	json_t *lines = json_array();

	EACH(line, profile->lines)
		json_array_append_new(lines,
				      json_pack("{so so so}", "text", json_printable(line->text),
						"profile", json_printable(line->profile), "source",
						json_printable(line->source)));
	return json_pack("{so ss ss? so ss so so}", "name", json_printable(profile->name), "kind",
			 kind_of(profile), "fabric", profile->fabric, "description",
			 json_printable(profile->description), "origin", origin_of(profile), "path",
			 json_printable(profile->path), "lines", lines);
}

static json_t *list_json(struct summaries profiles)
{
	json_t *list = json_array();

	EACH(profile, profiles)
		json_array_append_new(list, profile_json(profile));
	return json_pack("{so}", "profiles", list);
}

/* Text is made printable before it enters a row, where a tab would start a new cell. */
static void print_list(struct summaries profiles)
{
	static const char *const kinds[] = { "fabric", "add-on", "off" };
	struct table table = { 0 };

	table_row(&table, "PROFILE\tKIND\tFROM\tDESCRIPTION");
	for (size_t i = 0; i < COUNT(kinds); i++)
		EACH(profile, profiles)
			if (text_equal(kind_of(profile), kinds[i]))
				table_row(&table, "%s\t%s\t%s\t%s", profile->name, kinds[i],
					  origin_of(profile), text_printable(profile->description));
	table_print(&table, "", stdout);
}

static void print_one(const struct profile_summary *profile)
{
	struct table table = { 0 };

	printf("%s (%s, %s)%s%s\n", text_printable(profile->name), kind_of(profile),
	       origin_of(profile), *profile->description ? ": " : "",
	       text_printable(profile->description));
	EACH(line, profile->lines)
		table_row(&table, "%s\t%s", text_printable(line->text), line->source);
	table_print(&table, "  ", stdout);
}

static enum exit_code complain(struct strings errors)
{
	EACH(error, errors)
		cli_refuse(*error);
	return errors.n ? EXIT_PROBLEMS : EXIT_FINE;
}

static enum exit_code describe(const struct site *site, const char *only, bool json)
{
	struct strings errors = site_errors(site);
	struct strings names = only ? (struct strings){ 0 } : site_profile_names(site);
	struct summaries profiles = { 0 };

	PUSH(names, only ? only : none.name);
	EACH(name, names) {
		struct profile_summary profile = none;
		const char *error;

		if (strcasecmp(*name, none.name) != 0 &&
		    !site_describe(site, *name, &profile, &error)) {
			complain(errors);
			return cli_refuse(error);
		}
		if (profile.trouble)
			strings_add_once(&errors, profile.trouble);
		PUSH(profiles, profile);
	}
	if (json)
		json_print(only ? profile_json(profiles.at) : list_json(profiles), stdout);
	else if (only)
		print_one(profiles.at);
	else
		print_list(profiles);
	return complain(errors);
}

static enum exit_code accepts(const struct site *site, const char *names)
{
	const char *error;

	if (site_may_accept(site, names, &error))
		return EXIT_FINE;
	cli_refuse(error);
	return EXIT_PROBLEMS;
}

static enum exit_code run(int argc, char **argv)
{
	const char *config = NULL;
	const char *names = NULL;
	bool json = false;
	struct strings operands;
	const struct cli_option options[] = {
		{ "config", .value = &config },
		{ "json", .flag = &json },
		{ "accepts", .value = &names },
		{ 0 },
	};

	if (!cli_parse(argc, argv, options, &operands))
		return cli_try_help(argv);
	if (operands.n > (names ? 0 : 1))
		return cli_error("one name too many: \"%s\"", *LAST(operands));

	const struct site *site =
		site_load(SNCCL_PROFILES, config ? config : site_default_config());
	if (names)
		return accepts(site, names);
	if (config && !site_has_file(site))
		return cli_error("%s: no such file", config);
	return describe(site, operands.n ? operands.at[0] : NULL, json);
}

const struct command profiles_command = { "profiles", "List the profiles, or show what one sets",
					  help, run };

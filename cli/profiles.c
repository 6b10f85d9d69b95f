// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"
#include "paths.h"
#include "policy/section.h"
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

static struct rule none_description = { KEY_DESCRIPTION,
					.said.value = "Turns off everything but the site's pins" };
static struct section none = { SECTION_PROFILE, NO_PROFILE, .line.file = "built in",
			       .rules = { &none_description, 1 }, .shipped = true };

static const char *kind_of(const struct site *site, struct section *profile)
{
	return profile == &none ? "off" : profile_fabric(site, profile) ? "fabric" : "add-on";
}

static const char *origin_of(const struct section *profile)
{
	return profile->shipped ? "shipped" : "site";
}

/* It is printable before it enters a row, where a tab would start a new cell. */
static const char *description_of(const struct section *profile)
{
	const struct rule *rule = section_rule(profile, KEY_DESCRIPTION);

	return rule ? text_printable(rule->said.value) : "";
}

static json_t *profile_json(const struct site *site, struct section *profile)
{
	const struct rule *fabric = profile_fabric(site, profile);
	struct claims lines = profile_lines(site, profile);
	json_t *list = json_array();

	EACH(line, lines)
		json_array_append_new(list,
				      json_pack("{so so so}", "text",
						json_printable(line_format(line->rule->said)),
						"profile", json_printable(line->section->name),
						"source", json_printable(rule_source(line->rule))));
	return json_pack("{so ss ss? ss ss so so}", "name", json_printable(profile->name), "kind",
			 kind_of(site, profile), "fabric", fabric ? fabric->said.value : NULL,
			 "description", description_of(profile), "origin", origin_of(profile),
			 "path", json_printable(profile->line.file), "lines", list);
}

static json_t *list_json(const struct site *site, struct sections profiles)
{
	json_t *list = json_array();

	EACH(profile, profiles)
		json_array_append_new(list, profile_json(site, *profile));
	return json_pack("{so}", "profiles", list);
}

static void print_list(const struct site *site, struct sections profiles)
{
	static const char *const kinds[] = { "fabric", "add-on", "off" };
	struct table table = { 0 };

	table_row(&table, "PROFILE\tKIND\tFROM\tDESCRIPTION");
	for (size_t i = 0; i < COUNT(kinds); i++)
		EACH(profile, profiles)
			if (text_equal(kind_of(site, *profile), kinds[i]))
				table_row(&table, "%s\t%s\t%s\t%s", (*profile)->name, kinds[i],
					  origin_of(*profile), description_of(*profile));
	table_print(&table, "", stdout);
}

static void print_one(const struct site *site, struct section *profile)
{
	const char *description = description_of(profile);
	struct claims lines = profile_lines(site, profile);
	struct table table = { 0 };

	printf("%s (%s, %s)%s%s\n", text_printable(profile->name), kind_of(site, profile),
	       origin_of(profile), *description ? ": " : "", description);
	EACH(line, lines)
		table_row(&table, "%s\t%s", text_printable(line_format(line->rule->said)),
			  rule_source(line->rule));
	table_print(&table, "  ", stdout);
}

static enum exit_code describe(const struct site *site, const char *only, bool json)
{
	struct strings errors = site_errors(site);
	struct strings names = only ? (struct strings){ 0 } : profile_names(site);
	struct sections profiles = { 0 };

	PUSH(names, only ? only : NO_PROFILE);
	EACH(name, names) {
		PUSH(profiles, strcasecmp(*name, NO_PROFILE) ? profile_find(site, *name) : &none);
		if (!*LAST(profiles)) {
			cli_complain(errors);
			return cli_refuse(profile_unknown(*name, profile_names(site)));
		}

		const char *trouble =
			profiles_trouble(site, (struct sections){ { LAST(profiles), 1 } });
		if (trouble)
			strings_add_once(&errors, trouble);
	}
	if (json)
		json_print(only ? profile_json(site, *profiles.at) : list_json(site, profiles),
			   stdout);
	else if (only)
		print_one(site, *profiles.at);
	else
		print_list(site, profiles);
	return cli_complain(errors) ? EXIT_PROBLEMS : EXIT_FINE;
}

static enum exit_code run(char **argv)
{
	const char *config = NULL;
	const char *names = NULL;
	bool json = false;
	const struct cli_option options[] = {
		{ "config", .value = &config },
		{ "json", .flag = &json },
		{ "accepts", .value = &names },
		{ 0 },
	};
	struct strings operands = cli_parse(argv, options);

	if (operands.n > (names ? 0 : 1))
		return cli_error("one name too many: \"%s\"", *LAST(operands));

	const struct site *site = site_load(SNCCL_PROFILES, config ?: site_default_config());
	const char *error;
	if (names && site_may_accept(site, names, &error))
		return EXIT_FINE;
	if (names) {
		cli_refuse(error);
		return EXIT_PROBLEMS;
	}
	if (config && !site->has_file)
		return cli_error("%s: no such file", config);
	return describe(site, operands.n ? operands.at[0] : NULL, json);
}

const struct command profiles_command = { "profiles", "List the profiles, or show what one sets",
					  help, run };

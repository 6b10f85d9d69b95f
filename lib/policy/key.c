// SPDX-License-Identifier: GPL-2.0-or-later
/* The steering keys, and the values that each takes. */
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "policy/rule.h"
#include "util/hostlist.h"

#define DIGITS "0123456789"
#define HIGHEST_DSCP 63
#define HIGHEST_RATE 6400
#define MOST_RAILS 32 /* that NCCL_IB_HCA can list */
#define LONGEST_PROFILE_NAME 64

bool rule_suggest(const struct rule *rule, const char *name, const char *value,
		  struct objection *objection)
{
	objection->meant = rule->said;
	if (name)
		objection->meant.name = name;
	if (value)
		objection->meant.value = value;
	return false;
}

static bool parse_word(struct rule *rule, const char *choices, struct objection *objection)
{
	struct strings words = text_split(choices, ",");

	for (rule->number = 0; rule->number < (long)words.n; rule->number++)
		if (strcasecmp(words.at[rule->number], rule->said.value) == 0) {
			rule->said.value = words.at[rule->number];
			return true;
		}

	const char *meant = text_closest(rule->said.value, words);
	if (meant)
		rule_suggest(rule, NULL, meant, objection);
	return failure(&objection->cause, "%s is one of %s, not \"%.80s\"%s", rule->said.name,
		       choices, rule->said.value, meant ? fmt("; did you mean %s?", meant) : "");
}

static bool parse_switch(struct rule *rule, struct objection *objection)
{
	static const char *const synonyms[][2] = {
		{ "no", "yes" }, { "false", "true" }, { "0", "1" }, { "disabled", "enabled" }
	};

	for (size_t i = 0; i < 2 * COUNT(synonyms); i++)
		if (strcasecmp(rule->said.value, synonyms[i / 2][i % 2]) == 0) {
			objection->cause = fmt("%s is on or off; did you mean %s?", rule->said.name,
					       i % 2 ? "on" : "off");
			return rule_suggest(rule, NULL, i % 2 ? "on" : "off", objection);
		}
	return parse_word(rule, "off, on", objection);
}

/* Policy files of 0.2.0 say "on" for the default. */
static bool parse_job_agreement(struct rule *rule, struct objection *objection)
{
	if (strcasecmp(rule->said.value, "on") == 0)
		rule->said.value = "auto";
	return parse_word(rule, "auto, always, off", objection);
}

static bool parse_record(struct rule *rule, struct objection *objection)
{
	const char *value = rule->said.value;

	if (*value == '/' || text_after(value, "~/"))
		return true;
	return parse_switch(rule, objection) ||
	       failure(&objection->cause,
		       "record is on, off or a folder that starts with / or ~/, not \"%.80s\"",
		       value);
}

static bool check_prefix(const char *item, const char **error)
{
	return variable_name_valid(item) ||
	       failure(error, "\"%.80s\" cannot start a variable's name", item);
}

static bool parse_rails(struct rule *rule, struct objection *objection)
{
	if (!text_to_long(rule->said.value, 1, MOST_RAILS, &rule->number))
		return parse_word(rule, "auto, isolated, connected", objection);
	objection->cause =
		fmt("rails is auto, isolated or connected; did you mean min-rails = %ld?",
		    rule->number);
	return rule_suggest(rule, "min-rails", NULL, objection);
}

static bool parse_number(struct rule *rule, const char *text, long lowest, long highest,
			 struct objection *objection)
{
	return text_to_long(text, lowest, highest, &rule->number) ||
	       failure(&objection->cause, "%s is a number from %ld to %ld, not \"%.80s\"",
		       rule->said.name, lowest, highest, rule->said.value);
}

static bool parse_dscp(struct rule *rule, struct objection *objection)
{
	long class;

	if (!text_to_long(rule->said.value, HIGHEST_DSCP + 1, UCHAR_MAX, &class))
		return parse_number(rule, rule->said.value, 0, HIGHEST_DSCP, objection);
	objection->cause = fmt(
		"dscp is at most %d, and %ld looks like a traffic class; write dscp = %ld, or NCCL_IB_TC = %ld",
		HIGHEST_DSCP, class, class / 4, class);
	return rule_suggest(rule, NULL, fmt("%ld", class / 4), objection);
}

static bool parse_roce_version(struct rule *rule, struct objection *objection)
{
	const char *value = rule->said.value;

	return parse_number(rule, value + (*value == 'v' || *value == 'V'), 1, 2, objection);
}

static bool parse_pkey(struct rule *rule, struct objection *objection)
{
	const char *value = rule->said.value;

	/* The top bit tells full from limited membership; the rest is the key. */
	if (!text_to_long(value, 1, 0xffff, &rule->number) || !(rule->number & 0x7fff))
		return failure(&objection->cause,
			       "pkey is a partition key in hex, such as 0x8012, not \"%.80s\"",
			       value);
	if (!strpbrk(value, "xX"))
		objection->cause =
			fmt("pkey = %s is the key 0x%04lx, not an index; keys are written with 0x",
			    value, rule->number);
	return true;
}

static bool parse_min_rate(struct rule *rule, struct objection *objection)
{
	static const char *const units[] = { "", "g", "gb", "gbit", "gbps", "gb/s", "gbit/s" };
	const char *number = rule->said.value;
	size_t digits = strspn(number, DIGITS);
	const char *unit = text_trim(number + digits);
	long megabits;

	for (size_t i = 0; i < COUNT(units); i++)
		if (strcasecmp(unit, units[i]) == 0)
			number = text_slice(number, digits);
	if (!text_to_long(number, HIGHEST_RATE + 1, HIGHEST_RATE * 1000L, &megabits))
		return parse_number(rule, number, 0, HIGHEST_RATE, objection);
	objection->cause = fmt("min-rate is in Gb/s; did you mean %ld?", megabits / 1000);
	return rule_suggest(rule, NULL, fmt("%ld", megabits / 1000), objection);
}

static bool parse_network(struct rule *rule, struct objection *objection)
{
	if (!strchr(rule->said.value, '/') || !address_parse(rule->said.value, &rule->network))
		return failure(&objection->cause,
			       "%s is one network, such as 10.1.0.0/16, not \"%.80s\"",
			       rule->said.name, rule->said.value);
	rule->network = address_subnet(rule->network);
	return true;
}

static bool check_ascii(const char *item, const char **error)
{
	for (const char *at = item; *at; at++)
		if (!isgraph((unsigned char)*at) || strchr(";=$", *at))
			return failure(error,
				       "\"%.80s\" is no plain name; put commas between names",
				       item);
	return true;
}

/* A glob's [10-12] is the characters 0, 1 and 2, which nobody means. */
static bool check_glob(const char *item, const char **error)
{
	if (*item == '^' || *item == '!' || *item == '=')
		return failure(
			error,
			"\"%.80s\": names match exactly without \"=\", and the exclude- keys leave some out",
			item);
	if (strchr(item, '{'))
		return failure(error, "\"%.80s\": a pattern has *, ? and [0-3], but no braces",
			       item);
	for (const char *at = item; (at = strchr(at, '['));) {
		const char *close = strchr(at, ']');

		if (!close)
			return failure(error, "\"%.80s\": a \"[\" is not closed", item);
		for (; at < close; at++)
			if (strchr("-,", *at) && strspn(at + 1, DIGITS) > 1)
				return failure(
					error,
					"\"%.80s\": brackets match one character; write 8 to 11 as x[8-9], x1[0-1]",
					item);
	}
	return check_ascii(item, error);
}

static bool check_interface(const char *item, const char **error)
{
	struct address network;

	if (address_parse(item, &network))
		return true;
	if (strchr(item, '/') || (strchr(item, '.') && !item[strspn(item, DIGITS ".*")]))
		return failure(error, "\"%.80s\" is no network, such as 10.1.0.0/16", item);
	return check_glob(item, error);
}

static bool check_hosts(const char *item, const char **error)
{
	return hostlist_check(item, error) ||
	       failure(error, "%s; match takes a Slurm host list, such as gpu[01-16,31]", *error);
}

static bool check_finding(const char *item, const char **error)
{
	struct strings codes = { 0 };

	for (size_t code = 0; code < FINDING_COUNT; code++)
		if (finding_kinds[code].source == SOURCE_STEP)
			PUSH(codes, finding_kinds[code].name);
	if (strings_have(codes, item))
		return true;

	const char *meant = text_closest(item, codes);
	return failure(error, "\"%.80s\" is no finding's code; %s", item,
		       meant ? fmt("did you mean %s?", meant) :
			       "a code stands in brackets at the end of its message");
}

bool profile_valid_name(const char *name)
{
	const char *at = name;

	while (isalnum((unsigned char)*at) || (*at && at > name && strchr("-_.", *at)))
		at++;
	return !*at && at > name && at - name <= LONGEST_PROFILE_NAME;
}

static bool check_profile(const char *item, const char **error)
{
	return profile_valid_name(item) || failure(error, "\"%.80s\" is no profile's name", item);
}

/* A key has one of some words, a number, another value to parse, or a list of items to check. */
static const struct {
	const char *name;
	const char *words; /* in the order of their enum */
	long highest;
	bool (*parse)(struct rule *rule, struct objection *objection);
	bool (*check_item)(const char *item, const char **error);
	bool needs_items;
	bool adds_up;
} keys[KEY_COUNT] = {
	[KEY_DESCRIPTION] = { .name = "description" },
	[KEY_EXTENDS] = { "extends", .check_item = check_profile, .needs_items = true },
	[KEY_MATCH] = { "match", .check_item = check_hosts, .needs_items = true },
	[KEY_NEEDS_NETWORK] = { "needs-network", .check_item = check_ascii, .needs_items = true },
	[KEY_PROFILE] = { "profile", .check_item = check_profile, .needs_items = true },
	[KEY_ALLOW_PROFILES] = { "allow-profiles", .check_item = check_glob, .needs_items = true },
	[KEY_MODE] = { "mode", .words = "on, observe, off" },
	[KEY_FABRIC] = { "fabric", .words = "auto, ib, roce, tcp, external" },
	[KEY_DSCP] = { "dscp", .parse = parse_dscp },
	[KEY_HCAS] = { "hcas", .check_item = check_glob },
	[KEY_EXCLUDE_HCAS] = { "exclude-hcas", .check_item = check_glob, .adds_up = true },
	[KEY_INTERFACES] = { "interfaces", .check_item = check_interface },
	[KEY_EXCLUDE_INTERFACES] = { "exclude-interfaces", .check_item = check_interface,
				     .adds_up = true },
	[KEY_RDMA_NETWORK] = { "rdma-network", .parse = parse_network },
	[KEY_ROCE_VERSION] = { "roce-version", .parse = parse_roce_version },
	[KEY_PKEY] = { "pkey", .parse = parse_pkey },
	[KEY_MIN_RATE] = { "min-rate", .parse = parse_min_rate },
	[KEY_MIN_RAILS] = { "min-rails", .highest = MOST_RAILS },
	[KEY_EXPECT_RAILS] = { "expect-rails", .highest = MOST_RAILS },
	[KEY_RAILS] = { "rails", .parse = parse_rails },
	[KEY_NET_PLUGIN] = { "net-plugin", .check_item = check_ascii },
	[KEY_HANDSHAKE] = { "handshake", .parse = parse_switch },
	[KEY_JOB_AGREEMENT] = { "job-agreement", .parse = parse_job_agreement },
	[KEY_WATCH] = { "watch", .parse = parse_switch },
	[KEY_REPORT] = { "report", .parse = parse_switch },
	[KEY_RECORD] = { "record", .parse = parse_record },
	[KEY_ON_FAULT] = { "on-fault", .words = "warn, requeue" },
	[KEY_EXPORT_PREFIX] = { "export-prefix", .check_item = check_prefix, .adds_up = true },
	[KEY_FAIL] = { "fail", .check_item = check_finding, .adds_up = true },
	[KEY_QUIET] = { "quiet", .check_item = check_finding, .adds_up = true },
	[KEY_IGNORE_USER] = { "ignore-user", .check_item = check_glob, .adds_up = true },
};

enum key key_by_name(const char *name)
{
	for (enum key key = KEY_VARIABLE + 1; key < KEY_COUNT; key++)
		if (strcasecmp(keys[key].name, name) == 0)
			return key;
	return KEY_VARIABLE;
}

bool key_is_namesake(const struct rule *rule)
{
	if (rule->key == KEY_RECORD)
		return isupper((unsigned char)rule->said.name[1]);
	return keys[rule->key].parse == parse_switch && variable_name_valid(rule->said.name) &&
	       isupper((unsigned char)rule->said.name[1]) &&
	       strcasecmp(rule->said.value, "on") != 0 && strcasecmp(rule->said.value, "off") != 0;
}

struct strings key_names(void)
{
	struct strings names = { 0 };

	for (enum key key = KEY_VARIABLE + 1; key < KEY_COUNT; key++)
		PUSH(names, keys[key].name);
	return names;
}

bool key_is_list(enum key key)
{
	return keys[key].check_item;
}

bool key_adds_up(enum key key)
{
	return keys[key].adds_up;
}

bool key_parse(struct rule *rule, struct objection *objection)
{
	enum key key = rule->key;
	bool any_case = key == KEY_FAIL || key == KEY_QUIET;

	rule->said.name = keys[key].name;
	if (keys[key].words)
		return parse_word(rule, keys[key].words, objection);
	if (keys[key].highest)
		return parse_number(rule, rule->said.value, 0, keys[key].highest, objection);
	if (!key_is_list(key))
		return !keys[key].parse || keys[key].parse(rule, objection);

	rule->items =
		line_items(any_case ? line_in_case(rule->said.value, tolower) : rule->said.value);
	if (!rule->items.n && keys[key].needs_items)
		return failure(&objection->cause, "%s names nothing", keys[key].name);
	EACH(item, rule->items)
		if (!keys[key].check_item(*item, &objection->cause))
			return false;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The steering keys, and the values that each takes. */
#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>

#include "policy/section.h"
#include "util/hostlist.h"

#define DIGITS "0123456789"
#define HIGHEST_DSCP 63
#define HIGHEST_RATE 6400
#define MOST_RAILS 32 /* that NCCL_IB_HCA can list */
#define LONGEST_PROFILE_NAME 64

bool rule_object(struct rule *rule, const char *name, const char *value, const char *cause)
{
	const struct statement *said = &rule->said;

	if (name || value)
		rule->line.text = line_format((struct statement){
			said->pinned, said->prepend, name ?: said->name, value ?: said->value });
	rule->cause = cause;
	return false;
}

static bool parse_word(struct rule *rule, const char *choices)
{
	struct strings words = text_split(choices, ",");

	for (rule->number = 0; rule->number < (long)words.n; rule->number++)
		if (strcasecmp(words.at[rule->number], rule->said.value) == 0) {
			rule->said.value = words.at[rule->number];
			return true;
		}

	const char *meant = text_closest(rule->said.value, words);
	return rule_object(rule, NULL, meant,
			   fmt("%s is one of %s, not \"%.80s\"%s", rule->said.name, choices,
			       rule->said.value, meant ? fmt("; did you mean %s?", meant) : ""));
}

static bool is_one_of(const char *word, const char *pattern)
{
	return fnmatch(pattern, word, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool parse_switch(struct rule *rule)
{
	bool on = is_one_of(rule->said.value, "@(yes|true|1|enabled)");
	const char *meant = on ? "on" : "off";

	if (!on && !is_one_of(rule->said.value, "@(no|false|0|disabled)"))
		return parse_word(rule, "off, on");
	return rule_object(rule, NULL, meant,
			   fmt("%s is on or off; did you mean %s?", rule->said.name, meant));
}

/* Policy files of 0.2.0 say "on" for the default. */
static bool parse_job_agreement(struct rule *rule)
{
	if (strcasecmp(rule->said.value, "on") == 0)
		rule->said.value = "auto";
	return parse_word(rule, "auto, always, off");
}

static bool parse_record(struct rule *rule)
{
	const char *value = rule->said.value;

	if (*value == '/' || text_after(value, "~/"))
		return true;
	return parse_switch(rule) ||
	       failure(&rule->cause,
		       "record is on, off or a folder that starts with / or ~/, not \"%.80s\"",
		       value);
}

static bool check_prefix(const char *item, const char **error)
{
	return variable_name_valid(item) ||
	       failure(error, "\"%.80s\" cannot start a variable's name", item);
}

static bool parse_rails(struct rule *rule)
{
	if (!text_to_long(rule->said.value, 1, MOST_RAILS, &rule->number))
		return parse_word(rule, "auto, isolated, connected");
	return rule_object(
		rule, "min-rails", NULL,
		fmt("rails is auto, isolated or connected; did you mean min-rails = %ld?",
		    rule->number));
}

static bool parse_number(struct rule *rule, const char *text, long lowest, long highest)
{
	return text_to_long(text, lowest, highest, &rule->number) ||
	       failure(&rule->cause, "%s is a number from %ld to %ld, not \"%.80s\"",
		       rule->said.name, lowest, highest, rule->said.value);
}

static bool parse_dscp(struct rule *rule)
{
	long class;

	if (!text_to_long(rule->said.value, HIGHEST_DSCP + 1, UCHAR_MAX, &class))
		return parse_number(rule, rule->said.value, 0, HIGHEST_DSCP);
	return rule_object(
		rule, NULL, fmt("%ld", class / 4),
		fmt("dscp is at most %d, and %ld looks like a traffic class; write dscp = %ld, or NCCL_IB_TC = %ld",
		    HIGHEST_DSCP, class, class / 4, class));
}

static bool parse_roce_version(struct rule *rule)
{
	const char *value = rule->said.value;

	return parse_number(rule, value + (*value == 'v' || *value == 'V'), 1, 2);
}

static bool parse_pkey(struct rule *rule)
{
	const char *value = rule->said.value;

	/* The top bit tells full from limited membership; the rest is the key. */
	if (!text_to_long(value, 1, 0xffff, &rule->number) || !(rule->number & 0x7fff))
		return failure(&rule->cause,
			       "pkey is a partition key in hex, such as 0x8012, not \"%.80s\"",
			       value);
	if (!strpbrk(value, "xX"))
		rule->cause =
			fmt("pkey = %s is the key 0x%04lx, not an index; keys are written with 0x",
			    value, rule->number);
	return true;
}

static bool parse_min_rate(struct rule *rule)
{
	const char *number = rule->said.value;
	size_t digits = strspn(number, DIGITS);
	long megabits;

	if (is_one_of(text_trim(number + digits), "?(g|gb|gbit|gbps|gb/s|gbit/s)"))
		number = text_slice(number, digits);
	if (!text_to_long(number, HIGHEST_RATE + 1, HIGHEST_RATE * 1000L, &megabits))
		return parse_number(rule, number, 0, HIGHEST_RATE);
	return rule_object(rule, NULL, fmt("%ld", megabits / 1000),
			   fmt("min-rate is in Gb/s; did you mean %ld?", megabits / 1000));
}

static bool parse_network(struct rule *rule)
{
	if (!strchr(rule->said.value, '/') || !address_parse(rule->said.value, &rule->network))
		return failure(&rule->cause,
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

bool check_profile_name(const char *name, const char **error)
{
	return (isalnum((unsigned char)*name) && text_is_word(name, "._-", LONGEST_PROFILE_NAME)) ||
	       failure(error, "\"%.80s\" is no profile's name", name);
}

const struct key_kind policy_keys[KEY_COUNT] = {
	[KEY_DESCRIPTION] = { .name = "description" },
	[KEY_EXTENDS] = { "extends", .check_item = check_profile_name, .needs_items = true },
	[KEY_MATCH] = { "match", .check_item = check_hosts, .needs_items = true },
	[KEY_NEEDS_NETWORK] = { "needs-network", .check_item = check_ascii, .needs_items = true },
	[KEY_PROFILE] = { "profile", .check_item = check_profile_name, .needs_items = true },
	[KEY_ALLOW_PROFILES] = { "allow-profiles", .check_item = check_glob, .needs_items = true },
	[KEY_MODE] = { "mode", .words = "on, observe, off" },
	[KEY_FABRIC] = { "fabric", .words = "auto, ib, roce, tcp, external" },
	[KEY_DSCP] = { "dscp", .parse = parse_dscp },
	[KEY_HCAS] = { "hcas", .check_item = check_glob, LIST_HCAS },
	[KEY_EXCLUDE_HCAS] = { "exclude-hcas", .check_item = check_glob, LIST_HCAS,
			       .adds_up = true },
	[KEY_INTERFACES] = { "interfaces", .check_item = check_interface, LIST_NETWORKS },
	[KEY_EXCLUDE_INTERFACES] = { "exclude-interfaces", .check_item = check_interface,
				     LIST_NETWORKS, .adds_up = true },
	[KEY_RDMA_NETWORK] = { "rdma-network", .parse = parse_network },
	[KEY_ROCE_VERSION] = { "roce-version", .parse = parse_roce_version },
	[KEY_PKEY] = { "pkey", .parse = parse_pkey },
	[KEY_MIN_RATE] = { "min-rate", .parse = parse_min_rate },
	[KEY_MIN_RAILS] = { "min-rails", .highest = MOST_RAILS },
	[KEY_EXPECT_RAILS] = { "expect-rails", .highest = MOST_RAILS },
	[KEY_RAILS] = { "rails", .parse = parse_rails },
	[KEY_NET_PLUGIN] = { "net-plugin", .check_item = check_ascii, LIST_PLUGINS },
	[KEY_HANDSHAKE] = { "handshake", .parse = parse_switch },
	[KEY_JOB_AGREEMENT] = { "job-agreement", .parse = parse_job_agreement },
	[KEY_WATCH] = { "watch", .parse = parse_switch },
	[KEY_REPORT] = { "report", .parse = parse_switch },
	[KEY_RECORD] = { "record", .parse = parse_record },
	[KEY_ON_FAULT] = { "on-fault", .words = "warn, requeue" },
	[KEY_EXPORT_PREFIX] = { "export-prefix", .check_item = check_prefix, .adds_up = true },
	[KEY_FAIL] = { "fail", .check_item = check_finding, .adds_up = true },
	[KEY_QUIET] = { "quiet", .check_item = check_finding, .adds_up = true },
	[KEY_IGNORE_USER] = { "ignore-user", .check_item = check_glob, LIST_VARIABLES,
			      .adds_up = true },
};

bool key_is_namesake(const struct rule *rule)
{
	if (rule->key == KEY_RECORD)
		return isupper((unsigned char)rule->said.name[1]);
	return policy_keys[rule->key].parse == parse_switch &&
	       variable_name_valid(rule->said.name) && isupper((unsigned char)rule->said.name[1]) &&
	       !is_one_of(rule->said.value, "@(on|off)");
}

bool key_parse(struct rule *rule)
{
	const struct key_kind *key = &policy_keys[rule->key];
	const char *value = rule->said.value;

	rule->said.name = key->name;
	if (key->words)
		return parse_word(rule, key->words);
	if (key->highest)
		return parse_number(rule, value, 0, key->highest);
	if (!key->check_item)
		return !key->parse || key->parse(rule);

	rule->items =
		line_items(key->check_item == check_finding ? line_in_case(value, tolower) : value);
	if (!rule->items.n && key->needs_items)
		return failure(&rule->cause, "%s names nothing", key->name);
	EACH(item, rule->items)
		if (!key->check_item(*item, &rule->cause))
			return false;
	return true;
}

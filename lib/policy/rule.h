// SPDX-License-Identifier: GPL-2.0-or-later
/* One line of a policy file: its grammar, and then the steering key or variable that it sets. */
#pragma once

#include "model/policy.h"

#define LINE_MAX_BYTES 4096
#define BLANKS " \t"

/* [pin] [prepend] [export] NAME = VALUE */
struct statement {
	bool pinned;
	bool prepend;
	const char *name;
	const char *value;
};

/* line.c: measures a line, and returns the next one. LF, CRLF and CR end a line. */
const char *line_next(const char *text, size_t *length);

/* Trimmed, and with plain spaces for those of web pages. Empty for a comment. */
const char *line_clean(const char *line, size_t length);

/* Up to its comment, whatever quotes it holds. */
const char *line_uncommented(const char *line);

/* Takes a clean line. If only the "=" is amiss, it fails with the statement that was meant. */
bool line_parse(const char *line, struct statement *statement, const char **error);

/* A line that parses to this statement. */
const char *line_format(struct statement statement);

/* Splits at commas and spaces outside brackets, and drops quotes. */
struct strings line_items(const char *value);

/* Through toupper() or tolower(). */
char *line_in_case(const char *text, int (*convert)(int));

enum key {
	KEY_VARIABLE,
	/* They describe their section. */
	KEY_DESCRIPTION,
	KEY_EXTENDS,
	KEY_MATCH,
	KEY_NEEDS_NETWORK,
	/* They are settled before the user's choice of profiles. */
	KEY_PROFILE,
	KEY_ALLOW_PROFILES,
	KEY_MODE,
	/* They steer the choice. */
	KEY_FABRIC,
	KEY_DSCP,
	KEY_HCAS,
	KEY_EXCLUDE_HCAS,
	KEY_INTERFACES,
	KEY_EXCLUDE_INTERFACES,
	KEY_RDMA_NETWORK,
	KEY_ROCE_VERSION,
	KEY_PKEY,
	KEY_MIN_RATE,
	KEY_MIN_RAILS,
	KEY_EXPECT_RAILS,
	KEY_RAILS,
	KEY_NET_PLUGIN,
	KEY_HANDSHAKE,
	KEY_JOB_AGREEMENT,
	KEY_WATCH,
	KEY_REPORT,
	KEY_RECORD,
	KEY_ON_FAULT,
	KEY_EXPORT_PREFIX,
	KEY_FAIL,
	KEY_QUIET,
	KEY_IGNORE_USER,
	KEY_COUNT,
};

struct rule {
	enum key key;
	struct statement said;
	struct file_line line; /* its text is the line as it was probably meant, or NULL */
	const char *cause;     /* what is wrong with it. Without a failure, that is a warning. */
	bool beside_plugin;    /* its file sets up a net plugin */

	/* A key's value, in the one of these that suits it */
	long number; /* also an enum */
	struct strings items;
	struct address network;
};

/* What the items of a list name, for lint. */
enum list {
	LIST_HCAS = 1 << 0,
	LIST_NETWORKS = 1 << 1,
	LIST_VARIABLES = 1 << 2,
	LIST_PLUGINS = 1 << 3,
};

/* key.c: a key has one of some words, a number, another value to parse, or a list of items. */
struct key_kind {
	const char *name;
	const char *words; /* in the order of their enum */
	long highest;
	bool (*parse)(struct rule *rule);
	bool (*check_item)(const char *item, const char **error); /* only a list has this */
	enum list list;
	bool needs_items;
	bool adds_up; /* the lists of all sections hold, rather than that of the strongest */
};

extern const struct key_kind policy_keys[KEY_COUNT];

bool key_parse(struct rule *rule);

/* Whether a line such as "REPORT = out.txt" sets a variable, although a switch has that name. */
bool key_is_namesake(const struct rule *rule);

/* Notes the cause with the name or value that was meant, if either is given, and returns false. */
bool rule_object(struct rule *rule, const char *name, const char *value, const char *cause);

bool profile_valid_name(const char *name);

/* rule.c: fills in the rest from rule->said. */
bool rule_understand(struct rule *rule);

const char *rule_source(const struct rule *rule); /* "FILE:LINE" */

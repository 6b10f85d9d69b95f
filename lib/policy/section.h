// SPDX-License-Identifier: GPL-2.0-or-later
/* What the policy files hold, once read. This is for lib/policy and cli/. */
#pragma once

#include "policy/site.h"
#include "util/index.h"

/* The first two count a policy file and its FILE.d together. */
#define POLICY_MAX_BYTES ((size_t)2 << 20)
#define POLICY_MAX_LINES 20000
#define POLICY_MAX_FILES 256
#define POLICY_MAX_SECTIONS 4096
#define POLICY_MAX_ERRORS 100
#define POLICY_MAX_DEPTH 32 /* of "extends" */
#define LINE_MAX_BYTES 4096
#define BLANKS " \t"
#define COMMENT "#;"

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

bool check_profile_name(const char *name, const char **error);

/* rule.c: fills in the rest from rule->said. */
bool rule_understand(struct rule *rule);

const char *rule_source(const struct rule *rule); /* "FILE:LINE" */

/* The first three are in the order of their layers, and of their pins' layers. */
enum section_kind {
	SECTION_SITE,
	SECTION_PARTITION,
	SECTION_NODES,
	SECTION_PROFILE,
	SECTION_KINDS,
};

struct section {
	enum section_kind kind;
	const char *name; /* empty for [site] */
	struct file_line line;
	VEC(struct rule) rules;

	/* Only for profiles */
	bool shipped;
	bool unread;	     /* a shipped one, of which only the name is known so far */
	const char *trouble; /* the first error in a shipped one's file */
	bool checked;	     /* what it extends exists, and leads to no cycle */
	size_t depth;	     /* the longest chain of profiles below it */
};

struct sections {
	VEC(struct section *);
};

/* Some files that are read as one. */
struct site {
	struct sections sections;
	struct index identities; /* of the sections */
	struct findings problems;
	size_t bytes;
	size_t lines;
	size_t errors;
	struct strings said;  /* the lines, without comments */
	bool has_file;	      /* the file, or one in FILE.d, exists */
	struct site *shipped; /* a section for each shipped profile */
};

/* document.c: adds a file's sections to a site. */
void document_parse(struct site *site, const char *path, const char *bytes, size_t size);

/* False if an optional file does not exist. */
bool document_read(struct site *site, const char *path, bool optional);

void site_report(struct site *site, struct file_line line, enum severity severity,
		 const char *cause);

/* The section that a header starts or continues. */
struct section *section_open(struct site *site, struct section header);

/* NULL if these very files have no such profile. */
struct section *profile_in(const struct site *site, const char *name);

/* The section's last line with that key, or NULL. */
const struct rule *section_rule(const struct section *section, enum key key);

/* profile.c: the site's own, or else the shipped one, whose file is read now, or else NULL. */
struct section *profile_find(const struct site *site, const char *name);

bool sections_have(struct sections sections, const struct section *section);

/* Sorted, and without "none", which is built in. */
struct strings profile_names(const struct site *site);

/* Each profile after those that it extends, and none twice. */
struct sections profiles_lineage(const struct site *site, struct sections profiles);

/* The first error in a shipped file that they need, or NULL. */
const char *profiles_trouble(const struct site *site, struct sections profiles);

/* Once all is read: takes out each "extends" that is in error. */
void profiles_check(struct site *site);

/* "there is no profile ...", with the likely intent and the valid names. */
const char *profile_unknown(const char *name, struct strings valid);

/* Joined, and cut short if there are too many to read. */
const char *profile_menu(struct strings names);

/* claim.c: a rule that applies to a step, at its layer. */
struct claim {
	const struct rule *rule;
	const struct section *section;
	enum layer layer;
	bool named; /* it is here because the user named a profile */
};

/* Within one layer, the later claim wins. */
struct claims {
	VEC(struct claim);
};

/* Adds a section's rules at that layer, and its pins at theirs. */
void claims_add(struct claims *claims, const struct section *section, enum layer layer);

/* A copy, with the same for the profiles and those that they extend. */
struct claims claims_with_profiles(const struct site *site, struct claims others,
				   struct sections profiles, enum layer layer);

/* What a profile sets, with the lines of those that it extends, weakest first. */
struct claims profile_lines(const struct site *site, struct section *profile);

/* The "fabric" line that counts in a profile, or NULL for an add-on. */
const struct rule *profile_fabric(const struct site *site, struct section *profile);

/* NULL if nothing claims the key. */
const struct claim *claims_winner(struct claims claims, enum key key);

struct strings claims_items(struct claims claims, enum key key);

/* Fills in the keys that steer the choice, and the variables. */
void claims_settle(struct claims claims, struct policy *policy);

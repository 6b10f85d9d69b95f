// SPDX-License-Identifier: GPL-2.0-or-later
/* What the policy files hold, once read. Only lib/policy includes this. */
#pragma once

#include "policy/rule.h"
#include "policy/site.h"

/* The first two count a policy file and its FILE.d together. */
#define POLICY_MAX_BYTES ((size_t)2 << 20)
#define POLICY_MAX_LINES 20000
#define POLICY_MAX_FILES 256
#define POLICY_MAX_SECTIONS 4096
#define POLICY_MAX_ERRORS 100
#define POLICY_MAX_DEPTH 32 /* of "extends" */

#define NO_PROFILE "none"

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
	const char *path;
	int line;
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
struct policy_document {
	struct sections sections;
	struct site_problems problems;
	size_t bytes;
	size_t lines;
	size_t errors;
	struct strings said; /* the lines, without comments */
};

struct site {
	struct policy_document own;
	bool has_file;
	struct sections profiles; /* its own, sorted by name */
	struct sections shipped;
};

void document_parse(struct policy_document *document, const char *path, const char *bytes,
		    size_t size);

/* False if there is no such file, which is left to the caller to judge. */
bool document_read(struct policy_document *document, const char *path);

void document_report(struct policy_document *document, struct site_problem problem);

/* Reports the objection, if it has a cause, at the rule's line. */
void document_object(struct policy_document *document, const struct rule *rule,
		     struct objection objection, bool warning);

/* Each as "FILE:LINE: cause". */
struct strings document_errors(const struct policy_document *document);

/* "[Profile fast]" gives its kind and name. On failure, `corrected` may be set too. */
bool header_parse(const char *line, struct section *section, struct site_problem *problem);

/* Whether a line is meant as a header, though its brackets may be missing. */
bool header_intended(const char *line);

/* The kind that a header names or nearly names, or SECTION_KINDS. */
enum section_kind header_likely_kind(const char *line);

/* The section's last line with that key, or NULL. */
const struct rule *section_rule(const struct section *section, enum key key);

/* Like site_load(), but also reads the named file of FILE.d, whatever its name ends in. */
struct site *site_load_with(const char *profiles_folder, const char *config, const char *draft);

/* The site's own, or else the shipped one, whose file is read now. NULL if there is neither. */
struct section *profile_find(const struct site *site, const char *name);

/* Appends what a profile extends and then the profile, leaving out those already there. */
void profile_lineage(const struct site *site, struct section *profile, struct sections *lineage);

/* The "fabric" line that counts in a profile, or NULL for an add-on. */
const struct rule *profile_fabric(const struct site *site, struct section *profile);

/* Once all is read: lists the profiles, and takes out each "extends" that is in error. */
void profiles_link(struct site *site);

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

/* NULL if nothing claims the key. */
const struct claim *claims_winner(struct claims claims, enum key key);

struct strings claims_items(struct claims claims, enum key key);

/* Fills in the keys that steer the choice, and the variables. */
void claims_settle(struct claims claims, struct policy *policy);

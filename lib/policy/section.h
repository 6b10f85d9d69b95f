// SPDX-License-Identifier: GPL-2.0-or-later
/* What the policy files hold, once read. This is for lib/policy and "snccl profiles". */
#pragma once

#include "policy/rule.h"
#include "policy/site.h"
#include "util/index.h"

/* The first two count a policy file and its FILE.d together. */
#define POLICY_MAX_BYTES ((size_t)2 << 20)
#define POLICY_MAX_LINES 20000
#define POLICY_MAX_FILES 256
#define POLICY_MAX_SECTIONS 4096
#define POLICY_MAX_ERRORS 100
#define POLICY_MAX_DEPTH 32 /* of "extends" */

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
	struct strings said; /* the lines, without comments */
	bool has_file;
	struct site *shipped; /* a section for each shipped profile */
};

/* header.c: "[Profile fast]" gives its kind and name. On failure, it may correct the line's text.
 */
bool header_parse(const char *line, struct section *section, const char **error);

/* Whether a line is meant as a header, though its brackets may be missing. */
bool header_intended(const char *line);

/* document.c: adds a file's sections to a site. */
void document_parse(struct site *site, const char *path, const char *bytes, size_t size);

/* False if there is no such file, which is left to the caller to judge. */
bool document_read(struct site *site, const char *path);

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

/* Sorted, and without "none", which is built in. */
struct strings profile_names(const struct site *site);

/* Each profile after those that it extends, and none twice. */
struct sections profiles_lineage(const struct site *site, struct sections profiles);

/* The first error in a shipped file that they need, or NULL. */
const char *profiles_trouble(const struct site *site, struct sections profiles);

/* The "fabric" line that counts in a profile, or NULL for an add-on. */
const struct rule *profile_fabric(const struct site *site, struct section *profile);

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

/* NULL if nothing claims the key. */
const struct claim *claims_winner(struct claims claims, enum key key);

struct strings claims_items(struct claims claims, enum key key);

/* Fills in the keys that steer the choice, and the variables. */
void claims_settle(struct claims claims, struct policy *policy);

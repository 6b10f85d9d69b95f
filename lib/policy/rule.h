// SPDX-License-Identifier: GPL-2.0-or-later
/* One line of a policy file, understood: a steering key or a variable, with a valid value. */
#pragma once

#include "model/policy.h"
#include "policy/line.h"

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
	const char *path;
	int line;
	bool beside_plugin; /* its file sets up a net plugin */

	/* A key's value, in the one of these that suits it */
	long number; /* also an enum */
	struct strings items;
	struct address network;
};

/* What is wrong with a line. With a cause but no failure, it is a warning. */
struct objection {
	const char *cause;
	struct statement meant; /* its name is NULL if there is no good guess */
};

/* Fills in the rest from rule->said. */
bool rule_understand(struct rule *rule, struct objection *objection);

/* The same, once rule->key is known to be a steering key. */
bool key_parse(struct rule *rule, struct objection *objection);

/* KEY_VARIABLE if there is no key of that name, in any case. */
enum key key_by_name(const char *name);

/* Whether a line such as "REPORT = out.txt" sets a variable, although a switch has that name. */
bool key_is_namesake(const struct rule *rule);

struct strings key_names(void);
bool key_is_list(enum key key);

/* Whether the lists of all sections hold, rather than that of the strongest. */
bool key_adds_up(enum key key);

/* Notes the statement that was meant, and returns false. NULL keeps the name or value. */
bool rule_suggest(const struct rule *rule, const char *name, const char *value,
		  struct objection *objection);

const char *rule_source(const struct rule *rule); /* "FILE:LINE" */

bool profile_valid_name(const char *name);

/* The first item of a list key that is valid, but can hardly name anything. Else no cause. */
struct objection items_review(const struct rule *rule);

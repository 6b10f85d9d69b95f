// SPDX-License-Identifier: GPL-2.0-or-later
/* The variables of one node of a step, and all that they are made from, apart from the choice. */
#pragma once

#include "model/choice.h"
#include "model/inventory.h"
#include "model/policy.h"

struct variable {
	const char *name;
	const struct setting *winner; /* NULL if every claim was dropped, or only prepends */
	const char *value;	      /* the winner's, with its facts filled in */
	struct settings beaten;	      /* strongest first, likewise filled in */
	struct settings ignored;      /* the user's, dropped by ignore-user */
	struct settings prepends;     /* strongest first */
};

/* By name. */
struct variables {
	VEC(struct variable);
};

/* A claim whose fact has no value is left out. ${tc} comes from the winner of NCCL_IB_TC. */
struct variables variables_settle(struct settings claims, struct strings ignore_user,
				  struct facts facts);

/* NULL if nothing claims it. */
const struct variable *variable_named(struct variables variables, const char *name);

/* As NCCL reads it: NULL if it is unset or empty. */
const char *variable_value(struct variables variables, const char *name);

/* As NCCL reads a number: text that is none counts as 0. */
int variable_number(struct variables variables, const char *name, int unset);

bool variable_is_detected(struct variables variables, const char *name);

/* The folders to prepend, as "a:b". Empty if there are none. */
const char *variable_folders(const struct variable *variable);

/* The value with those folders before it. May be empty. */
const char *variable_whole(const struct variable *variable);

/* In /etc/nccl.conf, these two lists narrow what detection chooses from, and then yield to it. */
bool setting_narrows(const struct setting *setting);

/* Gives a variable another value than its winner's, or none. The array is replaced, not changed. */
void variables_override(struct variables *variables, const char *name, const char *value,
			const char *reason);

/* Whether the tasks get it from snccl, and not from the user's environment or NCCL's own files. */
bool variable_is_exported(const struct variable *variable);

/* Sets each variable once more under each prefix, unless that name is claimed and it is no pin. */
void variables_add_prefixed(struct variables *variables, struct strings prefixes);

/* Below this, registering NCCL's buffers with the card fails. */
#define MEMLOCK_NEEDED ((int64_t)1 << 30)

static inline bool memlock_is_low(int64_t limit)
{
	return limit != MEMLOCK_UNLIMITED && limit < MEMLOCK_NEEDED;
}

struct node {
	const char *name;
	const struct policy *policy;
	struct settings user_settings;	   /* the user's environment, and the nccl.conf files */
	struct facts facts;		   /* those about the step; detection adds the rest */
	const struct inventory *inventory; /* NULL where nothing is detected */
	bool alone;			   /* in its job, so nothing will cross the network */
	bool one_node_step;		   /* in its step, which is not a job's script */
	const char *master_host;	   /* the job's own MASTER_ADDR; may be NULL */
	struct address master_address;	   /* what that stands for; family 0 if unknown */
	int graph_gpus;			   /* that NCCL_GRAPH_FILE is for; 0 if unknown */
	struct strings net_plugins;	   /* those of the policy's list that it has */
	const char *loaded_net_plugin;	   /* the one that NCCL would load unasked, or NULL */
	struct timed_call *late_files;	   /* the reading of the user's files, if it is not done */
	int64_t memlock;		   /* what its tasks will have, as far as is known */
};

/* Adds the policy's and the user's claims to these, and settles all variables or the named ones. */
struct variables node_settle(const struct node *node, struct settings claims, struct facts facts,
			     struct strings names);

/* Only these variables, without detection, which is far less work than settling them all. */
#define NODE_VARIABLES(node, ...)                                        \
	node_settle((node), (struct settings){ 0 }, (node)->facts,       \
		    (struct strings){ { (const char *[]){ __VA_ARGS__ }, \
					COUNT(((const char *[]){ __VA_ARGS__ })) } })

/* One variable's value without detection; NULL if it is unset or empty. */
static inline const char *node_value(const struct node *node, const char *name)
{
	return variable_value(NODE_VARIABLES(node, name), name);
}

/* Nothing from outside becomes a variable unless this node has it. */
bool node_has(const struct node *node, const struct choice *choice);

/* conf.c: the limits on nccl.conf, rccl.conf and graph files. */
#define NCCL_CONF_MAX_SIZE ((size_t)1 << 20)
#define NCCL_CONF_MAX_FIELD 1023 /* NCCL cuts names and values after this many bytes. */

/*
 * The bytes of a file that a user names for NCCL, with a NUL after them; size may be NULL. Returns
 * NULL if it is missing, unreadable, too large or not a regular file, and never blocks.
 */
char *nccl_file_read(const char *path, size_t *size);

/*
 * Appends what NCCL would take from the file: each name once, with its first value, and with
 * "PATH:LINE" as its source. A file that cannot be read adds nothing.
 */
void nccl_conf_read(const char *path, enum layer layer, struct settings *settings);

/* How many GPUs a node must have for every channel of an NCCL_GRAPH_FILE. 0 for none or NULL. */
int nccl_graph_gpus(const char *xml);

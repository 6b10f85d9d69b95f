// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the shipped profiles and the site's policy files, and resolves them for one step. */
#pragma once

#include "model/policy.h"

#define NO_PROFILE "none"

struct site;

/*
 * Reads the profiles in a folder, then the file (which may be absent), then FILE.d's *.conf.
 * Never fails: a line with an error is left out, and so is a section with a broken header.
 */
struct site *site_load(const char *profiles_folder, const char *config);

/* Each as "FILE:LINE: cause; likely intent". */
struct strings site_errors(const struct site *site);

struct policy_query {
	const char *node;
	const char *partition;	      /* may be NULL */
	const char *default_profiles; /* plugstack's default=; NULL for "auto" */
	const char *named_profiles;   /* --nccl-profile, as the user typed it; may be NULL */
	bool one_node_job;	      /* it skips a default profile whose fabric is external */
	const char *network;	      /* Slurm's --network; may be NULL */
	bool uses_network;	      /* so it is told what it loses for lack of an option there */
};

enum policy_outcome {
	POLICY_OK,
	POLICY_REFUSED,	    /* the user named an unknown or disallowed profile */
	POLICY_BAD_DEFAULT, /* the admin did: no reason to stop the user's job */
};

/* Always fills the policy, leaving out any profile that the error, with the valid names, is for. */
enum policy_outcome site_resolve(const struct site *site, const struct policy_query *query,
				 struct policy *policy, const char **error);

/*
 * For a submit host, which knows neither node nor partition: false only if every node with these
 * files would refuse the names. It cannot tell if it has no policy file or a broken one, or if
 * some section has a mode other than "on".
 */
bool site_may_accept(const struct site *site, const char *named_profiles, const char **error);

/* Each value of "record" that names a folder, in any section. */
struct strings site_record_folders(const struct site *site);

/* $SNCCL_CONFIG, or else the installed path. For subcommands: the plugin names its file itself. */
const char *site_default_config(void);

/* Like site_load(), but of one file that is already in memory. */
struct site *site_parse(const char *profiles_folder, const char *path, const char *bytes,
			size_t size);

/* The lines of its files without their comments, from which site_parse() makes the same policy. */
const char *site_text(const struct site *site);

/* Whether its files were changed after that time, which is in nanoseconds since 1970. */
bool site_changed_since(const char *config, int64_t then);

/* Whether a text has a section header of a policy file, or a near miss of one. */
bool site_looks_like_policy(const char *text);

/* The errors and warnings, in the order of their lines, and each with the line as it was meant. */
struct findings site_review(struct site *site);

/*
 * The same for a file and its FILE.d. A file in FILE.d is read with FILE and its neighbours, whose
 * profiles it may use, and only its own are returned.
 */
struct findings site_lint(const char *profiles_folder, const char *path);

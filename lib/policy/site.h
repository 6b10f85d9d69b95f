// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the shipped profiles and the site's policy files, and resolves them for one step. */
#pragma once

#include "model/policy.h"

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

/* $SNCCL_CONFIG, or else the installed path. For subcommands: the plugin names its file itself. */
const char *site_default_config(void);

/* False if neither the file nor one in FILE.d exists. */
bool site_has_file(const struct site *site);

/* Like site_load(), but of one file that is already in memory. */
struct site *site_parse(const char *profiles_folder, const char *path, const char *bytes,
			size_t size);

/* The lines of its files without their comments, from which site_parse() makes the same policy. */
const char *site_text(const struct site *site);

/* Whether its files were changed after that time, which is in nanoseconds since 1970. */
bool site_changed_since(const char *config, int64_t then);

struct site_problem {
	const char *path;
	int line;	       /* 0 if it is about the whole file */
	bool warning;	       /* the line applies, but may not do what was meant */
	const char *cause;     /* printable, with the likely intent */
	const char *corrected; /* the line as it was probably meant, or NULL */
};

struct site_problems {
	VEC(struct site_problem);
};

/* Whether a text has a section header of a policy file, or a near miss of one. */
bool site_looks_like_policy(const char *text);

/*
 * The errors and warnings of a file and its FILE.d, in the order of their lines. A file in FILE.d
 * is read with FILE and its neighbours, whose profiles it may use, and only its own are returned.
 */
struct site_problems site_lint(const char *profiles_folder, const char *path);

/* The same for one file that is already in memory. */
struct site_problems site_lint_bytes(const char *profiles_folder, const char *path,
				     const char *bytes, size_t size);

struct profile_line {
	const char *text;    /* "pin NCCL_IB_TC = 104" */
	const char *profile; /* the one that holds it */
	const char *source;  /* "FILE:LINE" */
};

struct profile_summary {
	const char *name;
	const char *description; /* may be empty */
	const char *fabric;	 /* NULL for an add-on */
	const char *path;
	bool shipped;
	const char *trouble;		/* an error in a shipped file that it needs, or NULL */
	VEC(struct profile_line) lines; /* with those that it extends, weakest first */
};

/* Sorted, and without "none", which is built in. */
struct strings site_profile_names(const struct site *site);

/* False if there is no such profile; the error then names the valid ones. */
bool site_describe(const struct site *site, const char *name, struct profile_summary *summary,
		   const char **error);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Slurm's host lists, such as gpu[01-16,31],login1. Slurm's own code for them has no stable ABI. */
#pragma once

#include "util/text.h"

#define HOSTLIST_MAX_HOSTS 131072
#define HOSTLIST_MAX_NAME 255

/* Appends the hosts in the order written. A name may hold several ranges: r[1-2]n[1-4]. */
bool hostlist_expand(const char *list, struct strings *hosts, const char **error);
bool hostlist_expand_up_to(const char *list, size_t most, struct strings *hosts,
			   const char **error);

/*
 * These two take one item of a list, and do not expand it: every node tests its own name for every
 * step, so the cost must not grow with the cluster. The pattern must have passed the check.
 */
bool hostlist_check(const char *pattern, const char **error);
bool hostlist_includes(const char *pattern, const char *host);

/* Sorted, with each host once. */
char *hostlist_fold(struct strings hosts);

/* Like hostlist_fold(), but ends in "and N more" instead of growing past a readable length. */
char *hostlist_brief(struct strings hosts);

bool hostlist_valid_name(const char *name);

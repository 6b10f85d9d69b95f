// SPDX-License-Identifier: GPL-2.0-or-later
/* What is installed on this node, and what its user's files say. Nothing is loaded or run. */
#pragma once

#include "nccl/node.h"

/*
 * library.c: where dlopen() would find the library, or NULL: on the path (LD_LIBRARY_PATH, may be
 * NULL), in the loader's cache, or in the system's folders. A name with a slash is a path itself.
 */
const char *probe_library(const char *file_name, const char *library_path);

/* The path that a cache in ldconfig's format gives for the name, or NULL. */
const char *library_in_cache(const char *cache_path, const char *file_name);

/* The folder of a library that this process has loaded, or NULL. */
const char *library_folder(const char *soname);

/* software.c: replaces each wildcard in a "prepend" value by the folders that match it here. */
void software_expand_folders(struct policy *policy);

/* Fills in net_plugins and loaded_net_plugin. The path is the job's LD_LIBRARY_PATH, or NULL. */
void software_find_net_plugins(struct node *node, const char *library_path);

/*
 * The files by which a task can tell whether its container has verbs for this driver. Each item is
 * a tab-separated list of patterns, of which one must match. It holds only what the host itself has
 * in a usual place, so an unusual installation raises no alarm.
 */
struct strings software_verbs_files(const char *driver);

/* user_settings.c: those variables that NCCL and its relatives read, or the policy mentions. */
struct settings user_settings_in(const struct policy *policy, const char *const *environment);

/* The same, followed by the lines of NCCL's files. */
struct settings user_settings_read(const struct policy *policy, const char *const *environment);

/* The GPUs a node in the file that NCCL_GRAPH_FILE names; 0 if there is none, or none to read. */
int user_graph_gpus(const struct node *node, const char *const *environment);

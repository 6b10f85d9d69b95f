// SPDX-License-Identifier: GPL-2.0-or-later
/* What the policy names, and this node may or may not have installed. */
#pragma once

#include "model/offer.h"
#include "nccl/node.h"

/* Replaces each wildcard in a "prepend" value by the folders that match it here. */
void software_expand_folders(struct policy *policy);

/*
 * Fills in the offer's net_plugins and loaded_net_plugin. It looks for files, and loads none. The
 * path is the job's LD_LIBRARY_PATH, and may be NULL.
 */
void software_find_net_plugins(const struct node *node, const char *library_path,
			       struct offer *offer);

/*
 * The files by which a task can tell whether its container has verbs for this driver. Each item is
 * a tab-separated list of patterns, of which one must match. It holds only what the host itself has
 * in a usual place, so an unusual installation raises no alarm.
 */
struct strings software_verbs_files(const char *driver);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The ports' roles, for people. */
#pragma once

#include "model/finding.h"
#include "model/role.h"

/* As far as one node can tell by itself. */
struct node_roles roles_alone(const struct offer *offer);

/* "compute", "front-end", "storage", "management", "unused" or "excluded". */
const char *role_name(enum port_role role);

/* A table of each port's role, reason and fate, with one row for all nodes where they are alike. */
void roles_explain(struct step_roles roles, const char *indent, FILE *out);

/* An error if the node by itself has fewer rails than expect-rails, whichever user asks. */
struct findings roles_short_alone(const struct offer *offer);

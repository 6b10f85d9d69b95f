// SPDX-License-Identifier: GPL-2.0-or-later
/* An inventory with what follows from it: each port's role, and its distance to each GPU. */
#pragma once

#include <jansson.h>

#include "model/role.h"

/* Also of a port that the node does not offer, whose fate then has only a role and a reason. */
struct port_fate port_fate(struct node_roles roles, const struct port *port);

/* As tables, for people. */
void inventory_describe(const struct inventory *inventory, struct node_roles roles);

/* As a saved inventory, with further fields that the reader passes over. */
json_t *inventory_described(const struct inventory *inventory, struct node_roles roles);

// SPDX-License-Identifier: GPL-2.0-or-later
/* A saved inventory: what "snccl show --json" prints and "snccl plan" reads. */
#pragma once

#include "model/offer.h"
#include "util/json_value.h"

/* format.c: one inventory. The reader checks every value, and its error names the field. */
json_t *inventory_json(const struct inventory *inventory);
bool inventory_decode(json_t *object, struct inventory *inventory, const char **error);

/* One line, unless the stream is a terminal. It takes the object over. */
void inventory_print(json_t *inventory, FILE *out);

struct inventories {
	VEC(struct inventory);
};

/* Appends each inventory that the text or file holds. An error names the file and the cause. */
bool inventories_parse(const char *path, const char *text, size_t size, struct inventories *to,
		       const char **error);
bool inventories_read(const char *path, struct inventories *to, const char **error);

/* The same for a cluster's files, in which no node may come twice. Gives each file's error. */
struct strings inventories_read_all(struct strings paths, struct inventories *to);

/* Also of a port that the node does not offer, whose fate then has only a role and a reason. */
struct port_fate port_fate(struct node_roles roles, const struct port *port);

/* With each port's role and its distance to each GPU: as tables, or as further fields in JSON. */
void inventory_describe(const struct inventory *inventory, struct node_roles roles);
json_t *inventory_described(const struct inventory *inventory, struct node_roles roles);

/*
 * Copies the kernel's routing rules and tables, which is too slow for a launch. It gives up after a
 * few seconds, and a thread may be left then, as after probe_node().
 */
struct routing routing_dump(void);

/* Why no copy was made, as a clause for a message. */
const char *routing_gap_text(enum routing_gap gap);

/* Like route_exit(), but with all the paths among which the kernel picks one by a hash. */
struct strings routing_exits(const struct routing *routing, struct address to);

/* Like route_through(). */
bool routing_through(const struct routing *routing, const char *interface, struct address from,
		     struct address to);

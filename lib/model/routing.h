// SPDX-License-Identifier: GPL-2.0-or-later
/* A copy of a node's routing rules and tables, as a saved inventory holds it. */
#pragma once

#include "util/address.h"
#include "util/text.h"

#define MOST_RULES 4096
#define MOST_ROUTES 16384 /* a multipath route counts once for each path */
#define MAIN_TABLE 254
#define LOCAL_TABLE 255

enum rule_action {
	RULE_LOOKUP,
	RULE_GOTO,
	RULE_DROP, /* blackhole, unreachable or prohibit */
};

struct routing_rule {
	uint32_t priority;
	struct address from; /* with a prefix of 0 for "all", so that it always has the family */
	struct address to;   /* no address for "all" */
	const char *oif;     /* "" for any */
	bool inverted;
	enum rule_action action;
	uint32_t target;     /* the table, or the priority to go to */
	int shortest_prefix; /* a route with a shorter one is passed over: suppress_prefixlength + 1
			      */
};

enum route_type {
	ROUTE_UNICAST,
	ROUTE_LOCAL,
	ROUTE_DROP,  /* blackhole, unreachable or prohibit */
	ROUTE_THROW, /* go on with the next rule */
};

struct route_entry {
	struct address to;
	struct address from; /* only IPv6 routes can have one */
	uint32_t table;
	uint32_t metric;
	enum route_type type;
	struct strings exits; /* the interface of each path that is alive */
};

enum routing_gap {
	ROUTING_NO_GAP,
	ROUTING_TOO_LARGE,
	ROUTING_NO_ANSWER,
};

/* It is whole or empty. Both lists are in the kernel's order. */
struct routing {
	VEC(struct routing_rule) rules;
	VEC(struct route_entry) routes;
	enum routing_gap gap; /* why it is empty, if a copy was tried */
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* The table that the rules for RDMA ports work on. rails.c runs them in order. */
#pragma once

#include "model/choice.h"
#include "model/offer.h"
#include "model/question.h"

#define NO_RAIL (-1)
#define ROUTE_PEERS 2

struct rail_port {
	const struct offered_port *offered;
	const uint64_t *routes;	       /* for each of its GIDs, the route targets that it reaches */
	const struct offered_gid *gid; /* the one to send from; NULL if it has no usable one */
	enum port_fault fault;
	int rail;	/* ports that match across nodes have the same number */
	size_t group;	/* and those that also have the same hardware */
	bool duplicate; /* another node holds its address too */
	bool kept;
};

struct rail_node {
	const struct offer *offer;
	VEC(struct rail_port) ports;	      /* in PCI order */
	struct rail_node *peers[ROUTE_PEERS]; /* whose ports it looks up routes to; may be NULL */
	struct addresses route_targets;
	uint64_t *routes;
	size_t gid_count;
};

enum rail_match {
	MATCHED_BY_SUBNET,
	MATCHED_BY_PCI_ADDRESS,
	MATCHED_BY_PCI_ORDER,
};

struct rail_table {
	VEC(struct rail_node) nodes; /* the voters, by name, so that their order decides nothing */
	int rail_count;
	enum rail_match matched_by;
	enum link_layer link_layer;
	bool isolated;
	bool mesh;     /* each pair of nodes has a cable and a subnet of its own */
	bool crossed;  /* isolated rails come in different orders */
	size_t shared; /* how many rails each node has, before any narrowing to the step's GPUs */
	enum transport transport;
	const char *reason;
};

static inline bool port_works(const struct rail_port *port)
{
	return port->fault == FAULT_NONE;
}

/* rails.c */
void rails_open(struct rail_table *rails, struct offers offers);
bool rails_expected(const struct rail_table *rails);
void rails_choose(struct rail_table *rails, struct findings *findings);
void rails_give(const struct rail_table *rails, struct offers offers, struct choice *choices);
size_t working_ports(const struct rail_node *node);
size_t kept_ports(const struct rail_node *node);
struct rail_port *port_on_rail(const struct rail_node *node, int rail);

/* rail_routes.c */
void plan_route_lookups(struct rail_table *rails);
uint64_t routes_of(const struct rail_port *port, const struct offered_gid *gid);
bool gid_reaches(const struct rail_node *node, const struct rail_port *port,
		 const struct offered_gid *gid, struct address to);
bool cabled_as_mesh(const struct rail_table *rails);
void check_routes_along_rails(struct rail_table *rails);
bool routes_between_rails(const struct rail_table *rails);

/* rail_gids.c */
void choose_gids(struct rail_table *rails);
void excuse_last_addressed_node(struct rail_table *rails);

/* rail_match.c */
void match_ports(struct rail_table *rails);

/* rail_kind.c */
bool keep_best_kind(struct rail_table *rails); /* true if it left a port out */
void mark_slow_ports(struct rail_table *rails);

/* rail_given.c */
int slowest_rail(const struct rail_table *rails); /* Gb/s; 0 if none works */
size_t hardware_rails(const struct rail_node *node, int slowest);

/* rail_even.c */
void even_out(struct rail_table *rails, struct findings *findings);

/* rail_report.c */
void report_dropped(const struct rail_table *rails, struct findings *findings);
void report_bare_nodes(const struct rail_table *rails, struct finding as,
		       struct findings *findings);
bool report_missing_adapters(const struct rail_table *rails, const char *adapter, struct finding as,
			     struct findings *findings); /* true if a node lacks it */
void report_short_nodes(const struct rail_table *rails, size_t needed, struct finding as,
			struct findings *findings);

/* rail_differences.c */
void report_differences(const struct rail_table *rails, struct findings *findings);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The rail decision, as stages. They work on a table with a row for each node and each port.
 * Each stage fills in the members under its name, and changes no others.
 *
 *	locate     on the node: each port's distance to each GPU, its faults and what it carries
 *	classify   which ports are rails
 *	address    the GID of each
 *	match      which ports of different nodes are one rail
 *	verify     whether the routes join them
 *	prove      whether the handshake does
 *	assess     each port's health
 *	select     the transport and the ports
 *
 * Findings come last, from the finished table.
 */
#pragma once

#include "decide/prove/handshake.h"
#include "decide/rails/rails.h"
#include "util/node_counter.h"

/* An offered address, and what the routes say about it. */
struct step_gid {
	int index;
	struct address address;
	struct address subnet;
	size_t sharing;	  /* so many nodes have an address in its subnet */
	bool shared;	  /* with another node, if there is one */
	bool duplicate;	  /* another node has the same address */
	uint64_t reached; /* a bit for each of its node's targets */
};

struct step_gids {
	VEC(struct step_gid);
};

struct verdict {
	enum port_role role;
	const char *reason;
	bool doubtful;	  /* it counts as a rail, but may as well be the front end or storage */
	bool spare;	  /* it is in a rail's place, but nothing shows that it was ever cabled */
	bool may_be_slow; /* it is meant to be slower than the node's other rails */
};

static inline struct verdict as(enum port_role role, const char *reason)
{
	return (struct verdict){ role, .reason = reason };
}

struct step_port {
	const struct offered_port *offered;
	struct step_gids gids;
	bool admitted; /* by the policy or a list, and not rejected in an earlier table */
	bool rejected; /* the handshake showed that it is no rail */

	/* classify */
	size_t slot; /* in its model's layout */
	struct verdict verdict;
	/* address */
	const struct step_gid *gid; /* NULL if it has no usable one, or needs none */
	enum port_fault gid_fault;
	/* match */
	int rail;
	/* verify */
	enum port_fault path_fault; /* the node's own, or one of address or route */
	/* prove */
	struct port_proof proof;
	/* assess */
	enum port_fault fault;
	/* select */
	bool beside; /* it is beside one of the step's GPUs */
	bool shared; /* it is one of the rails that all nodes can use */
	bool kept;   /* and still is, after narrowing to the step's GPUs */
};

struct step_node {
	const struct offer *offer;
	size_t number;		     /* its place among the step's nodes */
	VEC(size_t) peers;	     /* the nodes whose ports it looks up routes to */
	struct addresses targets;    /* one address in each of their subnets */
	struct step_gids *gids;	     /* for each offered port */
	bool by_list;		     /* its NCCL_IB_HCA admits its ports, and not the policy */
	VEC(struct step_port) ports; /* in PCI order: the admitted, and after classify the rails */
	VEC(struct step_port) others;
	bool open; /* NCCL would use an admitted port, rail or not, if it were left alone */
	bool hides[EXCLUDED_AS_NVSWITCH + 1]; /* that exclusion keeps out one that it would use */
	size_t excluded_by_name;

	/* assess */
	bool sees[PORT_FAULTS]; /* by itself, on some rail; FAULT_NONE too */
	size_t cabled;		/* how many of its ports are not spare */
	size_t working;		/* how many have no fault */
	bool peerless;		/* none works, but only for want of a port to talk to */
};

/* What the handshake is asked to test, and what it showed. Without nodes, none was run. */
struct traffic {
	int pkey; /* a partition that works where the key at index 0 does not; else 0 */
	struct tested_nodes tested;
	struct proof proof;
};

enum rails_outcome {
	RAILS_CHOSEN,
	RAILS_OF_A_PLUGIN,  /* a net plugin owns the data path */
	RAILS_NOT_WANTED,   /* the settings ask for TCP */
	RAILS_ABSENT,	    /* no node has a port with a link */
	RAILS_ALL_EXCLUDED, /* none but excluded ones, which NCCL must be kept from */
	RAILS_NO_PROVIDER,  /* no host can open its rails, but the job's image may */
	RAILS_UNMATCHED,    /* every node has ports that NCCL would use, and none works as a rail */
	RAILS_UNANSWERED,   /* a node's cards have not answered, and no other node lacks rails */
	RAILS_NONE_COMMON,  /* isolated rails, of which none works on every node */
	RAILS_LACKING,	    /* a node has no working rail */
	RAILS_ISLANDS,	    /* groups of nodes reach only each other */
	RAILS_MESH_BROKEN,  /* a cable of a mesh is out, so two nodes have no path */
	RAILS_LIST_FAILS,   /* the users' list, which stays as it is, failed the handshake */
};

/* One kind of port, tried as the step's rails. */
struct rail_table {
	VEC(struct step_node) nodes;
	size_t by_list; /* so many of them */
	size_t shaking_hands;
	bool needs_routes; /* some node has something to look up */

	/* classify */
	enum link_layer link_layer; /* of the rails; LINK_OTHER if no port could be one */
	/* match */
	int rails; /* each port's rail is a number below this */
	const char *matched_by;
	bool by_order; /* so a rail's ports have neither their subnet nor their place in common */
	/* verify */
	bool mesh;     /* each pair of nodes has a cable and a subnet of its own */
	bool unrouted; /* some rail has no route to another */
	/* prove */
	struct traffic traffic;
	bool reached_nobody; /* writes were sent, and none arrived */
	/* assess */
	bool isolated;	/* the rails do not reach each other */
	size_t present; /* how many each node would use if all worked */
	/* select */
	enum rails_outcome outcome;
	size_t shared; /* how many ports each node has with that flag */
	size_t kept;
	bool crossed; /* isolated rails come in different orders on different nodes */
};

/* ports.c: a fresh table. With lists, a node's NCCL_IB_HCA says which ports are admitted. */
struct rail_table *table_after(const struct rail_table *earlier, bool with_lists);

/* The row of one of the node's offered ports. */
struct step_port *row_of(const struct step_node *node, const struct offered_port *offered);

/* NULL if the node has no port on that rail. */
struct step_port *port_on_rail(const struct step_node *node, int rail);

/* A key that is the same for the same port of two nodes that are built alike. */
struct pci_place {
	char address[20];
	char driver[16];
	int link_layer;
	int number;
	int repeat; /* software devices have no address, so they go by their order */
};

struct pci_place pci_place_of(const struct step_node *node, const struct step_port *port);

/* routes.c: a table without rows for the ports, with the routes to look up. */
struct rail_table *routes_plan(struct voters voters);
void routes_take(const struct step_node *node, const struct answer *answer);

/* Whether the address is the node's own, and has a route or a subnet in common with another. */
static inline bool leads_to_a_peer(const struct step_gid *gid)
{
	return !gid->duplicate && (gid->reached || gid->shared);
}

/* Unknown where the node was not asked about that subnet. */
enum evidence gid_reaches(const struct step_node *node, const struct step_gid *gid,
			  struct address to);

/* A bit for each of its node's targets that one of its addresses reaches. */
uint64_t targets_reached(const struct step_port *port);

void classify(struct rail_table *table);
void choose_gids(struct rail_table *table);
void match_ports(struct rail_table *table);
void verify_routes(struct rail_table *table);
void assess(struct rail_table *table);
void select_rails(struct rail_table *table);

/* give.c: one for each node, in the table's order. */
struct choice *choices_of(const struct rail_table *table, size_t present);

/* For every offered port, admitted or not. */
struct step_roles roles_of(const struct rail_table *table);

extern const struct outcome_text {
	enum transport transport;
	const char *reason;
	enum finding_code code;
	const char *effect; /* NULL if the outcome by itself is worth no warning */
} outcome_texts[];

/* enforce.c: errors, where the result is less than "fabric" or "min-rails" demands. */
struct findings enforce_rails(const struct rail_table *table);

/* One finding if so few working rails are less than the node's expect-rails. */
struct findings short_of_rails(const struct offer *offer, size_t working, enum severity severity);

/* Adds a warning for each such node, unless the findings name all that it misses already. */
void expect_rails(const struct rail_table *table, struct findings *findings);

/* explain.c: warnings about what the step has lost, and about what snccl cannot tell. */
struct findings explain_rails(const struct rail_table *table);

/* The rails of an earlier table reached nobody, and these were taken instead. */
void explain_replaced(const struct rail_table *failed, const struct rail_table *table,
		      struct findings *findings);

/* blame.c: each fills in a copy of the finding for each node that is to blame. */

/* The nodes that have no working rail, or whose rails do not reach the others'. */
struct findings blame_nodes_without_rails(const struct rail_table *table, struct finding like);

/* The nodes that have fewer than others. For an error, a port that works nowhere counts too. */
struct findings blame_lost_rails(const struct rail_table *table, struct finding like);

/* The nodes that lack the EFA or Slingshot adapter that others have. */
struct findings blame_missing_adapters(const struct rail_table *table, struct finding like);

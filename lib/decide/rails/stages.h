// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The rail decision, as stages. Each reads what the earlier ones returned, and changes none of it.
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
 * Findings come last, from the result: see explain.h.
 */
#pragma once

#include "decide/prove/handshake.h"
#include "decide/rails/routes.h"
#include "model/choice.h"
#include "model/role.h"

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

struct roles {
	struct verdict *of; /* by port ID; zeroed for a port that was not admitted */
	struct step_ports admitted;
	struct step_ports compute;
	enum link_layer link_layer; /* of the rails; LINK_OTHER if no port could be one */
};

struct roles classify(const struct step_ports *admitted, const struct routes *routes);

struct gids {
	const struct offered_gid **of; /* by port ID; NULL if it has no usable one, or needs none */
	enum port_fault *fault;	       /* by port ID: why it has none */
};

struct gids choose_gids(const struct step_ports *rails, const struct routes *routes);

enum rail_match {
	MATCHED_BY_SUBNET,
	MATCHED_BY_PCI_ADDRESS,
	MATCHED_BY_PCI_ORDER,
};

struct rail_map {
	struct step_ports ports;
	const struct offered_gid *const *gid; /* by port ID */
	int *rail;			      /* by port ID: a number below "rails" */
	int rails;
	enum rail_match matched_by;
};

struct rail_map match_ports(const struct step_ports *rails, const struct gids *gids);

/* NULL if the node has no port on that rail. */
const struct step_port *port_on_rail(const struct rail_map *map, const struct step_node *node,
				     int rail);

struct paths {
	enum port_fault *fault;	 /* by port ID: the node's own, or one of address or route */
	bool mesh;		 /* each pair of nodes has a cable and a subnet of its own */
	enum evidence connected; /* whether the rails reach each other; a route is never a yes */
};

struct paths verify_routes(const struct rail_map *map, const struct gids *gids,
			   const struct routes *routes);

/* What the handshake showed. Zeroed, none was run. */
struct traffic {
	struct port_proof *ports; /* by port ID */
	bool *broken;		  /* by port ID: its rail failed as a whole */
	bool *apart; /* by port ID: its rail works, but not with the fabric that most rails share */
	size_t *island; /* by node */
	size_t islands;
	bool anything_passed;
	enum evidence connected;
};

/* Every port that has no fault so far takes part. */
struct tested_nodes ports_to_test(const struct rail_map *map, const struct paths *paths);

struct traffic traffic_of(const struct step_ports *all, struct tested_nodes tested,
			  const struct proof *proof);

static inline struct port_proof proof_of(const struct traffic *traffic,
					 const struct step_port *port)
{
	return traffic->ports ? traffic->ports[port->id] : (struct port_proof){ 0 };
}

struct health {
	enum port_fault *fault; /* by port ID */
	size_t *working;	/* by node: how many of its ports have no fault */
	bool *peerless;		/* by node: none works, but only for want of a port to talk to */
	bool isolated;		/* the rails do not reach each other */
};

/* even.c: each of these gives a flag for each port ID. */

/* The rails that are nearest to one of the step's GPUs, where the topology makes a difference. */
bool *ports_beside_step_gpus(const struct rail_map *map, bool isolated);

/* The most ports that every node can have, and that reach each other. */
bool *even_out(const struct rail_map *map, const struct health *health, const bool *beside);

/* Those of the isolated rails that the step's GPUs can share, or NULL if they can share all. */
bool *narrow_to_gpus(const struct rail_map *map, const bool *shared, const bool *beside);

size_t count_of(const struct step_node *node, const bool *flags);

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

struct selection {
	enum rails_outcome outcome;

	/* By port ID. */
	const bool *beside; /* it is beside one of the step's GPUs */
	const bool *shared; /* it is one of the rails that all nodes can use */
	const bool *kept;   /* and still is, after narrowing to the step's GPUs */

	bool narrowed;
	bool crossed; /* isolated rails come in different orders on different nodes */
};

struct rail_result {
	struct roles roles;
	struct rail_map map;
	struct paths paths;
	struct traffic traffic;
	struct health health;
	struct selection selection;
};

struct health assess(const struct rail_result *result);
struct selection select_rails(const struct rail_result *result);

/* A key that all rails share as full members, if the one at index 0 is not. Else 0. */
int choose_partition(const struct rail_result *result);

/* give.c: one for each node, in the result's order. */
struct choice *choices_of(const struct rail_result *result, int pkey, size_t present);

/* For every offered port, admitted or not. */
struct step_roles roles_of(const struct step_ports *all, const struct rail_result *result);

enum transport transport_of(enum rails_outcome outcome);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the stages of stages.h work on: a row for each node and for each port. The comments name the
 * stage that fills each member in, and no other stage changes it.
 */
#pragma once

#include "decide/prove/handshake.h"
#include "decide/rails/ports.h"
#include "model/role.h"

/* An offered address, and what the routes say about it. */
struct step_gid {
	int index;
	struct address address;
	size_t sharing;	  /* so many nodes have an address in its subnet */
	bool shared;	  /* with another node, if there is one */
	bool duplicate;	  /* another node has the same address */
	uint64_t reached; /* a bit for each of its node's targets */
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
	VEC(struct step_gid) gids;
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
	bool broken; /* its rail failed as a whole */
	bool apart;  /* its rail works, but not with the fabric that most rails share */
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
	bool by_list;		     /* its NCCL_IB_HCA admits its ports, and not the policy */
	VEC(struct step_port) ports; /* in PCI order: the admitted, and after classify the rails */
	VEC(struct step_port) others;

	/* assess */
	size_t working; /* how many of its ports have no fault */
	bool peerless;	/* none works, but only for want of a port to talk to */
};

enum rail_match {
	MATCHED_BY_SUBNET,
	MATCHED_BY_PCI_ADDRESS,
	MATCHED_BY_PCI_ORDER,
};

/* What the handshake showed. Zeroed, none was run. */
struct traffic {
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

	/* classify */
	enum link_layer link_layer; /* of the rails; LINK_OTHER if no port could be one */
	/* match */
	int rails; /* each port's rail is a number below this */
	enum rail_match matched_by;
	/* verify */
	bool mesh;     /* each pair of nodes has a cable and a subnet of its own */
	bool unrouted; /* some rail has no route to another */
	/* prove */
	int pkey;
	struct traffic traffic;
	/* assess */
	bool isolated; /* the rails do not reach each other */
	/* select */
	enum rails_outcome outcome;
	size_t shared; /* how many ports of each node are so */
	size_t kept;
	bool crossed; /* isolated rails come in different orders on different nodes */
};

/* A table that no stage has filled in. With lists, a node's NCCL_IB_HCA says what is admitted. */
struct rail_table *table_after(const struct rail_table *earlier, bool with_lists);

/* The row of one of the node's offered ports. */
struct step_port *row_of(const struct step_node *node, const struct offered_port *offered);

/* NULL if the node has no port on that rail. */
struct step_port *port_on_rail(const struct step_node *node, int rail);

/* Whether this exclusion keeps out a port that NCCL would use if it were left alone. */
bool node_hides(const struct step_node *node, enum exclusion exclusion);

/* Whether the node itself sees this fault on a rail, or with FAULT_NONE, sees none on one. */
bool has_fault(const struct step_node *node, enum port_fault fault);

/* A key that is the same for the same port of two nodes that are built alike. */
struct pci_place {
	char address[20];
	char driver[16];
	int link_layer;
	int number;
	int repeat; /* software devices have no address, so they go by their order */
};

struct pci_place pci_place_of(const struct step_node *node, const struct step_port *port);

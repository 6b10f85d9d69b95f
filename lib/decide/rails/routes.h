// SPDX-License-Identifier: GPL-2.0-or-later
/* RoCE is IP: what the nodes' routing tables say that each address can reach. */
#pragma once

#include "decide/rails/ports.h"
#include "model/evidence.h"
#include "model/question.h"
#include "util/node_counter.h"

struct node_routes {
	VEC(size_t) peers;	  /* the nodes whose ports it looks up routes to */
	struct addresses targets; /* one address in each of their subnets */
};

struct gid_routes {
	uint64_t reached; /* a bit for each of its node's targets */
	bool shared;	  /* another node has an address in its subnet */
	bool duplicate;	  /* another node has the same address */
};

struct routes {
	struct node_routes *nodes;
	struct gid_routes (*gids)[OFFER_MAX_GIDS]; /* by port ID */
	struct node_counter subnets;
	bool needed; /* some node has something to look up */
};

struct routes routes_plan(const struct step_ports *all);
void routes_take(struct routes *routes, const struct step_node *node, const struct answer *answer);

static inline const struct gid_routes *
routes_of(const struct routes *routes, const struct step_port *port, const struct offered_gid *gid)
{
	return &routes->gids[port->id][gid - port->offered->gids.at];
}

/* Whether the address is the node's own, and has a route or a subnet in common with another. */
bool leads_to_a_peer(const struct routes *routes, const struct step_port *port,
		     const struct offered_gid *gid);

/* Unknown where the node was not asked about that subnet. */
enum evidence gid_reaches(const struct routes *routes, const struct step_node *node,
			  const struct step_port *port, const struct offered_gid *gid,
			  struct address to);

// SPDX-License-Identifier: GPL-2.0-or-later
/* What each RDMA port of a node is for, and what became of it in a step. */
#pragma once

#include "model/evidence.h"
#include "model/offer.h"

enum port_role {
	ROLE_EXCLUDED,
	ROLE_COMPUTE, /* a rail, whether or not it works */
	ROLE_FRONT_END,
	ROLE_STORAGE,
	ROLE_MANAGEMENT,
	ROLE_UNUSED,
};

struct port_fate {
	const struct offered_port *port;
	enum port_role role;
	const char *reason;
	enum port_fault fault;
	enum evidence proven; /* by the handshake */
	bool used;
};

struct node_roles {
	const char *node;
	VEC(struct port_fate) ports; /* as in its offer */
};

struct step_roles {
	VEC(struct node_roles);
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* Single route lookups. The table is never dumped: 50,000 routes take most of a second. */
#pragma once

#include "util/address.h"

struct interface_indexes;
struct router;

/* Never NULL: without netlink, every lookup finds nothing. */
struct router *router_open(void);
void router_close(struct router *router);

/* The interface by which an unbound socket, like NCCL's, would reach the address, or NULL. */
const char *route_exit(struct router *router, struct address to);

/* The address that such a socket would send from, or none. */
struct address route_source(struct router *router, struct address to);

/* Whether a real route leads from this address, through this interface, to the other. */
bool route_through(struct router *router, const char *interface, struct address from,
		   struct address to);

/* The interfaces by which the default route of either family leaves. */
struct interface_indexes route_defaults(struct router *router);

// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's answer to which addresses its ports can reach, whoever looks the routes up. */
#pragma once

#include "model/offer.h"
#include "model/question.h"

typedef bool route_lookup(void *routes, const struct gid *from, struct address to);

/* Adds an item for each offered GID, unless there are no targets. */
void answer_routes(struct answer *answer, const struct inventory *inventory,
		   const struct offer *offer, struct addresses targets, route_lookup *leads,
		   void *routes);

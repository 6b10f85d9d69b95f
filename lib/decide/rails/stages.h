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

#include "decide/rails/select.h"

/* What is known before any traffic. */
struct survey {
	struct roles roles;
	struct rail_map map;
	struct paths paths;
};

struct rail_result {
	struct roles roles;
	struct rail_map map;
	struct traffic traffic;
	struct health health;
	struct selection selection;
};

struct survey survey_rails(const struct step_ports *admitted, const struct routes *routes);
struct rail_result settle_rails(const struct survey *survey, const struct traffic *traffic);

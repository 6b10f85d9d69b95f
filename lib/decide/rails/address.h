// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that decides which address each RoCE rail sends from. */
#pragma once

#include "decide/rails/routes.h"

struct gids {
	const struct offered_gid **of; /* by port ID; NULL if it has no usable one, or needs none */
	enum port_fault *fault;	       /* by port ID: why it has none */
};

struct gids choose_gids(const struct step_ports *rails, const struct routes *routes);

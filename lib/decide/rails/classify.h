// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that gives each port its role. */
#pragma once

#include "decide/rails/routes.h"
#include "model/role.h"

struct verdict {
	enum port_role role;
	const char *reason;
	bool doubtful; /* it counts as a rail, but may as well be the front end */
};

struct roles {
	struct verdict *of; /* by port ID; zeroed for a port that was not admitted */
	struct step_ports admitted;
	struct step_ports compute;
	enum link_layer link_layer; /* of the rails; LINK_OTHER if no port could be one */
};

struct roles classify(const struct step_ports *admitted, const struct routes *routes);

/* Machines are built with as many rails for each GPU, or as many GPUs for each rail. */
bool divides_evenly(size_t rails, size_t gpus);

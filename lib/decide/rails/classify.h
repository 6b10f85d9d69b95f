// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that gives each port its role. */
#pragma once

#include "decide/rails/role_rules.h"

struct roles {
	struct verdict *of; /* by port ID; zeroed for a port that was not admitted */
	struct step_ports admitted;
	struct step_ports compute;
	enum link_layer link_layer; /* of the rails; LINK_OTHER if no port could be one */
};

struct roles classify(const struct step_ports *admitted, const struct routes *routes);

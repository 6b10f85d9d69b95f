// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the result into each node's share of it. */
#pragma once

#include "decide/rails/stages.h"
#include "model/choice.h"

/* One for each node, in the result's order. */
struct choice *choices_of(const struct rail_result *result, int pkey, size_t present);

/* For every offered port, admitted or not. */
struct step_roles roles_of(const struct step_ports *all, const struct rail_result *result);

enum transport transport_of(enum rails_outcome outcome);

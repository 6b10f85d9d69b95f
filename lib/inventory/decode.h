// SPDX-License-Identifier: GPL-2.0-or-later
/* One inventory from its JSON object, with every value checked. */
#pragma once

#include <jansson.h>

#include "model/inventory.h"

/* An error names the field and the cause. */
bool inventory_decode(const json_t *object, struct inventory *inventory, const char **error);

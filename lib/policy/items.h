// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the items of a list key that are valid, but can hardly name anything. */
#pragma once

#include "policy/rule.h"

/* About the first such item. Its cause is NULL if there is none. */
struct objection items_review(const struct rule *rule);

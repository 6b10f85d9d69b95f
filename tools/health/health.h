// SPDX-License-Identifier: GPL-2.0-or-later
/* One health check of this node, from finding its policy to draining it. */
#pragma once

#include "tools/check/check.h"

#define DEFAULT_SETTLE_SECONDS 600

struct health_options {
	bool drain;
	int settle;
	bool settle_given; /* then the node has an error until it has settled, even with no drain */
};

struct health {
	struct check_result result;
	const char
		*action; /* what --drain did, or why it did not; NULL if there is nothing to say */
};

/* False if the policy is broken. Nothing is known then, and nothing has been changed. */
bool health_check(struct health_options options, struct health *health, const char **error);

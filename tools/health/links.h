// SPDX-License-Identifier: GPL-2.0-or-later
/* What has become of the node's rails since the last health check. */
#pragma once

#include "model/policy.h"
#include "tools/check/host/checks.h"
#include "tools/health/history.h"

/* The names of the ports that are down and have counted a lost link, so that they had a cable. */
struct strings links_lost(const struct inventory *inventory);

/* A run by hand must not hide a flap from the next one that drains, within the settling time. */
struct flap_rule {
	int now;
	int settle;
	bool drains;
};

/* Finds the rails that flapped, and brings the history's rails up to date. */
struct findings links_judge(const struct host_query *query, const struct link_reading *readings,
			    struct history *history, struct flap_rule rule);

/* The known rails that the kernel no longer has, unless the policy has given them up. */
void links_find_vanished(const struct inventory *inventory, const struct policy *policy,
			 const struct history *history, struct findings *findings);

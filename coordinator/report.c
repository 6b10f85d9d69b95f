// SPDX-License-Identifier: GPL-2.0-or-later
/* Which nodes the traffic report of a step lacks, and why. */
#include "coordinator/coordinator.h"

#define UNHEARD "no agent reached srun"

/* NULL if nothing is missing: the node has reported, or started no task. */
static const char *why_missing(const struct peer *peer)
{
	if (!peer->greeted)
		return UNHEARD;
	if (peer->other_version)
		return "snccl is of another release there";
	if (!peer->reports)
		return "snccl is off there, only observes, or was asked for no report";
	if (peer->reported || peer->ended)
		return NULL;
	return peer->connection ? "the counters did not come in time" :
				  "the agent died, or its connection broke";
}

/* Where snccl only observes, or has refused the step, no report is due. */
bool report_is_due(const struct coordinator *coordinator)
{
	bool declined = false;

	EACH(peer, coordinator->peers) {
		if (peer->reported || (peer->reports && !peer->ended))
			return true;
		declined |= peer->greeted && !peer->other_version;
	}
	return coordinator->srun.report && !declined;
}

struct findings report_gaps(const struct coordinator *coordinator)
{
	struct findings findings = { 0 };

	if (!report_is_due(coordinator))
		return findings;
	if (!coordinator->peers.n)
		FIND(&findings, FINDING_REPORT_INCOMPLETE, NULL, UNHEARD, "there is no report");
	EACH(peer, coordinator->peers)
		if (why_missing(peer))
			FIND(&findings, FINDING_REPORT_INCOMPLETE, peer->name, why_missing(peer),
			     "the report lacks these bytes");
	return findings;
}

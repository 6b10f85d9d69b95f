// SPDX-License-Identifier: GPL-2.0-or-later
/* What has gone wrong with one of a node's links since a step began. */
#pragma once

#include "model/reading.h"

#define WATCH_EVERY_MS 5000

/* In rising order of gravity. */
enum fault_kind {
	LINK_FAULT_NONE,
	LINK_FAULT_ERRORS, /* the link stayed up, but an error counter passed its limit */
	LINK_FAULT_MEMBER, /* it was lost, but is only a member of a bond */
	LINK_FAULT_GID,	   /* the entry that NCCL uses no longer holds its address */
	LINK_FAULT_FLAP,   /* it was lost, and is back */
	LINK_FAULT_DOWN,
	LINK_FAULT_VANISHED,
};

/* From this on, a fault is told while the step runs. */
#define FIRST_URGENT_FAULT LINK_FAULT_MEMBER

struct fault {
	const char *device; /* the port or interface */
	enum fault_kind kind;
	enum link_counter counter; /* which one, for LINK_FAULT_ERRORS */
	uint64_t count;		   /* its growth, or else how often the link was lost */
	uint64_t time;		   /* when that was last noticed, in seconds since 1970 */
	const char *bond; /* of a member: the port or interface that it serves; else NULL */
};

/* One node's, with each device at most once. */
struct faults {
	VEC(struct fault);
};

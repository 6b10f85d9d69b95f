// SPDX-License-Identifier: GPL-2.0-or-later
/* What one node sent during a step, and what it was meant to. A count may be UNKNOWN_COUNT. */
#pragma once

#include "model/counters.h"
#include "model/finding.h"

#define NO_DSCP (-1)

struct rail_tally {
	const char *name; /* "mlx5_0", or "mlx5_0:2" for a further port */
	bool roce;
	bool up;
	bool due;	/* NCCL may use it, and it serves one of the step's GPUs */
	bool estimated; /* from packets */
	uint64_t sent;
	uint64_t priorities[PRIORITY_COUNT];
	int dscp;	 /* of the step's class, or NO_DSCP */
	int priority;	 /* that the card gives this DSCP, or NO_PRIORITY */
	int lossless;	 /* a bit for each priority with PFC; 0 if unknown */
	bool trusts_pcp; /* the card ignores DSCP */
};

/* Without what VLANs and bonds above it carried, and without RDMA. */
struct interface_tally {
	const char *name;
	int speed;    /* Mb/s; 0 if unknown */
	bool usable;  /* it has carrier and an address that other nodes could reach */
	bool settled; /* the agreement found no better one for data */
	uint64_t sent;
	uint64_t received;
};

/* Who else runs on a node, and so moves the same counters. */
enum other_steps {
	OTHERS_OF_THIS_JOB = 1, /* of the same job */
	OTHERS_OF_OTHER_JOBS = 2,
	OTHERS_UNKNOWN = 4,
};

struct traffic_report {
	const char *node;
	const char *step; /* "12.0" */
	int seconds;
	int gpus;
	bool alone;		  /* in its job, so NCCL has nobody to send to */
	bool tcp_meant;		  /* by the profile */
	unsigned int other_steps; /* bits of enum other_steps */
	struct finding_set quiet;
	VEC(struct rail_tally) rails;
	VEC(struct interface_tally) interfaces;
};

struct traffic_reports {
	VEC(struct traffic_report);
};

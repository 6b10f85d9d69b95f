// SPDX-License-Identifier: GPL-2.0-or-later
/* What snccl has to tell the user. Rules collect findings; only the caller prints them. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/*
 * The names in finding.c are released: sites list them under "fail" and "quiet". The numbers travel
 * on the wire, so a change to them needs a new PROTOCOL_VERSION.
 */
enum finding_code {
	/* The step and its policy */
	FINDING_PROFILE_REFUSED,
	FINDING_POLICY_BROKEN,
	FINDING_NODE_SILENT,
	FINDING_NODE_OFF,
	FINDING_AGENT_LOST,
	FINDING_NO_COORDINATOR,
	FINDING_VERSION_MISMATCH,
	FINDING_ANSWER_IN_DOUBT,
	/* Rails */
	FINDING_FABRIC_MISSING,
	FINDING_TOO_FEW_RAILS,
	FINDING_RAIL_DROPPED,
	FINDING_TCP_FALLBACK,
	FINDING_RAILS_UNMATCHED,
	FINDING_RAILS_UNEQUAL,
	FINDING_RAILS_CROSSED,
	FINDING_GPUS_OFF_RAIL,
	FINDING_GID_MISMATCH,
	FINDING_PKEY_MISSING,
	FINDING_MTU_MISMATCH,
	FINDING_ARP_FLUX,
	FINDING_CLASS_FORCED,
	FINDING_NET_PLUGIN_MISSING,
	/* Interfaces */
	FINDING_NO_NETWORK,
	FINDING_NETWORK_DEGRADED,
	FINDING_ROUTE_MISMATCH,
	FINDING_NAMES_DIFFER,
	/* Nodes and tasks */
	FINDING_DRIVER_MISMATCH,
	FINDING_GPU_COUNT_MISMATCH,
	FINDING_MEMLOCK_LOW,
	FINDING_DEVICES_HIDDEN,
	FINDING_VERBS_MISSING,
	/* Variables */
	FINDING_VALUE_MISMATCH,
	FINDING_VALUE_HARMFUL,
	FINDING_VALUE_PINNED,
	FINDING_VALUE_IGNORED,
	FINDING_FILTER_UNMATCHED,
	/* --nccl-report */
	FINDING_PRIORITY_MISSED,
	FINDING_RAIL_IDLE,
	FINDING_DATA_OVER_TCP,
	FINDING_SLOW_INTERFACE,
	FINDING_REPORT_INCOMPLETE,
	/* Rails, continued */
	FINDING_PROVIDER_MISSING,
	FINDING_RAIL_SLOW,
	FINDING_COUNT,
};

typedef uint64_t finding_set;
#define FINDING_BIT(code) ((finding_set)1 << (code))

struct finding_kind {
	const char *name; /* "rail-dropped" */
	const char *meaning;
	const char *remedy; /* for findings that bring none of their own */
	bool excludable;    /* leaving the named nodes out avoids it */
};

extern const struct finding_kind finding_kinds[FINDING_COUNT];

struct finding {
	enum finding_code code;
	const char *node;   /* NULL if it is about the whole step */
	const char *fact;   /* "mlx5_5 is down" */
	const char *effect; /* "using 7 of 8 rails on every node"; may be NULL */
	const char *remedy; /* may be NULL */
	bool fatal;	    /* no task may start */
};

struct findings {
	VEC(struct finding);
};

/* Adds one: FIND(findings, code, node, fact[, effect[, remedy]]). */
#define FIND(findings, ...) PUSH(*(findings), (struct finding){ .code = __VA_ARGS__ })

/* FINDING_COUNT if there is none of that name. */
enum finding_code finding_by_name(const char *name);

void findings_append(struct findings *to, struct findings more);
finding_set findings_codes(struct findings findings);
bool findings_fatal(struct findings findings);

/* Makes the one set fatal and removes the other. What is fatal is never removed. */
void findings_judge(struct findings *findings, finding_set fatal, finding_set quiet);

/* Findings that differ only in node and fact, as one message. */
struct message {
	enum finding_code code;
	bool fatal;
	struct strings nodes;
	const char *text; /* printable: "snccl: warning: NODES: FACT; EFFECT; REMEDY [CODE]" */
};

struct messages {
	VEC(struct message);
};

/* A few readable lines, however many nodes are affected. */
struct messages findings_fold(struct findings findings);

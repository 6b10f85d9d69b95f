// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The state and the counters of one link, and how much growth of each counter is a fault.
 * Congestion marks are not read, as a healthy fabric makes them under load.
 */
#pragma once

#include "model/counters.h"
#include "util/address.h"

/* What each RDMA port of a step counted while the step ran, for whichever job. */
enum port_count {
	TALLY_SENT,   /* bytes */
	TALLY_LOSSES, /* packets that the port's own link damaged or discarded */

	/* These two rise at both ends of a path that loses packets, wherever it loses them. */
	TALLY_RETRANSMISSIONS, /* after a gap in the packets */
	TALLY_TIMEOUTS,	       /* after silence, which a peer's dead program causes too */
	TALLY_COUNT,
};

struct port_tally {
	const char *name;	      /* "mlx5_0", or "mlx5_0:2" for a further port */
	uint64_t counts[TALLY_COUNT]; /* UNKNOWN_COUNT where no counter tells, or it is full */
	const char *node;	      /* NULL until a story has it */
};

struct port_tallies {
	VEC(struct port_tally);
};

enum link_state {
	LINK_STATE_UNKNOWN,
	LINK_STATE_UP,
	LINK_STATE_DOWN, /* or waiting for the subnet manager, which stops traffic just as well */
	LINK_STATE_GONE, /* the kernel no longer has the device */
};

enum link_counter {
	COUNTER_LINK_DOWNED,
	COUNTER_CARRIER_DOWN,

	/* Errors, which have a limit of their own. */
	COUNTER_SYMBOL_ERRORS,
	COUNTER_RECOVERIES,
	COUNTER_INTEGRITY_ERRORS,
	COUNTER_OVERRUNS,

	/* These add up to a port's tally, which is judged against those of its peers. */
	COUNTER_RECEIVE_ERRORS,
	COUNTER_DISCARDS,
	COUNTER_CRC_ERRORS,
	COUNTER_NAKS,
	COUNTER_GAPS,
	COUNTER_TIMEOUTS,
	COUNTER_EARLY_TIMEOUTS,
	COUNTER_SENT,
	COUNTER_COUNT,
};

#define FIRST_ERROR_COUNTER COUNTER_SYMBOL_ERRORS
#define FIRST_TALLIED_COUNTER COUNTER_RECEIVE_ERRORS
#define COUNTER_FILES 4

/* This one counts words of four bytes. */
#define SENT_WORDS_FILE "counters/port_xmit_data"

struct counter_rule {
	const char *files[COUNTER_FILES]; /* as each make of card calls it */
	bool of_interface;		  /* they are in its folder, and not in the port's */
	uint64_t top;	  /* where one of InfiniBand's narrow counters stops; else 0 */
	const char *noun; /* "symbol error" */
	uint64_t limit;	  /* to grow by more than this within the window is a fault */
	int window_seconds;
	enum port_count tally;
};

extern const struct counter_rule counter_rules[COUNTER_COUNT];

/* Where sysfs describes an RDMA port or an IP interface. */
struct link_files {
	const char *name;	      /* "mlx5_0", "mlx5_0:2" or "eth0" */
	const char *port_folder;      /* NULL for an interface */
	const char *interface_folder; /* NULL for a port without one */
	bool infiniband;
	const char *bond;     /* of a member: the port or interface that it serves; else NULL */
	const char *gid_file; /* of the entry that NCCL uses on a RoCE port; may be NULL */
	struct address gid;
	uint8_t failed[COUNTER_COUNT]; /* so many of each counter's files are not tried again */
};

struct link_reading {
	enum link_state state;
	uint64_t counts[COUNTER_COUNT]; /* UNKNOWN_COUNT for what was not read */
	bool gid_lost;
};

/* A full counter shows nothing more until someone clears it, and the worst cables fill theirs. */
bool counter_is_full(enum link_counter counter, uint64_t count);

/* Zero if either count is unknown. A counter that fell was cleared, and has grown from zero. */
uint64_t counter_growth(uint64_t before, uint64_t after);

/* How often the link was lost between two readings, as far as its counters tell. */
uint64_t link_losses(const struct link_files *files, const struct link_reading *before,
		     const struct link_reading *after);

/* What has gone wrong with one of a node's links since a step began. */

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

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What only the kernel would know of a node. facts.py has the same structs, and writes them to a
 * file that each process maps, so a change shows at once and reading it costs no system call.
 */
#pragma once

#include <rdma/ib_user_ioctl_verbs.h>
#include <stddef.h>
#include <stdint.h>

/* The stand-ins are in every process, whose own names theirs must not replace. */
#pragma GCC visibility push(hidden)

#define MOST_USED_GIDS 32
#define MOST_PKEYS 128

/* A device's first port also speaks for the device. */
struct port_facts {
	int64_t uverbs, inode; /* of the device's file */
	int64_t guid, vendor, part, firmware, port_count;
	int64_t hung, create_fault, connect_fault;

	int64_t number, state, physical_state, link_layer, lid, width, speed, mtu;
	int64_t fabric; /* 0 is a cut cable */
	int64_t largest_packet, gbps;
	int64_t gid_table_length, pkey_table_length, used_gids;
	struct ib_uverbs_gid_entry gids[MOST_USED_GIDS];
	uint16_t pkeys[MOST_PKEYS];
};

struct node_facts {
	int64_t number;
	int64_t memlock_kib; /* 0 is unlimited */
	int64_t port_count;
	struct port_facts ports[];
};

/* All of a file, shared with whoever else maps it, or NULL. */
void *map_file(const char *path, int open_flags);

/* On the head they are all 0. */
const struct node_facts *node_facts(void);

/* These return NULL for what does not exist. */
const struct port_facts *port_facts(int64_t uverbs, int64_t number);
const struct ib_uverbs_gid_entry *gid_at(const struct port_facts *port, uint64_t index);

#pragma GCC visibility pop

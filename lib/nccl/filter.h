// SPDX-License-Identifier: GPL-2.0-or-later
/* NCCL_IB_HCA and NCCL_SOCKET_IFNAME, read exactly as NCCL reads them:
 * [^][=]name[:port[:rail[:plane]]],... */
#pragma once

#include "util/text.h"

/* NCCL drops further entries silently. */
#define FILTER_MAX_HCAS 32
#define FILTER_MAX_INTERFACES 16

#define ANY_PORT (-1)

struct filter_item {
	const char *name;
	int port;
	const char *rail_and_plane; /* what follows the port, as ":0:1"; may be empty */
};

struct filter {
	bool negated;
	bool exact;
	bool truncated;
	VEC(struct filter_item) items;
};

struct filter filter_parse(const char *text, size_t max_items);
bool filter_item_matches(const struct filter *filter, const struct filter_item *item,
			 const char *name, int port);

/* The first item that matches, or NULL. */
const struct filter_item *filter_find(const struct filter *filter, const char *name, int port);

/* An empty list admits everything. */
bool filter_admits(const struct filter *filter, const char *name, int port);

/*
 * The list for just these interfaces, among all. It has no "=" unless it needs one, as scripts hand
 * the value to "ip" and to Gloo.
 */
const char *filter_of_interfaces(struct strings wanted, struct strings all);

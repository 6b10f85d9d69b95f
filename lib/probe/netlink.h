// SPDX-License-Identifier: GPL-2.0-or-later
/* Questions to the kernel over rtnetlink, without libnl's caches, which dump whole tables. */
#pragma once

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "probe/network.h"

typedef void netlink_reader(struct nlmsghdr *answer, void *data);

/* NULL without netlink, and then every question fails. nl_socket_free() closes it. */
struct nl_sock *netlink_open(void);

struct nl_msg *netlink_question(int type, int flags, void *header, size_t size);

/*
 * Sends and frees the question, and passes each answer to the reader. A refusal gives none. False
 * if a table changed while it was dumped, so that an entry may be missing.
 */
bool netlink_ask(struct nl_sock *socket, struct nl_msg *question, netlink_reader *reader,
		 void *data);

/* The same for a whole table, of any family. */
bool netlink_dump(struct nl_sock *socket, int type, netlink_reader *reader, void *data);

/* Of a message about a route: the interface of each path that is alive. */
struct interface_indexes netlink_route_exits(struct nlmsghdr *route);

/* Of a message about an interface: the routing table of the VRF that it is in, or 0. */
uint32_t netlink_vrf_table(struct nlmsghdr *link);

/* No address if the attribute is NULL or holds neither IPv4 nor IPv6. */
struct address netlink_address(const struct nlattr *attribute, int family, int prefix);

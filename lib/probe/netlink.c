// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/netlink.h"

/* The kernel fills no more than this at a time. Knowing that saves libnl a peek at each answer. */
#define LARGEST_ANSWER 32768

struct nl_sock *netlink_open(void)
{
	struct nl_sock *socket = mem_checked(nl_socket_alloc());

	if (nl_connect(socket, NETLINK_ROUTE) < 0) {
		nl_socket_free(socket);
		return NULL;
	}
	nl_socket_disable_auto_ack(socket);
	nl_socket_disable_msg_peek(socket);
	nl_socket_set_msg_buf_size(socket, LARGEST_ANSWER);
	return socket;
}

struct nl_msg *netlink_question(int type, int flags, void *header, size_t size)
{
	struct nl_msg *question = mem_checked(nlmsg_alloc_simple(type, flags));

	nlmsg_append(question, header, size, NLMSG_ALIGNTO);
	return question;
}

/* nl_recvmsgs() would copy each of thousands of messages. */
bool netlink_ask(struct nl_sock *socket, struct nl_msg *question, netlink_reader *reader,
		 void *data)
{
	bool dump = nlmsg_hdr(question)->nlmsg_flags & NLM_F_DUMP;
	bool more = socket && nl_send_auto(socket, question) >= 0;
	bool steady = true;

	nlmsg_free(question);
	while (more) {
		struct sockaddr_nl sender;
		unsigned char *bytes = NULL;
		int left = nl_recv(socket, &sender, &bytes, NULL);

		more = false;
		for (struct nlmsghdr *answer = (struct nlmsghdr *)bytes;
		     left > 0 && nlmsg_ok(answer, left); answer = nlmsg_next(answer, &left)) {
			steady &= !(answer->nlmsg_flags & NLM_F_DUMP_INTR);
			/* The other types tell of an error, or of a dump's end. */
			if (answer->nlmsg_type >= NLMSG_MIN_TYPE)
				reader(answer, data);
			more = dump && answer->nlmsg_type >= NLMSG_MIN_TYPE;
		}
		free(bytes);
	}
	return steady;
}

bool netlink_dump(struct nl_sock *socket, int type, netlink_reader *reader, void *data)
{
	struct rtgenmsg any_family = { AF_UNSPEC };

	return netlink_ask(socket,
			   netlink_question(type, NLM_F_DUMP, &any_family, sizeof(any_family)),
			   reader, data);
}

struct interface_indexes netlink_route_exits(struct nlmsghdr *route)
{
	const struct nlattr *single = nlmsg_find_attr(route, sizeof(struct rtmsg), RTA_OIF);
	const struct nlattr *paths = nlmsg_find_attr(route, sizeof(struct rtmsg), RTA_MULTIPATH);
	struct interface_indexes exits = { 0 };

	if (!paths) {
		if (single)
			PUSH(exits, (int)nla_get_u32(single));
		return exits;
	}

	int left = nla_len(paths);
	for (struct rtnexthop *path = nla_data(paths);
	     left >= (int)sizeof(*path) && RTNH_OK(path, left); path = RTNH_NEXT(path)) {
		if (!(path->rtnh_flags & RTNH_F_DEAD))
			PUSH(exits, path->rtnh_ifindex);
		left -= RTNH_ALIGN(path->rtnh_len);
	}
	return exits;
}

static struct nlattr *nested(const struct nlattr *outer, int type)
{
	return outer ? nla_find(nla_data(outer), nla_len(outer), type) : NULL;
}

uint32_t netlink_vrf_table(struct nlmsghdr *link)
{
	const struct nlattr *info = nlmsg_find_attr(link, sizeof(struct ifinfomsg), IFLA_LINKINFO);
	const struct nlattr *kind = nested(info, IFLA_INFO_SLAVE_KIND);
	const struct nlattr *table =
		nested(nested(info, IFLA_INFO_SLAVE_DATA), IFLA_VRF_PORT_TABLE);

	return kind && table && nla_strcmp(kind, "vrf") == 0 ? nla_get_u32(table) : 0;
}

struct address netlink_address(const struct nlattr *attribute, int family, int prefix)
{
	struct address address = { 0 };
	int size = family == AF_INET ? 4 : 16;

	if (attribute && (family == AF_INET || family == AF_INET6) && nla_len(attribute) == size) {
		address.family = family == AF_INET ? 4 : 6;
		address.prefix = prefix;
		memcpy(address.bytes, nla_data(attribute), size);
	}
	return address;
}

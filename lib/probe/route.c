// SPDX-License-Identifier: GPL-2.0-or-later
/* Single route lookups. The table is never dumped: 50,000 routes take most of a second. */
#include <net/if.h>
#include <sys/ioctl.h>

#include "probe/netlink.h"

/* A VPN's 0.0.0.0/1 and IPv6's 2000::/3 serve as default routes too. */
#define LONGEST_DEFAULT_PREFIX 3

struct lookup {
	struct address to;
	struct address from; /* may be none */
	int through;	     /* may be 0 */
	bool table_entry;    /* answer with the route that matched, and never make one up */
};

struct route {
	int type; /* RTN_UNSPEC if there is none */
	int prefix;
	struct interface_indexes exits;
	struct address source;
};

struct router *router_open(void)
{
	struct router *router = NEW(struct router);

	router->socket = netlink_open();
	return router;
}

void router_close(struct router *router)
{
	nl_socket_free(router->socket);
}

/* if_nametoindex() and if_indextoname() would open a socket each time. */
static bool ask_about(struct router *router, unsigned long what, struct ifreq *interface)
{
	return router->socket && ioctl(nl_socket_get_fd(router->socket), what, interface) == 0;
}

int router_index_of(struct router *router, const char *name)
{
	struct ifreq interface = { 0 };

	if (text_equal(name, router->name))
		return router->index;
	if (snprintf(interface.ifr_name, IFNAMSIZ, "%s", name) >= IFNAMSIZ ||
	    !ask_about(router, SIOCGIFINDEX, &interface))
		return 0;
	router->name = name;
	return router->index = interface.ifr_ifindex;
}

static void read_route(struct nlmsghdr *answer, void *data)
{
	const struct rtmsg *header = nlmsg_data(answer);
	struct route *route = data;

	route->type = header->rtm_type;
	route->prefix = header->rtm_dst_len;
	route->exits = netlink_route_exits(answer);
	route->source = netlink_address(nlmsg_find_attr(answer, sizeof(*header), RTA_PREFSRC),
					header->rtm_family, header->rtm_dst_len);
}

static struct route ask(struct router *router, struct lookup lookup)
{
	int bits = lookup.to.family == 4 ? 32 : 128;
	struct rtmsg header = {
		.rtm_family = lookup.to.family == 4 ? AF_INET : AF_INET6,
		.rtm_dst_len = bits,
		.rtm_src_len = lookup.from.family ? bits : 0,
		.rtm_flags = lookup.table_entry ? RTM_F_FIB_MATCH : 0,
	};
	struct nl_msg *question = netlink_question(RTM_GETROUTE, 0, &header, sizeof(header));
	struct route route = { 0 };

	nla_put(question, RTA_DST, bits / 8, lookup.to.bytes);
	if (lookup.from.family)
		nla_put(question, RTA_SRC, bits / 8, lookup.from.bytes);
	if (lookup.through)
		nla_put_u32(question, RTA_OIF, lookup.through);
	netlink_ask(router->socket, question, read_route, &route);
	return route;
}

static struct route find_entry(struct router *router, struct lookup lookup)
{
	lookup.table_entry = true;
	struct route route = ask(router, lookup);

	/* With nexthop_compat_mode off, an entry names only its nexthop object. */
	if (route.type == RTN_UNICAST && !route.exits.n) {
		lookup.table_entry = false;
		route.exits = ask(router, lookup).exits;
	}
	return route;
}

static bool leaves_by(struct route route, int index)
{
	EACH(way_out, route.exits)
		if (*way_out == index)
			return route.type == RTN_UNICAST;
	return false;
}

const char *route_exit(struct router *router, struct address to)
{
	if (!to.family)
		return NULL;

	struct route route = ask(router, (struct lookup){ .to = to });
	bool delivers = route.type == RTN_UNICAST || route.type == RTN_LOCAL;
	struct ifreq exit = { .ifr_ifindex = delivers && route.exits.n ? route.exits.at[0] : 0 };
	return ask_about(router, SIOCGIFNAME, &exit) ? text_copy(exit.ifr_name) : NULL;
}

struct address route_source(struct router *router, struct address to)
{
	return ask(router, (struct lookup){ .to = to }).source;
}

bool route_through(struct router *router, const char *interface, struct address from,
		   struct address to)
{
	struct lookup lookup = { to, from, .through = router_index_of(router, interface) };

	if (!lookup.through || !to.family || from.family != to.family)
		return false;

	struct route route = find_entry(router, lookup);
	/* Given a source, IPv6 takes the interface as a wish, and a lower metric elsewhere wins. */
	if (to.family == 6 && route.type == RTN_UNICAST && !leaves_by(route, lookup.through)) {
		lookup.from = (struct address){ 0 };
		route = find_entry(router, lookup);
	}
	return leaves_by(route, lookup.through);
}

struct interface_indexes route_defaults(struct router *router)
{
	/* Addresses set aside for documentation. A site may use one such range, but hardly all. */
	static const struct address nowhere[] = {
		{ 4, 32, { 203, 0, 113, 77 } },
		{ 4, 32, { 198, 51, 100, 77 } },
		{ 6, 128, { 0x3f, 0xff, 0x0e, 0x77, [15] = 1 } },
		{ 6, 128, { 0x20, 0x01, 0x0d, 0xb8, 0xee, 0x77, [15] = 1 } },
	};
	struct interface_indexes exits = { 0 };
	int found_family = 0;

	for (size_t i = 0; i < COUNT(nowhere); i++) {
		if (nowhere[i].family == found_family)
			continue;
		struct route route = find_entry(router, (struct lookup){ .to = nowhere[i] });
		if (route.type != RTN_UNICAST || route.prefix > LONGEST_DEFAULT_PREFIX)
			continue;
		found_family = nowhere[i].family;
		EACH(way_out, route.exits)
			PUSH(exits, *way_out);
	}
	return exits;
}

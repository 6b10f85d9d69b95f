// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fib_rules.h>
#include <linux/nexthop.h>
#include <unistd.h>

#include "probe/netlink.h"
#include "tools/inventory/inventory.h"
#include "util/clock.h"
#include "util/timed_call.h"

#define PATIENCE_MS 5000
#define TRIES 3 /* while routes come and go */

struct named_link {
	uint32_t index;
	const char *name;
	uint32_t vrf_table; /* 0 outside a VRF */
};

/* A nexthop object is one interface, or a group of other objects. Each member has a row. */
struct nexthop {
	uint32_t id;
	uint32_t link;
	uint32_t member; /* or 0 */
};

struct dump {
	VEC(struct named_link) links;
	VEC(struct nexthop) nexthops;
	size_t paths;
	struct routing routing;
};

static uint32_t number_in(const struct nlattr *attribute, uint32_t otherwise)
{
	return attribute ? nla_get_u32(attribute) : otherwise;
}

static void read_link(struct nlmsghdr *answer, void *data)
{
	const struct ifinfomsg *header = nlmsg_data(answer);
	const struct nlattr *name = nlmsg_find_attr(answer, sizeof(*header), IFLA_IFNAME);
	struct dump *dump = data;

	if (name)
		PUSH(dump->links, (struct named_link){ header->ifi_index, text_copy(nla_data(name)),
						       netlink_vrf_table(answer) });
}

static void read_nexthop(struct nlmsghdr *answer, void *data)
{
	struct nlattr *attributes[NHA_MAX + 1];
	struct dump *dump = data;

	if (nlmsg_parse(answer, sizeof(struct nhmsg), attributes, NHA_MAX, NULL) < 0)
		return;

	struct nexthop nexthop = { number_in(attributes[NHA_ID], 0),
				   .link = number_in(attributes[NHA_OIF], 0) };
	const struct nlattr *group = attributes[NHA_GROUP];
	if (!group)
		PUSH(dump->nexthops, nexthop);
	for (size_t i = 0; group && i < nla_len(group) / sizeof(struct nexthop_grp); i++) {
		nexthop.member = ((const struct nexthop_grp *)nla_data(group))[i].id;
		PUSH(dump->nexthops, nexthop);
	}
}

static void add_exit(const struct dump *dump, uint32_t index, struct strings *exits)
{
	EACH(link, dump->links)
		if (link->index == index)
			strings_add_once(exits, link->name);
}

/* The kernel allows no group within a group. */
static void add_nexthop(const struct dump *dump, uint32_t id, struct strings *exits)
{
	EACH(nexthop, dump->nexthops)
		if (nexthop->id == id && nexthop->member)
			add_nexthop(dump, nexthop->member, exits);
		else if (nexthop->id == id)
			add_exit(dump, nexthop->link, exits);
}

/* The kernel leaves out the address of a prefix of length 0. */
static struct address subnet_in(const struct nlattr *attribute, int family, int prefix)
{
	return attribute ? netlink_address(attribute, family, prefix) :
			   (struct address){ .family = family == AF_INET ? 4 : 6 };
}

/* The others lead to no node, and every container adds some for its link-local address. */
static bool carries_unicast(const struct rtmsg *route, struct address to)
{
	return (route->rtm_family == AF_INET || route->rtm_family == AF_INET6) &&
	       !(route->rtm_flags & (RTM_F_CLONED | RTNH_F_DEAD)) && !route->rtm_tos &&
	       route->rtm_type != RTN_BROADCAST && route->rtm_type != RTN_MULTICAST &&
	       route->rtm_type != RTN_ANYCAST &&
	       (to.family == 4 || !to.prefix || address_routable(to));
}

static enum route_type type_of(const struct rtmsg *route)
{
	if (route->rtm_type == RTN_UNICAST)
		return ROUTE_UNICAST;
	if (route->rtm_type == RTN_LOCAL)
		return ROUTE_LOCAL;
	return route->rtm_type == RTN_THROW ? ROUTE_THROW : ROUTE_DROP;
}

static void read_route(struct nlmsghdr *answer, void *data)
{
	const struct rtmsg *header = nlmsg_data(answer);
	struct nlattr *attributes[RTA_MAX + 1];
	struct dump *dump = data;

	if (dump->paths > MOST_ROUTES ||
	    nlmsg_parse(answer, sizeof(*header), attributes, RTA_MAX, NULL) < 0)
		return;

	struct route_entry route = {
		.to = subnet_in(attributes[RTA_DST], header->rtm_family, header->rtm_dst_len),
		.from = netlink_address(attributes[RTA_SRC], header->rtm_family,
					header->rtm_src_len),
		.table = number_in(attributes[RTA_TABLE], header->rtm_table),
		.metric = number_in(attributes[RTA_PRIORITY], 0),
		.type = type_of(header),
	};
	if (!carries_unicast(header, route.to))
		return;
	if (route.type == ROUTE_UNICAST || route.type == ROUTE_LOCAL) {
		struct interface_indexes indexes = netlink_route_exits(answer);

		EACH(index, indexes)
			add_exit(dump, *index, &route.exits);
		/* With nexthop_compat_mode off, a route names only its nexthop object. */
		if (!route.exits.n)
			add_nexthop(dump, number_in(attributes[RTA_NH_ID], 0), &route.exits);
		if (!route.exits.n)
			return;
	}
	dump->paths += MAX(route.exits.n, 1);
	PUSH(dump->routing.routes, route);
}

/*
 * Whether the rule's other selectors admit what a step looks up: this user's own packet, with no
 * mark, class or port. The kernel takes it to be UDP in IPv4, and of no protocol in IPv6.
 */
static bool admits_plain_packet(const struct fib_rule_hdr *rule, struct nlattr **attributes)
{
	const struct nlattr *protocol = attributes[FRA_IP_PROTO];

	if (attributes[FRA_UID_RANGE]) {
		const struct fib_rule_uid_range *users = nla_data(attributes[FRA_UID_RANGE]);

		if (getuid() < users->start || getuid() > users->end)
			return false;
	}
	return !rule->tos && !attributes[FRA_TUN_ID] && !attributes[FRA_SPORT_RANGE] &&
	       !attributes[FRA_DPORT_RANGE] &&
	       !(number_in(attributes[FRA_FWMARK], 0) & number_in(attributes[FRA_FWMASK], 0)) &&
	       (!attributes[FRA_IIFNAME] || nla_strcmp(attributes[FRA_IIFNAME], "lo") == 0) &&
	       (!protocol || (rule->family == AF_INET && nla_get_u8(protocol) == IPPROTO_UDP));
}

static struct routing_rule rule_from(const struct fib_rule_hdr *header, struct nlattr **attributes)
{
	struct routing_rule rule = {
		.priority = number_in(attributes[FRA_PRIORITY], 0),
		.from = subnet_in(NULL, header->family, 0),
		.oif = "",
		.action = RULE_DROP,
		.shortest_prefix = (int)(number_in(attributes[FRA_SUPPRESS_PREFIXLEN], -1) + 1),
	};

	if (header->action == FR_ACT_TO_TBL) {
		rule.action = RULE_LOOKUP;
		rule.target = number_in(attributes[FRA_TABLE], header->table);
	} else if (header->action == FR_ACT_GOTO) {
		rule.action = RULE_GOTO;
		rule.target = number_in(attributes[FRA_GOTO], 0);
	}
	/* One that gets here without is inverted, as in "not fwmark 5", so it takes every packet.
	 */
	if (!admits_plain_packet(header, attributes))
		return rule;
	rule.from = subnet_in(attributes[FRA_SRC], header->family, header->src_len);
	rule.to = netlink_address(attributes[FRA_DST], header->family, header->dst_len);
	rule.oif = attributes[FRA_OIFNAME] ? text_copy(nla_data(attributes[FRA_OIFNAME])) : "";
	rule.inverted = header->flags & FIB_RULE_INVERT;
	return rule;
}

static void read_rule(struct nlmsghdr *answer, void *data)
{
	const struct fib_rule_hdr *header = nlmsg_data(answer);
	struct nlattr *attributes[FRA_MAX + 1];
	struct dump *dump = data;

	if ((header->family != AF_INET && header->family != AF_INET6) ||
	    header->action == FR_ACT_NOP || (header->flags & FIB_RULE_UNRESOLVED) ||
	    nlmsg_parse(answer, sizeof(*header), attributes, FRA_MAX, NULL) < 0 ||
	    !(admits_plain_packet(header, attributes) || (header->flags & FIB_RULE_INVERT)))
		return;

	struct routing_rule rule = rule_from(header, attributes);
	if (!attributes[FRA_L3MDEV]) {
		PUSH(dump->routing.rules, rule);
		return;
	}
	/* The one rule for all VRFs amounts to an oif rule for each interface that is in one. */
	EACH(link, dump->links)
		if (link->vrf_table) {
			rule.oif = link->name;
			rule.target = rule.action == RULE_LOOKUP ? link->vrf_table : rule.target;
			PUSH(dump->routing.rules, rule);
		}
}

/* A kernel without policy routing lists no rules, and acts as if it had these. */
static void add_implied_rules(struct routing *routing, int family)
{
	struct routing_rule rule = { .from.family = family, .oif = "", .target = LOCAL_TABLE };

	EACH(listed, routing->rules)
		if (listed->from.family == family)
			return;
	PUSH(routing->rules, rule);
	rule.target = MAIN_TABLE;
	PUSH(routing->rules, rule);
}

static void dump_all(void *data)
{
	struct nl_sock *socket = netlink_open();
	struct routing *routing = data;
	struct nhmsg all = { 0 };
	struct dump dump;
	bool steady = false; /* no table changed meanwhile */

	for (int tries = TRIES; tries-- && !steady;) {
		dump = (struct dump){ 0 };
		steady =
			netlink_dump(socket, RTM_GETLINK, read_link, &dump) &&
			netlink_ask(socket,
				    netlink_question(RTM_GETNEXTHOP, NLM_F_DUMP, &all, sizeof(all)),
				    read_nexthop, &dump) &&
			netlink_dump(socket, RTM_GETRULE, read_rule, &dump) &&
			netlink_dump(socket, RTM_GETROUTE, read_route, &dump);
	}
	nl_socket_free(socket);
	add_implied_rules(&dump.routing, 4);
	add_implied_rules(&dump.routing, 6);
	if (dump.paths > MOST_ROUTES || dump.routing.rules.n > MOST_RULES)
		routing->gap = ROUTING_TOO_LARGE;
	else if (!steady || !dump.links.n)
		routing->gap = ROUTING_NO_ANSWER;
	else
		*routing = dump.routing;
}

struct routing routing_dump(void)
{
	struct routing *routing = NEW(struct routing);

	if (timed_call_wait(timed_call_start(dump_all, routing), clock_ms() + PATIENCE_MS))
		return *routing;
	return (struct routing){ .gap = ROUTING_NO_ANSWER };
}

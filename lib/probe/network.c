// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/network.h"

#include <net/if.h>
#include <netdb.h>
#include <sys/param.h>

#include <linux/fib_rules.h>
#include <linux/if.h>

#include "probe/netdev.h"
#include "probe/netlink.h"
#include "probe/route.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/timed_call.h"

#define LOOPBACK_INDEX 1
#define DUMP_TRIES 3 /* while containers come and go */

/* An interface that has addresses, before it is known to be worth a closer look. */
struct holder {
	int index;
	VEC(const struct held_address *) addresses;
	bool routable;
	bool default_route;
	bool wanted;
};

struct holders {
	VEC(struct holder);
};

static void read_address(struct nlmsghdr *answer, void *data)
{
	const struct ifaddrmsg *header = nlmsg_data(answer);
	struct nlattr *attributes[IFA_MAX + 1];
	struct node_network *network = data;

	if (nlmsg_parse(answer, sizeof(*header), attributes, IFA_MAX, NULL) < 0)
		return;

	/* On a point-to-point link, IFA_ADDRESS is the other end. */
	const struct nlattr *own = attributes[attributes[IFA_LOCAL] ? IFA_LOCAL : IFA_ADDRESS];
	struct held_address held = {
		.holder = (int)header->ifa_index,
		.address = netlink_address(own, header->ifa_family, header->ifa_prefixlen),
		.label = attributes[IFA_LABEL] ? text_copy(nla_data(attributes[IFA_LABEL])) : NULL,
		.tentative = (header->ifa_flags & (IFA_F_TENTATIVE | IFA_F_OPTIMISTIC)) ==
			     IFA_F_TENTATIVE,
	};
	if (held.address.family)
		PUSH(network->addresses, held);
}

/* What the routing rules select a table by. */
struct selectors {
	struct addresses sources;
	struct strings exits;
};

static void read_rule(struct nlmsghdr *answer, void *data)
{
	const struct fib_rule_hdr *rule = nlmsg_data(answer);
	struct address source = netlink_address(nlmsg_find_attr(answer, sizeof(*rule), FRA_SRC),
						rule->family, rule->src_len);
	const struct nlattr *exit = nlmsg_find_attr(answer, sizeof(*rule), FRA_OIFNAME);
	struct selectors *selectors = data;

	if ((rule->action != FR_ACT_TO_TBL && rule->action != FR_ACT_GOTO) ||
	    (rule->flags & FIB_RULE_INVERT))
		return;
	if (exit)
		PUSH(selectors->exits, text_copy(nla_data(exit)));
	else if (source.prefix)
		PUSH(selectors->sources, source);
}

/* Leaves the name NULL for an interface that is down. */
static void read_link(struct nlmsghdr *answer, void *data)
{
	const struct ifinfomsg *header = nlmsg_data(answer);
	struct nlattr *attributes[IFLA_MAX + 1];
	struct interface *interface = data;

	if (!(header->ifi_flags & IFF_UP) ||
	    nlmsg_parse(answer, sizeof(*header), attributes, IFLA_MAX, NULL) < 0 ||
	    !attributes[IFLA_IFNAME] || !attributes[IFLA_MTU])
		return;
	interface->name = text_copy(nla_data(attributes[IFLA_IFNAME]));
	interface->mtu = (int)nla_get_u32(attributes[IFLA_MTU]);
	interface->carrier = (header->ifi_flags & (IFF_LOWER_UP | IFF_DORMANT)) == IFF_LOWER_UP;
	interface->source_rule = interface->arp_by_route = netlink_vrf_table(answer);
}

static struct interface ask_link(struct nl_sock *socket, int index)
{
	struct ifinfomsg header = { .ifi_index = index };
	struct nl_msg *question = netlink_question(RTM_GETLINK, 0, &header, sizeof(header));
	struct interface interface = { 0 };

	nla_put_u32(question, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	netlink_ask(socket, question, read_link, &interface);
	return interface;
}

static int by_holder(const void *a, const void *b)
{
	const struct held_address *first = *(const struct held_address *const *)a;
	const struct held_address *second = *(const struct held_address *const *)b;

	return first->holder != second->holder ? ORDER(first->holder, second->holder) :
						 ORDER(first, second);
}

/* Nothing can bind to an address whose duplicate detection has failed or still runs. */
static struct holders find_holders(const struct node_network *network)
{
	VEC(const struct held_address *) sorted = { 0 };
	struct holders holders = { 0 };

	EACH(held, network->addresses)
		if (!held->tentative)
			PUSH(sorted, held);
	SORT(sorted, by_holder);
	EACH(held, sorted) {
		if (!holders.n || LAST(holders)->index != (*held)->holder)
			PUSH(holders, (struct holder){ .index = (*held)->holder });
		PUSH(LAST(holders)->addresses, *held);
		LAST(holders)->routable |= address_routable((*held)->address);
	}
	return holders;
}

static void mark_default_routes(struct holders *holders)
{
	struct router *router = router_open();
	struct interface_indexes defaults = route_defaults(router);

	router_close(router);
	EACH(index, defaults)
		EACH(holder, *holders)
			holder->default_route |= holder->index == *index;
}

static void want_hardware(struct holders *holders, struct nl_sock *socket, struct netdevs *netdevs)
{
	struct strings names = netdevs_on_hardware(netdevs);

	EACH(name, names) {
		int index = netlink_index_of(socket, *name);

		EACH(holder, *holders)
			holder->wanted |= holder->index == index;
	}
}

/* A node may run thousands of containers. Theirs are the newest interfaces, and go first. */
static void thin_out(struct holders *holders, struct nl_sock *socket, struct netdevs *netdevs)
{
	int room = MOST_VIRTUAL_INTERFACES;

	EACH(holder, *holders)
		holder->wanted = holder->index == LOOPBACK_INDEX || holder->default_route;
	want_hardware(holders, socket, netdevs);
	for (int routable = 1; routable >= 0; routable--)
		EACH(holder, *holders)
			if (room && !holder->wanted && holder->routable == routable) {
				holder->wanted = true;
				room--;
			}
	KEEP(holder, *holders, holder->wanted);
}

/* To NCCL, an address labelled eth0:1 is another interface's, which "=eth0" does not match. */
static void add_addresses(struct interface *interface, const struct holder *holder)
{
	EACH(held, holder->addresses)
		if (!(*held)->label || text_equal((*held)->label, interface->name))
			PUSH(interface->addresses, (*held)->address);
}

static bool holds_any(const struct holder *holder, struct addresses subnets)
{
	EACH(held, holder->addresses)
		EACH(subnet, subnets)
			if (address_within((*held)->address, *subnet))
				return true;
	return false;
}

static int own_setting(const char *root, const char *interface, const char *name)
{
	return (int)sysfs_number(fmt("%s/proc/sys/net/ipv4/conf/%s", root, interface), name, 0);
}

/* The kernel applies the higher of an interface's own value and that of "all". */
static int setting(const char *root, const char *interface, const char *name)
{
	int own = own_setting(root, interface, name);
	int all = own_setting(root, "all", name);

	return MAX(own, all);
}

/*
 * With either, an interface answers ARP only if the route back from the address that is asked for
 * leaves by it. That lookup names no interface, so it takes a "from" rule to tell rails apart.
 */
static bool filters_arp(const char *root, const char *interface)
{
	return setting(root, interface, "arp_filter") || setting(root, interface, "rp_filter") == 1;
}

static void add_links(struct node_network *network, struct nl_sock *socket, struct netdevs *netdevs,
		      struct holders holders)
{
	int all_ignore = own_setting(netdevs->root, "all", "arp_ignore");
	struct selectors selectors = { 0 };

	netlink_dump(socket, RTM_GETRULE, read_rule, &selectors);
	EACH(holder, holders) {
		struct interface interface = ask_link(socket, holder->index);

		if (interface.name)
			add_addresses(&interface, holder);
		if (!interface.addresses.n)
			continue;
		struct strings devices = netdev_devices(netdevs, interface.name);
		int own_ignore = own_setting(netdevs->root, interface.name, "arp_ignore");
		bool from_rule = holds_any(holder, selectors.sources);
		interface.arp_ignore = MAX(all_ignore, own_ignore);
		interface.source_rule |= from_rule || strings_have(selectors.exits, interface.name);
		if (from_rule && !interface_answers_own_arp(&interface))
			interface.arp_by_route = filters_arp(netdevs->root, interface.name);
		interface.hardware = devices.n > 0;
		interface.default_route = holder->default_route;
		PUSH(network->links, (struct kernel_link){ holder->index, interface, devices });
	}
}

struct node_network network_read(const char *root)
{
	struct nl_sock *socket = netlink_open();
	struct netdevs netdevs = netdevs_open(root);
	struct node_network network = { 0 };

	for (int tries = DUMP_TRIES; tries--;) {
		network.addresses.n = 0;
		if (netlink_dump(socket, RTM_GETADDR, read_address, &network))
			break;
	}

	struct holders holders = find_holders(&network);
	size_t all = holders.n;
	mark_default_routes(&holders);
	if (all > MOST_VIRTUAL_INTERFACES)
		thin_out(&holders, socket, &netdevs);
	network.left_out = (int)(all - holders.n);
	add_links(&network, socket, &netdevs, holders);
	nl_socket_free(socket);
	return network;
}

const char *network_name(const struct node_network *network, int index)
{
	char name[IF_NAMESIZE];

	EACH(link, network->links)
		if (link->index == index)
			return link->interface.name;
	return index && if_indextoname(index, name) ? text_copy(name) : "";
}

static int index_of(const struct node_network *network, const char *name)
{
	EACH(link, network->links)
		if (text_equal(link->interface.name, name))
			return link->index;
	return 0;
}

struct address network_prefixed(const struct node_network *network, const char *interface,
				struct address address)
{
	int index = index_of(network, interface);

	/* A port's default GIDs come from its MAC address, and need be on no interface. */
	if (address.family == 6 && !address_routable(address)) {
		address.prefix = 64;
		return address;
	}
	EACH(held, network->addresses)
		if ((!index || held->holder == index) && address_same_host(held->address, address))
			return held->address;
	return address;
}

struct lookup {
	const char *host;
	struct address address;
};

static void look_up(void *data)
{
	struct lookup *lookup = data;
	struct addrinfo *found;
	char number[NI_MAXHOST];

	if (getaddrinfo(lookup->host, NULL, NULL, &found) != 0)
		return;
	if (!getnameinfo(found->ai_addr, found->ai_addrlen, number, sizeof(number), NULL, 0,
			 NI_NUMERICHOST))
		address_parse(number, &lookup->address);
	freeaddrinfo(found);
}

struct address network_look_up(const char *host, int patience_ms)
{
	struct lookup *lookup = NEW(struct lookup);

	lookup->host = host;
	return timed_call_wait(timed_call_start(look_up, lookup), clock_ms() + patience_ms) ?
		       lookup->address :
		       (struct address){ 0 };
}

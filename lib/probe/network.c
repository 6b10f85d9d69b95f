// SPDX-License-Identifier: GPL-2.0-or-later
#include <net/if.h>
#include <netdb.h>

#include <linux/fib_rules.h>
#include <linux/if.h>

#include "probe/netlink.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/index.h"
#include "util/timed_call.h"

#define LOOPBACK_INDEX 1
#define DUMP_TRIES 3 /* while containers come and go */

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

static int by_index(const void *a, const void *b)
{
	return ORDER(((const struct kernel_link *)a)->index,
		     ((const struct kernel_link *)b)->index);
}

/* Nothing can bind to an address whose duplicate detection has failed or still runs. */
static void find_links(struct node_network *network, struct router *router)
{
	struct interface_indexes defaults = route_defaults(router);
	struct index holders = { 0 };

	EACH(held, network->addresses) {
		if (held->tentative)
			continue;

		size_t number = index_of(&holders, &held->holder, sizeof(held->holder));
		if (number == network->links.n)
			PUSH(network->links, (struct kernel_link){ .index = held->holder });
		PUSH(network->links.at[number].held, held);
		network->links.at[number].routable |= address_routable(held->address);
	}
	SORT(network->links, by_index);
	EACH(index, defaults)
		EACH(link, network->links)
			link->interface.default_route |= link->index == *index;
}

/* A node may run thousands of containers. Theirs are the newest interfaces, and go first. */
static void thin_out(struct node_network *network, struct router *router)
{
	struct strings on_hardware = netdevs_on_hardware(&network->netdevs);
	int room = MOST_VIRTUAL_INTERFACES;

	EACH(link, network->links)
		link->wanted = link->index == LOOPBACK_INDEX || link->interface.default_route;
	EACH(name, on_hardware) {
		int index = router_index_of(router, *name);

		EACH(link, network->links)
			link->wanted |= link->index == index;
	}
	for (int routable = 1; routable >= 0; routable--)
		EACH(link, network->links)
			if (room && !link->wanted && link->routable == routable) {
				link->wanted = true;
				room--;
			}
	EACH(link, network->links)
		network->left_out += !link->wanted;
	KEEP(link, network->links, link->wanted);
}

/* Leaves an interface that is down without addresses. */
static void read_link(struct nlmsghdr *answer, void *data)
{
	const struct ifinfomsg *header = nlmsg_data(answer);
	struct nlattr *attributes[IFLA_MAX + 1];
	struct kernel_link *link = data;
	struct interface *interface = &link->interface;

	if (!(header->ifi_flags & IFF_UP) ||
	    nlmsg_parse(answer, sizeof(*header), attributes, IFLA_MAX, NULL) < 0 ||
	    !attributes[IFLA_IFNAME] || !attributes[IFLA_MTU])
		return;
	interface->name = text_copy(nla_data(attributes[IFLA_IFNAME]));
	interface->mtu = (int)nla_get_u32(attributes[IFLA_MTU]);
	interface->carrier = (header->ifi_flags & (IFF_LOWER_UP | IFF_DORMANT)) == IFF_LOWER_UP;
	interface->source_rule = interface->arp_by_route = netlink_vrf_table(answer);
	/* To NCCL, an address labelled eth0:1 is another interface's: "=eth0" misses it. */
	EACH(held, link->held)
		if (!(*held)->label || text_equal((*held)->label, interface->name))
			PUSH(interface->addresses, (*held)->address);
}

/* Marks the interfaces that the rule selects a table by. */
static void read_rule(struct nlmsghdr *answer, void *data)
{
	const struct fib_rule_hdr *rule = nlmsg_data(answer);
	struct address source = netlink_address(nlmsg_find_attr(answer, sizeof(*rule), FRA_SRC),
						rule->family, rule->src_len);
	const struct nlattr *exit = nlmsg_find_attr(answer, sizeof(*rule), FRA_OIFNAME);
	struct node_network *network = data;

	if ((rule->action != FR_ACT_TO_TBL && rule->action != FR_ACT_GOTO) ||
	    (rule->flags & FIB_RULE_INVERT))
		return;
	EACH(link, network->links)
		if (exit)
			link->interface.source_rule |= nla_strcmp(exit, link->interface.name) == 0;
		else if (source.prefix)
			EACH(held, link->held)
				link->from_rule |= address_within((*held)->address, source);
}

/* The kernel applies the higher of an interface's own value and that of "all". */
static int setting(const struct node_network *network, const char *interface, const char *name,
		   int of_all)
{
	const char *folder = fmt("%s/proc/sys/net/ipv4/conf/%s", network->netdevs.root, interface);
	int own = (int)sysfs_number(folder, name, 0);

	return MAX(own, of_all);
}

/*
 * With either, an interface answers ARP only if the route back from the address that is asked for
 * leaves by it. That lookup names no interface, so it takes a "from" rule to tell rails apart.
 */
static bool filters_arp(const struct node_network *network, const char *name)
{
	return setting(network, name, "arp_filter", setting(network, "all", "arp_filter", 0)) ||
	       setting(network, name, "rp_filter", setting(network, "all", "rp_filter", 0)) == 1;
}

static void describe_links(struct node_network *network, struct nl_sock *socket)
{
	int all_ignore = setting(network, "all", "arp_ignore", 0);

	EACH(link, network->links) {
		struct ifinfomsg header = { .ifi_index = link->index };
		struct nl_msg *question = netlink_question(RTM_GETLINK, 0, &header, sizeof(header));

		nla_put_u32(question, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
		netlink_ask(socket, question, read_link, link);
	}
	KEEP(link, network->links, link->interface.addresses.n);
	netlink_dump(socket, RTM_GETRULE, read_rule, network);
	EACH(link, network->links) {
		struct interface *interface = &link->interface;

		link->devices = netdev_devices(&network->netdevs, interface->name);
		interface->hardware = link->devices.n > 0;
		interface->arp_ignore = setting(network, interface->name, "arp_ignore", all_ignore);
		interface->source_rule |= link->from_rule;
		if (link->from_rule && !interface_answers_own_arp(interface))
			interface->arp_by_route = filters_arp(network, interface->name);
	}
}

void network_read(void *data)
{
	struct router *router = router_open();
	struct node_network *network = data;

	for (int tries = DUMP_TRIES; tries--;) {
		network->addresses.n = 0;
		if (netlink_dump(router->socket, RTM_GETADDR, read_address, network))
			break;
	}
	find_links(network, router);
	if (network->links.n > MOST_VIRTUAL_INTERFACES)
		thin_out(network, router);
	describe_links(network, router->socket);
	router_close(router);
}

const char *network_name(const struct node_network *network, int index)
{
	char name[IF_NAMESIZE];

	EACH(link, network->links)
		if (link->index == index)
			return link->interface.name;
	return index && if_indextoname(index, name) ? text_copy(name) : "";
}

struct address network_prefixed(const struct node_network *network, const char *interface,
				struct address address)
{
	int index = 0;

	/* A port's default GIDs come from its MAC address, and need be on no interface. */
	if (address.family == 6 && !address_routable(address)) {
		address.prefix = 64;
		return address;
	}
	EACH(link, network->links)
		if (text_equal(link->interface.name, interface))
			index = link->index;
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

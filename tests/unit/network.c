// SPDX-License-Identifier: GPL-2.0-or-later
/* Interfaces and routes, against the real kernel in a network namespace of each test's own. */
#include "probe/network.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/probe.h"
#include "tests/unit/tree.h"
#include "tools/inventory/inventory.h"

static bool put(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	return file && fputs(text, file) >= 0 && fclose(file) == 0;
}

static bool ip_with(const char *option, const char *commands)
{
	// NOLINTNEXTLINE(cert-env33-c): the command is fixed
	FILE *batch = popen(fmt("PATH=$PATH:/usr/sbin:/sbin ip %s -batch -", option), "w");

	return batch && fputs(commands, batch) >= 0 && pclose(batch) == 0;
}

static bool ip(const char *commands)
{
	return ip_with("", commands);
}

/* Leaves the process alone with eth0 and eth1, which are up and have no address. */
static bool isolate(void)
{
	const char *user = fmt("0 %d 1", getuid());

	if (unshare(CLONE_NEWNET) < 0 &&
	    (unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0 || !put("/proc/self/uid_map", user)))
		return false;
	return put("/proc/sys/net/ipv6/conf/default/addr_gen_mode", "1") &&
	       ip("link set lo up\n"
		  "link add eth0 index 10 type veth peer name far0 index 20\n"
		  "link add eth1 index 11 type veth peer name far1 index 21\n"
		  "link set far0 up\nlink set far1 up\nlink set eth0 up\nlink set eth1 up\n");
}

/* Package builders often allow no namespaces. */
static bool can_isolate(void)
{
	static int status = -1;

	if (status == -1) {
		pid_t child = fork();

		if (child == 0)
			_exit(!isolate());
		waitpid(child, &status, 0);
		if (status)
			fputs("unit: skipping the network suite, which needs namespaces and ip\n",
			      stderr);
	}
	return status == 0;
}

#define NETWORK_TEST(name) TEST_LOOP(name, can_isolate())

static void given(const char *commands)
{
	ck_assert(isolate());
	ck_assert(ip(commands));
}

#define TWO_RAILS                                                        \
	"addr add 10.1.0.1/24 dev eth0\naddr add 10.2.0.1/24 dev eth1\n" \
	"addr add fd01::1/64 dev eth0 nodad\naddr add fd02::1/64 dev eth1 nodad\n"

/* The kernel's routes, as "snccl plan" gets them: saved and read again. */
static struct routing saved_routing(void)
{
	struct inventory node = { "n1", .routing = routing_dump() };
	struct inventories read = { 0 };
	struct text text;
	const char *error = "";

	inventory_print(inventory_json(&node), text_open(&text));
	const char *saved = text_close(&text);
	ck_assert_msg(inventories_parse("n1", saved, strlen(saved), &read, &error), "%s", error);
	return read.at->routing;
}

static struct address own_address(int rail, int family)
{
	return test_address(family == 4 ? fmt("10.%d.0.1", rail + 1) : fmt("fd0%d::1", rail + 1));
}

/* Where the saved routes answer otherwise than the kernel, or NULL. */
static const char *replay_fault(struct router *router, const struct routing *saved,
				struct address to)
{
	const char *exit = route_exit(router, to);
	struct strings exits = routing_exits(saved, to);

	if (exit ? !strings_have(exits, exit) : exits.n > 0)
		return fmt("%s leaves by %s", address_host(to), exit ? exit : "nothing");
	for (int rail = 0; rail < 2; rail++) {
		const char *name = fmt("eth%d", rail);
		struct address from = own_address(rail, to.family);
		bool live = route_through(router, name, from, to);

		if (live != routing_through(saved, name, from, to))
			return fmt("%s has %s route to %s", name, live ? "a" : "no",
				   address_host(to));
	}
	return NULL;
}

/* The rails of TWO_RAILS that have a route to the address. The saved routes must agree. */
static const char *rails_to(const char *text)
{
	struct router *router = router_open();
	struct address to = test_address(text);
	struct routing saved = saved_routing();
	struct strings rails = { 0 };

	ck_assert_pstr_eq(replay_fault(router, &saved, to), NULL);
	for (int rail = 0; rail < 2; rail++)
		if (route_through(router, fmt("eth%d", rail), own_address(rail, to.family), to))
			PUSH(rails, fmt("eth%d", rail));
	router_close(router);
	return strings_join(rails, " ");
}

static const char *exit_to(const char *text)
{
	struct router *router = router_open();
	const char *name = route_exit(router, test_address(text));

	router_close(router);
	return name;
}

static struct interface interface(const char *name)
{
	struct inventory node = probe_tree(test_folder(), "n1", PROBE_PATIENCE_MS);
	const struct interface *found = inventory_interface(&node, name);

	return found ? *found : (struct interface){ 0 };
}

NETWORK_TEST(isolated_rails_get_no_invented_route)
{
	given(TWO_RAILS);
	ck_assert_str_eq(rails_to("10.1.0.2"), "eth0");
	ck_assert_str_eq(rails_to("fd02::2"), "eth1");
	ck_assert_str_eq(rails_to("10.9.0.2"), "");
	ck_assert_str_eq(rails_to("fd09::2"), "");
	ck_assert_pstr_eq(exit_to("10.9.0.2"), NULL);
	ck_assert_pstr_eq(exit_to("10.1.0.1"), "lo");
}

NETWORK_TEST(a_route_counts_for_its_rail_whatever_its_metric)
{
	given(TWO_RAILS "route add 10.9.0.0/16 via 10.1.0.254 metric 1\n"
			"route add 10.9.0.0/16 via 10.2.0.254 metric 2\n"
			"route add fd09::/16 via fd01::fe metric 1\n"
			"route add fd09::/16 via fd02::fe metric 2\n");
	ck_assert_str_eq(rails_to("10.9.0.2"), "eth0 eth1");
	ck_assert_str_eq(rails_to("fd09::2"), "eth0 eth1");
	ck_assert_pstr_eq(exit_to("10.9.0.2"), "eth0");
	ck_assert_pstr_eq(exit_to("fd09::2"), "eth0");
}

NETWORK_TEST(a_multipath_route_counts_for_all_its_rails)
{
	given(TWO_RAILS "route add default nexthop via 10.1.0.254 nexthop via 10.2.0.254\n"
			"route add ::/0 nexthop via fd01::fe nexthop via fd02::fe\n");
	ck_assert_str_eq(rails_to("10.9.0.2"), "eth0 eth1");
	ck_assert_str_eq(rails_to("fd09::2"), "eth0 eth1");
	ck_assert(interface("eth0").default_route && interface("eth1").default_route);
}

/* Of IPv6 routes that share an object, the kernel names the one that this CPU looked up first. */
TEST_LOOP(nexthop_objects_count_with_and_without_compatibility, 2 * can_isolate())
{
	given(TWO_RAILS "nexthop add id 1 via 10.1.0.254 dev eth0\n"
			"nexthop add id 2 via 10.2.0.254 dev eth1\nnexthop add id 3 group 1/2\n"
			"nexthop add id 4 via fd01::fe dev eth0\n"
			"nexthop add id 5 via fd02::fe dev eth1\nnexthop add id 6 group 4/5\n"
			"nexthop add id 7 via fd02::fd dev eth1\n"
			"route add 10.8.0.0/16 nhid 2\nroute add 10.9.0.0/16 nhid 3\n"
			"route add fd08::/16 nhid 7\nroute add fd09::/16 nhid 6\n");
	ck_assert(put("/proc/sys/net/ipv4/nexthop_compat_mode", fmt("%d", _i)));
	for (int host = 2; host < 10; host++) {
		ck_assert_str_eq(rails_to(fmt("10.8.0.%d", host)), "eth1");
		ck_assert_str_eq(rails_to(fmt("10.9.0.%d", host)), "eth0 eth1");
		ck_assert_str_eq(rails_to(fmt("fd08::%d", host)), "eth1");
		ck_assert_str_eq(rails_to(fmt("fd09::%d", host)), "eth0 eth1");
	}
}

NETWORK_TEST(a_source_rule_shows_its_routes_to_its_own_rail)
{
	given(TWO_RAILS "rule add from 10.2.0.1 table 7\n"
			"route add default via 10.2.0.254 table 7\n");
	ck_assert_str_eq(rails_to("10.9.0.2"), "eth1");
	ck_assert_pstr_eq(exit_to("10.9.0.2"), NULL);
	ck_assert(interface("eth1").source_rule && !interface("eth0").source_rule);
	ck_assert(!interface("eth1").default_route);
}

NETWORK_TEST(an_oif_rule_serves_as_a_source_rule)
{
	given(TWO_RAILS "rule add oif eth1 table 7\nrule add not oif eth0 table 8\n"
			"route add default via 10.2.0.254 table 7\n");
	ck_assert_str_eq(rails_to("10.9.0.2"), "eth1");
	ck_assert(interface("eth1").source_rule && !interface("eth0").source_rule);
}

static const struct {
	const char *rule, *settings;
	bool cured;
} arp_cases[] = {
	{ "from 10.1.0.1", "eth0/arp_ignore=1", true },
	{ "from 10.1.0.1", "eth0/arp_ignore=3", false },
	{ "from 10.1.0.1", "all/arp_filter=1", true },
	{ "from 10.1.0.1", "eth0/rp_filter=1", true },
	{ "from 10.1.0.1", "eth0/rp_filter=1;all/rp_filter=2", false },
	{ "oif eth0", "all/arp_ignore=2", true },
	{ "oif eth0", "all/arp_filter=1", false },
};

TEST_LOOP(arp_filter_cures_flux_only_with_a_from_rule, COUNT(arp_cases) * can_isolate())
{
	given(fmt(TWO_RAILS "rule add %s table 7\n", arp_cases[_i].rule));
	tree_files("proc/sys/net/ipv4/conf", arp_cases[_i].settings);
	struct interface eth0 = interface("eth0");

	ck_assert(eth0.source_rule);
	ck_assert_int_eq(interface_answers_own_arp(&eth0), arp_cases[_i].cured);
}

static const char *any_of(const char *choices)
{
	struct strings list = text_split(choices, "|");
	const char *choice = list.at[lrand48() % list.n];

	return text_equal(choice, "-") ? "" : choice;
}

static const char *any_subnet(int family)
{
	return any_of(family == 4 ? "0.0.0.0/0|10.8.0.0/15|10.8.0.0/16|10.9.0.0/16|10.9.1.0/24" :
				    "::/0|fd08::/15|fd08::/16|fd09::/16|fd09:1::/32");
}

/* Each has a metric of its own, since which of two equal IPv6 routes wins is left to chance. */
static const char *any_route(int family, int number)
{
	const char *type = any_of("-|-|-|-|-|-|blackhole|unreachable|throw");
	const char *subnet = any_subnet(family);
	const char *table = any_of("main|main|7|1000");
	int metric = (int)(lrand48() % 4) * 100 + number + 1;
	const char *path = any_of(
		family == 4 ?
			"dev eth0|via 10.2.0.9|nexthop via 10.1.0.9 nexthop via 10.2.0.9|dev eth1" :
			"dev eth0|via fd02::9|nexthop via fd01::9 nexthop via fd02::9|dev eth1");

	return fmt("route add %s %s table %s metric %d %s\n", type, subnet, table, metric,
		   *type ? "" : path);
}

static const char *any_rule(int family, int number)
{
	const char *inverted = any_of("-|-|-|-|not");
	const char *from =
		any_of(family == 4 ? "0.0.0.0/0|10.1.0.1|10.2.0.0/16" : "::/0|fd01::1|fd02::/16");
	const char *to = any_subnet(family);
	const char *other = any_of("-|-|-|oif eth0|oif eth1|iif lo|iif eth0|fwmark 5|dport 4791");
	const char *action = any_of("table 7|table 7|table 1000|table 1000|prohibit|goto 32766|"
				    "goto 99|nop|table main suppress_prefixlength 15");

	return fmt("rule add pref %d %s from %s to %s %s %s\n", number + 1, inverted, from, to,
		   other, action);
}

TEST_LOOP(saved_routes_answer_as_the_kernel_does, 40 * can_isolate())
{
	struct strings targets =
		text_split("10.1.0.1 10.2.0.7 10.8.0.7 10.9.0.7 10.9.1.7 10.20.0.7 "
			   "fd01::1 fd02::7 fd08::7 fd09::7 fd09:1::7 fd20::7",
			   " ");
	struct strings commands = { 0 };
	int family = _i % 2 ? 4 : 6;

	srand48(_i);
	for (int i = 0; i < 14; i++)
		PUSH(commands, (i < 9 ? any_route : any_rule)(family, i));
	given(TWO_RAILS);
	ck_assert(ip_with(fmt("-%d", family), strings_join(commands, "")));

	struct router *router = router_open();
	EACH(target, targets) {
		const char *fault = "";

		/* The kernel adds an IPv6 address's local route, and notes a carrier, a moment
		 * late. */
		for (int try = 0; fault && try < 20; try++) {
			struct routing saved = saved_routing();

			if ((fault = replay_fault(router, &saved, test_address(*target))))
				usleep(100000);
		}
		ck_assert_msg(!fault, "%s after\n%s", fault, strings_join(commands, ""));
	}
	router_close(router);
}

NETWORK_TEST(routes_are_saved_whole_or_not_at_all)
{
	struct strings commands = { 0 };

	for (int i = 0; i < MOST_ROUTES - 50; i++)
		PUSH(commands, fmt("route add 10.9.%d.%d dev eth1\n", i / 256, i % 256));
	given(fmt(TWO_RAILS "%s", strings_join(commands, "")));
	ck_assert_str_eq(rails_to("10.9.60.7"), "eth1");

	for (int i = 0; i < 50; i++)
		commands.at[i] = fmt("route add 10.10.0.%d dev eth1\n", i);
	commands.n = 50;
	ck_assert(ip(strings_join(commands, "")));
	struct routing saved = saved_routing();
	ck_assert(saved.gap == ROUTING_TOO_LARGE && !saved.rules.n && !saved.routes.n);
}

NETWORK_TEST(routes_that_drop_packets_lead_nowhere)
{
	given(TWO_RAILS "route add default via 10.1.0.254\nroute add ::/0 via fd01::fe\n"
			"route add blackhole 10.7.0.0/16\nroute add unreachable 10.8.0.0/16\n"
			"route add blackhole fd07::/16\nroute add prohibit fd08::/16\n");
	struct strings dropped = text_split("10.7.0.2 10.8.0.2 fd07::2 fd08::2", " ");

	EACH(to, dropped) {
		ck_assert_msg(!*rails_to(*to), "%s has a route", *to);
		ck_assert_pstr_eq(exit_to(*to), NULL);
	}
	ck_assert_str_eq(rails_to("10.9.0.2"), "eth0");
}

NETWORK_TEST(a_documentation_subnet_is_not_taken_for_the_default_route)
{
	given("addr add 10.1.0.1/24 dev eth0\naddr add 203.0.113.1/24 dev eth1\n"
	      "route add default via 10.1.0.254\n");
	ck_assert(interface("eth0").default_route && !interface("eth1").default_route);
}

NETWORK_TEST(only_addresses_that_nccl_can_use_under_that_name_are_listed)
{
	given("link set far0 down\nlink set eth0 mtu 9000\n"
	      "addr add 10.5.0.1/24 dev eth0 label eth0:1\n"
	      "addr add 10.1.0.1 peer 10.1.0.2 dev eth0\naddr add fd01::1/64 dev eth0\n"
	      "addr add 10.2.0.1/24 dev eth1\nlink set eth1 down\n");
	struct interface eth0 = interface("eth0");

	ck_assert_uint_eq(eth0.addresses.n, 1);
	ck_assert_str_eq(address_cidr(eth0.addresses.at[0]), "10.1.0.1/32");
	ck_assert_int_eq(eth0.mtu, 9000);
	ck_assert(!eth0.carrier && interface("lo").carrier);
	ck_assert_ptr_null(interface("eth1").name);

	struct node_network network = { .netdevs.root = test_folder() };
	network_read(&network);
	ck_assert_int_eq(network_prefixed(&network, "eth0", test_address("10.5.0.1")).prefix, 24);
}

NETWORK_TEST(the_higher_arp_ignore_is_in_force)
{
	given(TWO_RAILS);
	tree_files("proc/sys/net/ipv4/conf",
		   "all/arp_ignore=1;eth0/arp_ignore=0;eth1/arp_ignore=2");
	ck_assert_int_eq(interface("eth0").arp_ignore, 1);
	ck_assert_int_eq(interface("eth1").arp_ignore, 2);
}

/* Sysfs shows eth0 as a VLAN on a bond of two 25G cards. */
static void stack_eth0_on_hardware(void)
{
	tree_netdev(tree_pci("0000:04:00.0", "vendor=0x8086"), "ens1", 25000);
	tree_netdev(tree_pci("0000:04:00.1", "vendor=0x8086"), "ens2", 25000);
	tree_netdev(NULL, "bond0", 50000);
	tree_netdev(NULL, "eth0", 50000);
	tree_stack("bond0", "ens1");
	tree_stack("bond0", "ens2");
	tree_stack("eth0", "bond0");
}

static void bridge_veths(const char *bridge, int count)
{
	tree_netdev(NULL, bridge, 10000);
	tree_files(fmt("sys/class/net/%s/bridge", bridge), "stp_state=0");
	for (int i = 0; i < count; i++) {
		tree_netdev(NULL, fmt("veth%d", i), 10000);
		tree_stack(bridge, fmt("veth%d", i));
	}
}

NETWORK_TEST(hardware_shows_through_a_vlan_and_bond_but_veths_are_none)
{
	given(TWO_RAILS);
	stack_eth0_on_hardware();
	bridge_veths("eth1", 3);
	ck_assert(interface("eth0").hardware && !interface("eth1").hardware);
	ck_assert_int_eq(interface("eth0").speed, 50000);
	ck_assert_int_eq(interface("eth1").speed, 0);
}

NETWORK_TEST(a_crowded_bridge_is_as_fast_as_its_card)
{
	given(TWO_RAILS);
	bridge_veths("eth1", 40);
	tree_netdev(tree_pci("0000:04:00.0", "vendor=0x8086"), "eno1", 1000);
	tree_stack("eth1", "eno1");
	ck_assert_int_eq(interface("eth1").speed, 1000);
}

NETWORK_TEST(containers_never_crowd_out_hardware_or_the_default_route)
{
	given(TWO_RAILS "route add default via 10.2.0.254\n");
	for (int i = 0; i < 30; i++)
		ck_assert(ip(fmt("link add c%d index %d up type veth peer name p%d index %d\n"
				 "addr add 172.17.0.%d/32 dev c%d\n",
				 i, 100 + i, i, 200 + i, i + 1, i)));
	tree_netdev(tree_pci("0000:05:00.0", "vendor=0x8086"), "c29", 1000);
	stack_eth0_on_hardware();
	struct inventory node = probe_tree(test_folder(), "n1", PROBE_PATIENCE_MS);

	ck_assert_uint_eq(node.interfaces.n, MOST_VIRTUAL_INTERFACES + 4);
	ck_assert_int_eq(node.interfaces_left_out, 29 - MOST_VIRTUAL_INTERFACES);
	ck_assert_str_eq(node.interfaces.at[0].name, "lo");
	ck_assert_str_eq(node.interfaces.at[2].name, "eth1");
	ck_assert_str_eq(LAST(node.interfaces)->name, "c29");
}

NETWORK_TEST(the_interface_of_a_hung_card_is_not_asked_for_its_speed)
{
	given(TWO_RAILS);
	const char *card =
		tree_pci("0000:04:00.0", "infiniband/mlx5_0/ports/1/link_layer=Ethernet");

	tree_link("sys/class/infiniband/mlx5_0", fmt("%s/infiniband/mlx5_0", card));
	tree_netdev(card, "eth0", 400000);
	tree_netdev(tree_pci("0000:05:00.0", "vendor=0x8086"), "eth1", 25000);
	tree_hang("sys/class/infiniband/mlx5_0/ports/1/state");
	tree_hang("sys/class/net/eth0/speed");
	ck_assert_int_eq(interface("eth1").speed, 25000);
}

NETWORK_TEST(an_interface_without_dcb_has_unknown_priorities)
{
	given(TWO_RAILS);
	struct dcb dcb = dcb_read("far0");

	ck_assert(!dcb.pfc_known);
	ck_assert_int_eq(dcb_priority(&dcb, 26), NO_PRIORITY);
}

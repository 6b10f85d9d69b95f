// SPDX-License-Identifier: GPL-2.0-or-later
/* From the kernel's counters to a node's report. */
#include "decide/variables/variables.h"
#include "model/traffic.h"
#include "probe/probe.h"
#include "tests/unit/tree.h"
#include "watch/traffic.h"

#define PORT "sys/class/infiniband/hca0/ports/1"

static struct inventory inventory = { .external_fabric = "" };
static struct policy policy;
static struct node node = { "n1", &policy, .inventory = &inventory };

static struct port *add_port(const char *device, const char *driver, enum link_layer link_layer)
{
	PUSH(inventory.ports, (struct port){ .device = device,
					     .number = 1,
					     .pci.address = "",
					     .physical_function = "",
					     .driver = driver,
					     .link_layer = link_layer,
					     .state = PORT_ACTIVE,
					     .rate = 400,
					     .mtu = 4096,
					     .forced_class = NO_CLASS });
	return LAST(inventory.ports);
}

static void add_interface(const char *name)
{
	PUSH(inventory.interfaces, (struct interface){ name, .carrier = true, .hardware = true });
}

static void set_variable(const char *name, const char *value)
{
	PUSH(node.user_settings,
	     (struct setting){ name, value, "", LAYER_USER_ENVIRONMENT, false });
}

/* From "eth0=100;eth1=5". Each has received 7 bytes. */
static void set_traffic(const char *list)
{
	struct strings items = text_split(list, ";");
	const char *text = "Inter-|   Receive  |  Transmit\n face |bytes    packets|bytes\n";

	EACH(item, items) {
		struct strings parts = text_split(*item, "=");

		text = fmt("%s%6s: 7 1 0 0 0 0 0 0 %s 1 0 0 0 0 0 0\n", text, parts.at[0],
			   parts.at[1]);
	}
	test_file("proc/net/dev", text);
}

static struct counters reading(void)
{
	return counters_read(test_folder(), &inventory);
}

static struct traffic_report since(struct counters before)
{
	return traffic_report_make(&(struct traffic_input){
		&node, NULL, node_variables(&node, NULL), 1, 1, before, reading() });
}

static const struct {
	const char *driver;
	const char *folder;
	const char *before;
	const char *after;
	uint64_t sent;
} drivers[] = {
	{ "mlx5_core", "counters", "port_xmit_data=10", "port_xmit_data=260", 1000 },
	{ "bnxt_en", "hw_counters", "tx_bytes=10", "tx_bytes=1010", 1000 },
	{ "ionic", "hw_counters", "tx_rdma_ucast_bytes=0", "tx_rdma_ucast_bytes=1000", 1000 },
	{ "ice", "hw_counters", "ip4OutOctets=1;ip6OutOctets=2",
	  "ip4OutOctets=601;ip6OutOctets=402", 1000 },
	{ "wrapped", "hw_counters", "tx_bytes=18446744073709551606", "tx_bytes=990", 1000 },
	{ "wrapped", "counters", "port_xmit_data=4611686018427387903", "port_xmit_data=249", 1000 },
	{ "reset", "counters", "port_xmit_data=260", "port_xmit_data=10", UNKNOWN_COUNT },
	{ "saturated", "counters", "port_xmit_data=9", "port_xmit_data=4294967295", UNKNOWN_COUNT },
	{ "no-pma", "counters", "port_xmit_data=N/A (no PMA)", "other=1", UNKNOWN_COUNT },
	{ "unheard-of", "hw_counters", "octets=1", "octets=2", UNKNOWN_COUNT },
};

TEST_LOOP(each_drivers_counter_gives_bytes_or_unknown, COUNT(drivers))
{
	add_port("hca0", drivers[_i].driver, LINK_ROCE);
	tree_files(fmt(PORT "/%s", drivers[_i].folder), drivers[_i].before);

	struct counters before = reading();
	tree_files(fmt(PORT "/%s", drivers[_i].folder), drivers[_i].after);

	struct traffic_report report = since(before);
	ck_assert_uint_eq(report.rails.at[0].sent, drivers[_i].sent);
	ck_assert_uint_eq(report.rails.at[0].priorities[0], UNKNOWN_COUNT);
}

TEST(a_port_that_hung_in_the_probe_is_not_asked_again)
{
	add_port("hca0", "mlx5_core", LINK_ROCE)->access = ACCESS_HUNG;
	tree_files(PORT "/counters", "port_xmit_data=1");
	ck_assert_uint_eq(since(reading()).rails.at[0].sent, UNKNOWN_COUNT);
}

TEST(an_interface_is_not_taken_for_one_whose_name_ends_alike)
{
	add_interface("eth0");
	add_interface("eth1");
	set_traffic("veth0=1;eth01=2;eth0=3;veth1=4");

	struct counters counters = reading();
	ck_assert_uint_eq(counters.interfaces[0].sent, 3);
	ck_assert_uint_eq(counters.interfaces[0].received, 7);
	ck_assert_uint_eq(counters.interfaces[1].sent, UNKNOWN_COUNT);
}

TEST(ipoib_counts_for_its_interface_and_not_as_rdma)
{
	add_port("hca0", "mlx5_core", LINK_INFINIBAND);
	add_interface("ib0");
	tree_files("sys/class/infiniband/hca0/device/net/ib0", "dev_port=0");
	tree_files("sys/class/infiniband/hca0/device/net/ib1", "dev_port=1");
	tree_files(PORT "/counters", "port_xmit_data=0");
	set_traffic("ib0=0;ib1=0");

	struct counters before = reading();
	tree_files(PORT "/counters", "port_xmit_data=250");
	set_traffic("ib0=900;ib1=50");
	ck_assert_uint_eq(since(before).rails.at[0].sent, 100);
	ck_assert_uint_eq(since(before).interfaces.at[0].sent, 900);
}

TEST(the_bytes_of_a_vlan_are_not_counted_again_below_it)
{
	add_interface("bond0");
	add_interface("bond0.7");
	add_interface("gone0");
	tree_netdev(NULL, "bond0", 0);
	tree_netdev(NULL, "bond0.7", 0);
	tree_stack("bond0.7", "bond0");
	set_traffic("bond0=0;bond0.7=0;gone0=0");

	struct counters before = reading();
	set_traffic("bond0=1000;bond0.7=900");

	struct traffic_report report = since(before);
	ck_assert_uint_eq(report.interfaces.at[0].sent, 100);
	ck_assert_uint_eq(report.interfaces.at[1].sent, 900);
	ck_assert_uint_eq(report.interfaces.at[2].sent, UNKNOWN_COUNT);
}

TEST(soft_roce_gets_the_interfaces_bytes_that_its_packets_can_hold)
{
	struct port *port = add_port("hca0", "rxe", LINK_ROCE);

	PUSH(port->gids, (struct gid){ .interface = "eth1" });
	add_interface("eth1");
	tree_files(PORT "/hw_counters", "sent_pkts=0");
	set_traffic("eth1=0");

	struct counters before = reading();
	set_traffic("eth1=40000");
	ck_assert_uint_eq(since(before).rails.at[0].sent, 0);
	ck_assert_uint_eq(since(before).interfaces.at[0].sent, 40000);
	tree_files(PORT "/hw_counters", "sent_pkts=10");
	ck_assert_uint_eq(since(before).rails.at[0].sent, 40000);
	ck_assert_uint_eq(since(before).interfaces.at[0].sent, 0);
}

TEST(neither_a_slower_port_nor_one_that_the_user_left_out_is_due)
{
	add_port("rail0", "mlx5_core", LINK_INFINIBAND);
	add_port("rail1", "mlx5_core", LINK_INFINIBAND);
	add_port("storage0", "mlx5_core", LINK_INFINIBAND)->rate = 100;
	set_variable("NCCL_IB_HCA", "^rail1");

	struct traffic_report report = since(reading());
	ck_assert(report.rails.at[0].due && !report.rails.at[1].due && !report.rails.at[2].due);
}

TEST(the_class_in_force_is_mapped_by_the_cards_own_table)
{
	struct port *port = add_port("hca0", "mlx5_core", LINK_ROCE);
	struct traffic_input input = { &node, .before = reading(), .after = reading() };

	input.after.ports[0].dcb =
		(struct dcb){ .trust = TRUST_DSCP, .priorities = { [26] = 5, [59] = 7 } };
	ck_assert_int_eq(traffic_report_make(&input).rails.at[0].priority, NO_PRIORITY);
	set_variable("NCCL_IB_TC", "106");
	input.variables = node_variables(&node, NULL);
	ck_assert_int_eq(traffic_report_make(&input).rails.at[0].priority, 5);
	port->forced_class = 236;
	ck_assert_int_eq(traffic_report_make(&input).rails.at[0].priority, 7);
}

static unsigned int company_of(const char *names)
{
	struct strings sockets = text_split(names, " ");
	const char *text = "Num       RefCount Protocol Flags    Type St Inode Path\n";

	EACH(name, sockets)
		text = fmt("%s00: 00000002 00000000 00010000 0001 01 5 /spool/%s\n", text, *name);
	test_file("proc/net/unix", text);
	return other_steps_read(test_folder(), "n1", "7", "0");
}

TEST(company_is_other_jobs_and_steps_but_not_the_jobs_own_script)
{
	ck_assert_uint_eq(company_of("n1_7.0 n1_7.4294967291 n1_7.4294967292 n10_8.0 munge"), 0);
	ck_assert_uint_eq(company_of("n1_7.0.1 n1_7.1"), OTHERS_OF_THIS_JOB);
	ck_assert_uint_eq(company_of("n1_7.0 n1_8.4294967291"), OTHERS_OF_OTHER_JOBS);
	ck_assert_uint_eq(company_of("munge"), OTHERS_UNKNOWN);
}

TEST(only_the_port_nearest_to_the_steps_gpu_is_due)
{
	for (int i = 0; i < 2; i++) {
		struct pci place = { fmt("0000:%d1:00.0", i), .numa = i };

		add_port(fmt("hca%d", i), "mlx5_core", LINK_INFINIBAND)->pci = place;
		PUSH(inventory.gpus, (struct gpu){ i, GPU_NVIDIA, place });
	}

	struct traffic_report report = since(reading());
	ck_assert(report.rails.at[0].due && !report.rails.at[1].due);
}

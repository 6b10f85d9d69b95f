// SPDX-License-Identifier: GPL-2.0-or-later
/* Ports and GPUs from made-up sysfs trees. The cluster tests cover devices that verbs can open. */
#include "probe/probe.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "tests/unit/tree.h"
#include "util/timed_call.h"

#define SWITCH "0000:10:01.0/0000:11:00.0/"
#define NO_GID "0000:0000:0000:0000:0000:0000:0000:0000"
#define ACTIVE "state=4: ACTIVE;rate=400 Gb/sec (4X NDR)"

static void add_device(const char *parent, const char *name, const char *files)
{
	const char *folder = fmt("%s/infiniband/%s", parent, name);

	tree_files(folder, fmt("node_type=1: CA;fw_ver=28.39.1002;%s", files));
	tree_link(fmt("sys/class/infiniband/%s", name), folder);
	tree_link(fmt("%s/device", folder), parent);
}

static void add_port(const char *name, int number, const char *link_layer, const char *files)
{
	tree_files(fmt("sys/class/infiniband/%s/ports/%d", name, number),
		   fmt("link_layer=%s;%s", link_layer, files));
}

static const char *add_card(const char *hops, const char *driver, const char *name,
			    const char *link_layer, const char *port_files)
{
	const char *pci = tree_pci(hops, "vendor=0x15b3");

	tree_link(fmt("%s/driver", pci), fmt("sys/bus/pci/drivers/%s", driver));
	add_device(pci, name, "");
	add_port(name, 1, link_layer, port_files);
	return pci;
}

static struct inventory probe(void)
{
	return probe_tree(test_folder(), "n1", PROBE_PATIENCE_MS);
}

TEST(a_node_without_sysfs_has_an_empty_inventory)
{
	struct inventory node = probe();

	ck_assert_uint_eq(node.ports.n + node.gpus.n, 0);
	ck_assert_str_eq(node.gpu_driver, "");
	ck_assert_str_eq(node.external_fabric, "");
}

TEST(a_device_that_does_not_open_is_described_from_sysfs)
{
	add_card(SWITCH "0000:12:01.0/0000:14:00.0", "bnxt_en", "bnxt_re0", "Ethernet",
		 ACTIVE ";gids/0=fe80:0000:0000:0000:0000:0000:0000:0001;gids/1=" NO_GID
			";gids/2=fe80:0000:0000:0000:0000:0000:0000:0000"
			";gids/3=0000:0000:0000:0000:0000:ffff:0a64:0001"
			";gid_attrs/types/0=IB/RoCE v1;gid_attrs/types/3=RoCE v2"
			";gid_attrs/ndevs/3=ens1.7");
	tree_files("sys/class/infiniband_verbs/uverbs4", "ibdev=bnxt_re0");
	struct port port = probe().ports.at[0];

	ck_assert_int_eq(port.access, ACCESS_DENIED);
	ck_assert_int_eq(port.link_layer, LINK_ROCE);
	ck_assert_int_eq(port.state, PORT_ACTIVE);
	ck_assert_int_eq(port.rate, 400);
	ck_assert_str_eq(port.driver, "bnxt_en");
	ck_assert_str_eq(port.firmware, "28.39.1002");
	assert_contains(port.device_file, "/dev/infiniband/uverbs4");
	ck_assert_str_eq(port.pci.address, "0000:14:00.0");
	ck_assert_str_eq(strings_join(port.pci.bridges, "/"), SWITCH "0000:12:01.0");
	ck_assert_uint_eq(port.gids.n, 2);
	ck_assert_int_eq(port_gid(&port, 0)->version, 1);
	ck_assert_int_eq(port_gid(&port, 3)->version, 2);
	ck_assert_str_eq(address_host(port_gid(&port, 3)->address), "10.100.0.1");
	ck_assert_str_eq(port_gid(&port, 3)->interface, "ens1.7");
}

TEST(a_device_that_opens_but_libibverbs_lacks_has_no_provider)
{
	add_card("0000:04:00.0", "ionic", "made_up0", "Ethernet", ACTIVE);
	tree_files("sys/class/infiniband_verbs/uverbs0", "ibdev=made_up0");
	test_file("dev/infiniband/uverbs0", "");
	ck_assert_int_eq(probe().ports.at[0].access, ACCESS_NO_PROVIDER);
}

TEST(a_hung_device_costs_only_itself)
{
	add_card("0000:04:00.0", "mlx5_core", "mlx5_0", "InfiniBand", ACTIVE);
	add_card("0000:05:00.0", "mlx5_core", "mlx5_1", "InfiniBand", ACTIVE);
	tree_hang("sys/class/infiniband/mlx5_0/ports/1/rate");
	struct inventory node = probe_tree(test_folder(), "n1", 1000 * PROBE_PATIENCE_MS);

	ck_assert_int_eq(node.ports.at[0].access, ACCESS_HUNG);
	ck_assert_int_eq(node.ports.at[0].link_layer, LINK_INFINIBAND);
	ck_assert_str_eq(node.ports.at[0].driver, "mlx5_core");
	ck_assert_str_eq(node.ports.at[0].pci.address, "0000:04:00.0");
	ck_assert_int_eq(node.ports.at[1].rate, 400);
}

static void answer_late(void *file)
{
	poll(NULL, 0, PROBE_PATIENCE_MS + 200);

	int fd = open(file, O_WRONLY | O_CLOEXEC);
	ck_assert_int_eq(write(fd, "400", 3), 3);
	close(fd);
}

TEST(cards_that_are_late_together_are_waited_for)
{
	for (int i = 0; i < 3; i++) {
		char *rate = fmt("sys/class/infiniband/mlx5_%d/ports/1/rate", i);

		add_card(fmt("0000:0%d:00.0", 4 + i), "mlx5_core", fmt("mlx5_%d", i), "InfiniBand",
			 ACTIVE);
		if (!i)
			continue;
		tree_hang(rate);
		timed_call_start(answer_late, fmt("%s/%s", test_folder(), rate));
	}

	struct inventory node = probe_tree(test_folder(), "n1", 10 * PROBE_PATIENCE_MS);
	EACH(port, node.ports)
		ck_assert_int_eq(port->rate, 400);
}

TEST(ports_are_in_pci_order_and_a_filler_rate_is_dropped)
{
	add_card("10000:01:00.0", "mlx5_core", "mlx5_0", "InfiniBand", ACTIVE);
	add_card("0000:a0:00.0", "mlx4_core", "mlx4_0", "InfiniBand",
		 "state=1: DOWN;rate=40 Gb/sec (4X QDR)");
	add_port("mlx4_0", 10, "Ethernet", ACTIVE);
	add_port("mlx4_0", 2, "InfiniBand", "state=2: INIT;rate=56 Gb/sec (4X FDR)");
	struct inventory node = probe();
	struct strings seen = { 0 };

	EACH(port, node.ports)
		PUSH(seen, fmt("%s:%d %s %d", port->device, port->number,
			       link_layer_name(port->link_layer), port->rate));
	ck_assert_str_eq(strings_join(seen, ", "), "mlx4_0:1 InfiniBand 0, mlx4_0:2 InfiniBand 56, "
						   "mlx4_0:10 RoCE 400, mlx5_0:1 InfiniBand 400");
	ck_assert_int_eq(node.ports.at[1].state, PORT_INIT);
}

TEST_LOOP(a_port_that_is_down_tells_whether_it_has_had_a_link, 2)
{
	add_card("0000:04:00.0", "mlx5_core", "mlx5_0", "InfiniBand",
		 fmt("state=1: DOWN;counters/link_downed=%d", _i));
	ck_assert_int_eq(probe().ports.at->lost_link, _i);
}

TEST(pkeys_keep_their_indexes_across_holes)
{
	add_card("0000:04:00.0", "mlx5_core", "mlx5_0", "InfiniBand",
		 ACTIVE ";pkeys/0=0x7fff;pkeys/1=0x8000;pkeys/2=0x8005;pkeys/3=0x0000");
	struct port port = probe().ports.at[0];

	ck_assert_uint_eq(port.pkeys.n, 3);
	ck_assert_mem_eq(port.pkeys.at, ((int[]){ 0x7fff, 0, 0x8005 }), 3 * sizeof(int));
}

TEST(only_a_global_class_is_forced)
{
	add_card("0000:04:00.0", "mlx5_core", "mlx5_0", "Ethernet", ACTIVE);
	add_card("0000:05:00.0", "mlx5_core", "mlx5_1", "Ethernet", ACTIVE);
	test_file("sys/class/infiniband/mlx5_0/tc/1/traffic_class", "Global tclass=236\n");
	test_file("sys/class/infiniband/mlx5_1/tc/1/traffic_class", "dst_ip=10.0.0.1,tclass=16\n");
	struct inventory node = probe();

	ck_assert_int_eq(node.ports.at[0].forced_class, 236);
	ck_assert_int_eq(node.ports.at[1].forced_class, NO_CLASS);
}

TEST(a_virtual_function_names_its_card)
{
	const char *card = add_card("0000:04:00.0", "mlx5_core", "mlx5_0", "Ethernet", ACTIVE);
	const char *function = add_card("0000:04:00.2", "mlx5_core", "mlx5_1", "Ethernet", ACTIVE);

	tree_link(fmt("%s/physfn", function), card);
	struct inventory node = probe();
	ck_assert_str_eq(node.ports.at[0].physical_function, "");
	ck_assert_str_eq(node.ports.at[1].physical_function, "0000:04:00.0");
}

TEST(a_software_device_takes_the_place_of_its_interface)
{
	tree_netdev(tree_pci("0000:00:03.0", "vendor=0x1af4"), "eth0", 1000);
	tree_netdev(NULL, "bond0", 1000);
	add_device("sys/devices/virtual", "rxe0", "parent=bond0");
	add_device("sys/devices/virtual", "rxe1", "parent=eth0");
	add_port("rxe0", 1, "Ethernet", "state=4: ACTIVE;rate=2.5 Gb/sec (1X SDR)");
	add_port("rxe1", 1, "Ethernet", ACTIVE);
	struct inventory node = probe();

	ck_assert_str_eq(node.ports.at[0].pci.address, "0000:00:03.0");
	ck_assert_str_eq(node.ports.at[0].driver, "rxe");
	ck_assert_str_eq(node.ports.at[1].pci.address, "");
	ck_assert_int_eq(node.ports.at[1].rate, 2);
}

TEST(iwarp_and_efa_are_neither_infiniband_nor_roce)
{
	add_card("0000:04:00.0", "ice", "irdma0", "Ethernet", ACTIVE);
	add_card("0000:05:00.0", "efa", "rdmap5s0", "Unknown", ACTIVE);
	tree_files("sys/class/infiniband",
		   "irdma0/node_type=4: RNIC;rdmap5s0/node_type=7: unspecified");
	struct inventory node = probe();

	ck_assert_int_eq(node.ports.at[0].link_layer, LINK_OTHER);
	ck_assert_int_eq(node.ports.at[1].link_layer, LINK_OTHER);
	ck_assert_str_eq(node.external_fabric, "efa");
}

TEST_LOOP(slingshot_is_known_by_its_card_or_its_driver, 2)
{
	if (_i)
		tree_pci("0000:04:00.0", "vendor=0x17db;device=0x0501");
	else
		tree_files("sys/class/cxi/cxi0", "dev=1:1");
	ck_assert_str_eq(probe().external_fabric, "slingshot");
}

static const char *gpu_numbers(const struct inventory *node)
{
	struct strings seen = { 0 };

	EACH(gpu, node->gpus)
		PUSH(seen, fmt("%s=%d", gpu->pci.address, gpu->index));
	return strings_join(seen, " ");
}

TEST(switches_consoles_sound_and_guests_cards_are_no_gpus)
{
	tree_pci("0000:01:00.0", "vendor=0x1a03;class=0x030000");
	tree_pci("0000:02:00.0", "vendor=0x1002;device=0x515e;class=0x030000");
	tree_pci("0000:03:00.0", "vendor=0x10de;class=0x068000");
	tree_pci("0000:04:00.0", "vendor=0x10de;class=0x030000");
	tree_pci("0000:04:00.1", "vendor=0x10de;class=0x040300");
	tree_pci("0000:05:00.0", "vendor=0x10de;class=0x030200");
	tree_link(fmt("%s/driver", tree_pci("0000:06:00.0", "vendor=0x10de;class=0x030200")),
		  "sys/bus/pci/drivers/vfio-pci");
	struct inventory node = probe();

	ck_assert_str_eq(gpu_numbers(&node), "0000:04:00.0=0 0000:05:00.0=1");
}

TEST(nvidia_gpus_are_numbered_by_their_device_files)
{
	tree_pci("0000:04:00.0", "vendor=0x10de;class=0x030200");
	tree_pci("0000:05:00.0", "vendor=0x10de;class=0x030200");
	test_file("proc/driver/nvidia/gpus/0000:04:00.0/information",
		  "IRQ: 9\nDevice Minor: \t 1\n");
	test_file("proc/driver/nvidia/gpus/0000:05:00.0/information",
		  "IRQ: 9\nDevice Minor: \t 0\n");
	tree_files("sys/module/nvidia", "version=550.90.07");
	struct inventory node = probe();

	ck_assert_str_eq(gpu_numbers(&node), "0000:04:00.0=1 0000:05:00.0=0");
	ck_assert_str_eq(node.gpu_driver, "550.90.07");
}

TEST(amd_gpus_are_numbered_by_their_render_nodes)
{
	tree_pci("0000:04:00.0", "vendor=0x1002;class=0x120000;drm/renderD136/dev=1");
	tree_pci("0000:05:00.0", "vendor=0x1002;class=0x038000;drm/renderD128/dev=1");
	struct inventory node = probe();

	ck_assert_str_eq(gpu_numbers(&node), "0000:04:00.0=1 0000:05:00.0=0");
	ck_assert_int_eq(node.gpus.at[0].vendor, GPU_AMD);
}

TEST(a_port_has_its_host_bridge_numa_node_and_id)
{
	tree_files(add_card("0000:04:00.0", "mlx5_core", "mlx5_0", "InfiniBand", ACTIVE),
		   "device=0x1021;numa_node=1");
	add_card("0000:05:00.0", "mlx5_core", "mlx5_1", "InfiniBand", ACTIVE);
	struct inventory node = probe();

	ck_assert_str_eq(node.ports.at[0].pci.root, "pci0000:00");
	ck_assert_int_eq(node.ports.at[0].pci.numa, 1);
	ck_assert_uint_eq(node.ports.at[0].pci.id, 0x15b31021);
	ck_assert_int_eq(node.ports.at[1].pci.numa, NO_NUMA);
}

static const struct {
	const char *outer, *inner;
	enum distance distance;
} nested_switches[] = {
	{ "device=0xc010;subsystem_device=0xa096", "device=0xc010;subsystem_device=0xa096",
	  DISTANCE_SWITCH },
	{ "device=0xc030;subsystem_device=0x0072", "device=0xc030;subsystem_device=0x1003",
	  DISTANCE_SWITCH },
	{ "device=0xc030;subsystem_device=0x0072", "device=0xc030;subsystem_device=0x0072",
	  DISTANCE_SWITCHES },
	{ "device=0xc010;subsystem_device=0xa096", "device=0x8796;subsystem_device=0xa096",
	  DISTANCE_SWITCHES },
};

TEST_LOOP(the_two_levels_of_a_broadcom_switch_count_as_one, COUNT(nested_switches))
{
	static const char broadcom[] = "vendor=0x1000;subsystem_vendor=0x1000";
	static const char inner[] = SWITCH "0000:12:00.0/0000:13:00.0";

	tree_pci("0000:10:01.0/0000:11:00.0", fmt("%s;%s", broadcom, nested_switches[_i].outer));
	tree_pci(inner, fmt("%s;%s", broadcom, nested_switches[_i].inner));
	tree_pci(fmt("%s/0000:14:00.0/0000:15:00.0", inner), "vendor=0x10de;class=0x030200");
	add_card(SWITCH "0000:12:01.0/0000:16:00.0", "mlx5_core", "mlx5_0", "InfiniBand", ACTIVE);
	struct inventory node = probe();

	ck_assert_int_eq(pci_distance(&node.ports.at->pci, &node.gpus.at->pci),
			 nested_switches[_i].distance);
}

static enum distance distance_to(const char *bridges, const char *root, int numa)
{
	struct pci gpu = { "0000:13:00.0", text_split("root/up/down0", "/"), .root = "pci0" };
	struct pci port = { "0000:14:00.0", text_split(bridges, "/"), root, .numa = numa };

	ck_assert_int_eq(pci_distance(&gpu, &port), pci_distance(&port, &gpu));
	return pci_distance(&gpu, &port);
}

TEST(distance_grows_from_the_switch_to_the_other_socket)
{
	ck_assert_int_eq(distance_to("root/up/down1", "pci0", 0), DISTANCE_SWITCH);
	ck_assert_int_eq(distance_to("root/up/down1/up2/down2", "pci0", 0), DISTANCE_SWITCHES);
	ck_assert_int_eq(distance_to("root", "pci0", 0), DISTANCE_HOST_BRIDGE);
	ck_assert_int_eq(distance_to("root2", "pci0", 0), DISTANCE_HOST_BRIDGE);
	ck_assert_int_eq(distance_to("root2", "pci1", 0), DISTANCE_NUMA);
	ck_assert_int_eq(distance_to("root2", "pci1", 1), DISTANCE_BEYOND);
}

TEST(a_port_without_gids_still_names_its_interface_or_bond)
{
	const char *ib = add_card("0000:04:00.0", "mlx4_core", "mlx4_0", "InfiniBand", ACTIVE);
	const char *roce = add_card("0000:05:00.0", "ice", "irdma0", "Ethernet", "state=1: DOWN");

	add_port("mlx4_0", 2, "InfiniBand", ACTIVE);
	add_port("mlx4_0", 3, "InfiniBand", ACTIVE);
	tree_files(fmt("%s/net", ib), "ib0.8001/ifindex=9;ib0/ifindex=4;ib0.8002/ifindex=10;"
				      "ib1/ifindex=5;ib1/dev_port=1");
	tree_netdev(roce, "ens1", 0);
	tree_netdev(tree_pci("0000:06:00.0", "vendor=0x8086"), "ens2", 0);
	tree_netdev(NULL, "bond0", 0);
	tree_files("sys/class/net/bond0/bonding", "mode=802.3ad 4");
	tree_stack("bond0", "ens2");
	tree_stack("bond0", "ens1");
	tree_link("sys/class/net/ens1/master", "sys/class/net/bond0");
	struct inventory node = probe();
	struct strings seen = { 0 };

	EACH(port, node.ports)
		PUSH(seen, fmt("%s(%s)", port->interface, strings_join(port->members, " ")));
	ck_assert_str_eq(strings_join(seen, " "), "ib0() ib1() () bond0(ens1 ens2)");
}

TEST_LOOP(the_management_device_of_a_multi_plane_card_is_no_port, 2)
{
	const char *card = add_card("0000:04:00.0", "mlx5_core", "mlx5_0", "InfiniBand", ACTIVE);
	const char *name = _i ? "planes" : "smi0";

	add_device(card, name, "");
	add_port(name, 1, "InfiniBand", ACTIVE);
	if (_i)
		tree_files("sys/class/infiniband_verbs/uverbs0", "ibdev=mlx5_0");
	struct inventory node = probe();

	ck_assert_uint_eq(node.ports.n, 1);
	ck_assert_str_eq(node.ports.at->device, "mlx5_0");
}

TEST(slurms_name_for_the_node_comes_first)
{
	setenv("SLURMD_NODENAME", "gpu07.rack1", 1);
	ck_assert_str_eq(probe_node_name(), "gpu07.rack1");
	unsetenv("SLURMD_NODENAME");
	ck_assert_uint_eq(text_split(probe_node_name(), ".").n, 1);
}

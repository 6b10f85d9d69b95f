// SPDX-License-Identifier: GPL-2.0-or-later
/* The host checks: a healthy node, one fault, and what is said. */
#include <linux/pci_regs.h>
#include <sys/stat.h>

#include "tests/unit/tree.h"
#include "tools/check/host/checks.h"

#define DEVICES "sys/bus/pci/devices/"

struct node {
	struct inventory inventory;
	struct host_query facts;
	struct port *port;
	struct dcb *dcb;
};

static void set(const char *device, const char *files)
{
	tree_files(fmt(DEVICES "%s", device), files);
}

static void drop(const char *path)
{
	ck_assert_int_eq(rename(fmt("%s/%s", test_folder(), path),
				fmt("%s/%s", test_folder(), basename(path))),
			 0);
}

/* ACS is the second of the bridge's capabilities. */
static void set_acs(const char *bridge, uint8_t control, size_t readable)
{
	uint8_t config[4096] = { [0x100] = PCI_EXT_CAP_ID_ERR,
				 [0x103] = 0x20,
				 [0x200] = PCI_EXT_CAP_ID_ACS,
				 [0x204] = 0x1f,
				 [0x206] = control };
	FILE *file = fopen(test_file(fmt(DEVICES "%s/config", bridge), ""), "we");

	fwrite(config, 1, readable, file);
	fclose(file);
}

static void set_mode(mode_t mode)
{
	ck_assert_int_eq(chmod(test_file("dev/infiniband/uverbs0", ""), mode), 0);
}

static void make_tree(void)
{
	struct strings devices = text_split("root up down0 down1 nic gpu", " ");

	EACH(device, devices) {
		set(*device,
		    "current_link_width=16;max_link_width=16;current_link_speed=32.0 GT/s PCIe;"
		    "max_link_speed=32.0 GT/s PCIe;iommu_group/type=identity");
		set_acs(*device, 0, 4096);
	}
	tree_files("sys/module", "nvidia/refcnt=1;ib_uverbs/refcnt=1");
	test_file("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for");
}

/* One RoCE rail beside one NVIDIA GPU, with DSCP 26 on the lossless priority 3. */
static struct node *healthy(void)
{
	struct node *node = NEW(struct node);
	struct dcb dcb = { "ens1", TRUST_DSCP, true, 1 << 3, { [26] = 3, [48] = 6 } };
	struct port port = {
		.device = "mlx5_0",
		.number = 1,
		.pci = { "nic", text_split("root up down1", " ") },
		.driver = "mlx5_core",
		.firmware = "28.39.1002",
		.device_file = "/dev/infiniband/uverbs0",
		.link_layer = LINK_ROCE,
		.state = PORT_ACTIVE,
		.rate = 400,
		.mtu = 4096,
		.forced_class = NO_CLASS,
	};
	struct gpu gpu = { .pci = { "gpu", text_split("root up down0", " ") } };

	PUSH(port.gids, (struct gid){ .interface = "ens1" });
	node->inventory = (struct inventory){ .gpu_driver = "550.90.07",
					      .external_fabric = "",
					      .memlock = MEMLOCK_UNLIMITED };
	PUSH(node->inventory.ports, port);
	PUSH(node->inventory.gpus, gpu);
	node->facts = (struct host_query){
		.inventory = &node->inventory,
		.traffic_class = 106,
		.root = test_folder(),
		.system = { .release = "6.8.0", .machine = "x86_64" },
		.readings = NEW_N(struct link_reading, 2),
	};
	node->port = node->inventory.ports.at;
	PUSH(node->facts.ports, node->port);
	PUSH(node->facts.dcbs, dcb);
	node->dcb = node->facts.dcbs.at;
	make_tree();
	return node;
}

static struct findings judge(const struct node *node)
{
	struct findings checks = { 0 };

	host_judge_rails(&node->facts, &checks);
	host_judge_pcie(&node->facts, &checks);
	host_judge_software(&node->facts, &checks);
	return checks;
}

/* A line for each check that is not fine. Every warning and failure must have a remedy. */
static const char *said(const struct node *node)
{
	static const char *const words[] = { "ok", "note", "unknown", "warning", "failed" };
	struct findings checks = judge(node);
	struct strings lines = { 0 };

	EACH(check, checks) {
		ck_assert(check->severity < SEVERITY_WARNING || check->remedy);
		if (check->severity != SEVERITY_OK)
			PUSH(lines, fmt("%s %s: %s", finding_kinds[check->code].name,
					words[check->severity - SEVERITY_OK], check->fact));
	}
	return strings_join(lines, "\n");
}

static const char *comparable(const struct node *node, const char *name)
{
	struct findings checks = judge(node);

	EACH(check, checks)
		if (check->code == finding_by_name(name) && check->severity == SEVERITY_OK)
			return check->fact;
	return NULL;
}

TEST(a_healthy_node_passes_and_gives_its_versions)
{
	struct node *node = healthy();

	ck_assert_str_eq(said(node), "");
	ck_assert_pstr_eq(comparable(node, "rdma-driver"), "mlx5_core of Linux 6.8.0");
	ck_assert_pstr_eq(comparable(node, "firmware"), "28.39.1002");
	ck_assert_pstr_eq(comparable(node, "gpu-count"), "1");
	ck_assert_pstr_eq(comparable(node, "net-plugin"), "none");
}

TEST(what_cannot_be_read_is_unknown)
{
	struct node *node = healthy();
	struct strings names = text_split("dcb-trust pfc pcie-link gpu-pcie-link acs iommu "
					  "kernel-modules gpudirect firmware gpu-driver",
					  " ");

	*node->dcb = (struct dcb){ 0 };
	drop(DEVICES "up");
	set("gpu", "current_link_width=255");
	drop(DEVICES "gpu/iommu_group");
	drop("sys/module");
	node->port->firmware = "";
	node->inventory.gpu_driver = "";
	EACH(name, names)
		assert_contains(said(node), fmt("%s unknown", *name));
	ck_assert_uint_eq(text_split(said(node), "\n").n, names.n);
	ck_assert_pstr_eq(comparable(node, "firmware"), NULL);
}

TEST(low_memlock_matters_only_with_rdma)
{
	struct node *node = healthy();

	node->inventory.memlock = 256 << 20;
	assert_contains(said(node), "memlock warning");
	node->inventory.memlock = 64 << 10;
	assert_contains(said(node), "memlock failed: only 64 KiB");
	node->facts.ports.n = 0;
	ck_assert_str_eq(said(node), "");
}

TEST(a_rail_that_cannot_be_used_fails)
{
	struct node *node = healthy();

	node->port->gids.n = 0;
	assert_contains(said(node), "port-state failed: active, but without a GID");
	node->port->state = PORT_DOWN;
	node->port->access = ACCESS_DENIED;
	assert_contains(said(node), "port-state failed: down");
	assert_contains(said(node), "device-access failed: /dev/infiniband/uverbs0 does not open");
	node->port->access = ACCESS_HUNG;
	assert_contains(said(node), "port-state failed: the device gives no answer");
}

TEST(a_roce_rail_with_the_default_mtu_warns)
{
	struct node *node = healthy();

	node->port->mtu = 1024;
	assert_contains(said(node),
			"roce-mtu warning: its interface's MTU limits RDMA packets to 1024");
	node->port->link_layer = LINK_INFINIBAND;
	ck_assert_str_eq(said(node), "");
}

TEST_LOOP(what_a_job_could_cause_or_bring_along_fails_no_node, 3)
{
	static const enum port_access faults[] = { ACCESS_HUNG, ACCESS_DENIED, ACCESS_NO_PROVIDER };
	struct node *node = healthy();

	node->inventory.memlock = 64 << 10;
	set_mode(0666);
	node->port->access = faults[_i];
	ck_assert(findings_fatal(judge(node)));
	node->facts.for_all_jobs = true;
	ck_assert(!findings_fatal(judge(node)));
}

TEST(a_device_that_only_root_can_open_fails_the_node_though_root_asks)
{
	struct node *node = healthy();

	node->facts.for_all_jobs = true;
	set_mode(0660);
	ck_assert_str_eq(said(node), "");
	set_mode(0600);
	assert_contains(said(node),
			"device-access failed: /dev/infiniband/uverbs0 opens only for root");
}

TEST(a_rail_slower_than_the_others_warns)
{
	struct node *node = healthy();
	struct port slow = *node->port;

	slow.rate = 200;
	PUSH(node->facts.ports, &slow);
	PUSH(node->facts.dcbs, *node->dcb);
	ck_assert_str_eq(said(node), "port-state warning: active at 200 Gb/s, beside rails of 400");
}

TEST(a_forced_class_is_the_one_whose_priority_is_judged)
{
	struct node *node = healthy();

	node->port->forced_class = 104;
	ck_assert_str_eq(said(node), "");
	node->port->forced_class = 192;
	assert_contains(said(node), "class-override warning: sysfs forces class 192");
	assert_contains(said(node), "pfc warning: DSCP 48 travels on priority 6");
}

TEST(a_card_that_trusts_pcp_misses_the_lossless_priority)
{
	struct node *node = healthy();

	node->dcb->trust = TRUST_PCP;
	assert_contains(said(node), "dcb-trust warning");
	assert_contains(said(node), "pfc warning: DSCP 26 travels on priority 0");
	node->facts.service_level = 3;
	ck_assert_ptr_null(strstr(said(node), "pfc"));
}

TEST(a_class_that_is_not_lossless_is_told_which_ones_are)
{
	struct node *node = healthy();
	struct findings checks = { 0 };

	node->facts.traffic_class = NO_CLASS;
	host_judge_rails(&node->facts, &checks);
	assert_contains(LAST(checks)->remedy, "lossless priority: 26");
}

TEST(a_lossy_fabric_is_fine_until_a_class_is_chosen)
{
	struct node *node = healthy();

	node->dcb->pfc = 0;
	assert_contains(said(node), "pfc warning: PFC is off");
	node->facts.traffic_class = NO_CLASS;
	ck_assert_str_eq(said(node), "");
}

TEST(infiniband_has_no_priorities_to_check)
{
	struct node *node = healthy();

	node->port->link_layer = LINK_INFINIBAND;
	*node->dcb = (struct dcb){ 0 };
	ck_assert_str_eq(said(node), "");
}

TEST(a_degraded_link_is_found_above_the_card_too)
{
	struct node *node = healthy();

	set("down1", "current_link_width=1");
	ck_assert_str_eq(said(node), "");
	set("up", "current_link_speed=8.0 GT/s PCIe");
	ck_assert_str_eq(said(node), "pcie-link warning: bridge up runs at 8 GT/s instead of 32");
}

TEST(an_older_slot_warns_only_if_it_limits_the_port)
{
	struct node *node = healthy();

	set("down1", "max_link_speed=16.0 GT/s PCIe");
	set("nic", "current_link_speed=16.0 GT/s PCIe");
	assert_contains(said(node), "x16 at 16 GT/s carries 252 of the port's 400 Gb/s");
	node->port->rate = 200;
	ck_assert_str_eq(said(node), "");
}

TEST(an_idle_gpu_is_judged_by_its_width_alone)
{
	struct node *node = healthy();

	set("gpu", "current_link_speed=2.5 GT/s PCIe");
	ck_assert_str_eq(said(node), "");
	set("gpu", "current_link_width=8");
	ck_assert_str_eq(said(node), "gpu-pcie-link warning: its link runs at x8 instead of x16");
}

TEST(acs_matters_on_the_switch_and_not_on_the_root_port)
{
	struct node *node = healthy();

	set_acs("root", PCI_ACS_RR, 4096);
	ck_assert_str_eq(said(node), "");
	set_acs("down0", PCI_ACS_SV | PCI_ACS_RR | PCI_ACS_CR, 4096);
	assert_contains(said(node), "acs warning: on at bridge down0,");
	set_acs("down0", 0, 64);
	assert_contains(said(node), "acs unknown");
}

TEST(a_translating_iommu_warns_on_x86)
{
	struct node *node = healthy();

	set("nic", "iommu_group/type=DMA");
	assert_contains(said(node), "iommu warning");
	node->facts.system = (struct utsname){ .release = "6.8.0", .machine = "aarch64" };
	ck_assert_str_eq(said(node), "");
}

TEST(gpudirect_needs_peermem_or_the_open_driver_on_a_recent_kernel)
{
	struct node *node = healthy();

	node->facts.system = (struct utsname){ .release = "5.4.0-150-generic" };
	assert_contains(said(node), "gpudirect unknown");
	test_file("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module");
	assert_contains(said(node), "gpudirect warning");
	test_file("sys/module/nvidia_peermem/refcnt", "1");
	assert_contains(said(node), "gpudirect warning: peermem is loaded, but NCCL before 2.23");
	test_file("sys/kernel/mm/memory_peers/nv_mem/version", "1");
	ck_assert_str_eq(said(node), "");
}

TEST(an_amd_node_is_asked_for_amds_software)
{
	struct node *node = healthy();

	node->inventory.gpus.at[0].vendor = GPU_AMD;
	assert_contains(said(node), "kernel-modules failed: there are GPUs, but amdgpu");
	test_file("sys/module/amdgpu/refcnt", "1");
	test_file("sys/kernel/mm/memory_peers/amdkfd/version", "1");
	test_file("opt/rocm/.info/version", "6.3.1\n");
	ck_assert_str_eq(said(node), "");
	ck_assert_pstr_eq(comparable(node, "rocm"), "6.3.1");
}

TEST(a_card_without_its_rdma_module_is_noticed)
{
	struct node *node = healthy();

	node->inventory.ports.n = 0;
	node->facts.ports.n = 0;
	tree_files("sys/bus/pci/drivers/mlx5_core", "bind=");
	ck_assert_str_eq(said(node), "");
	tree_files("sys/bus/pci/drivers/mlx5_core", "0000:04:00.0=");
	assert_contains(said(node), "kernel-modules warning: mlx5_ib is not loaded");
}

TEST(reading_a_real_node_calls_no_made_up_card_healthy)
{
	struct node *node = healthy();
	struct host_query query = { .inventory = &node->inventory, .traffic_class = 104 };
	int unknown = 0;

	node->port->gids.at[0].interface = "made-up0";
	PUSH(query.ports, node->port);
	struct findings checks = host_check_all(&query);
	EACH(check, checks)
		unknown += strings_have(check->devices, "mlx5_0:1") &&
			   check->severity == SEVERITY_UNKNOWN;
	ck_assert_int_eq(unknown, 3); /* dcb-trust, pfc and pcie-link */
}

TEST(a_virtual_function_has_its_cards_link)
{
	struct node *node = healthy();

	node->port->pci.address = "vf";
	set("vf", "current_link_width=0;current_link_speed=Unknown;iommu_group/type=identity");
	tree_link(DEVICES "vf/physfn", DEVICES "nic");
	ck_assert_pstr_eq(comparable(node, "pcie-link"), "x16 at 32 GT/s");
	set("nic", "current_link_speed=2.5 GT/s PCIe");
	ck_assert_str_eq(said(node), "pcie-link warning: its link runs at 2.5 GT/s instead of 32");
	set("nic", "current_link_width=8");
	ck_assert_str_eq(said(node), "pcie-link warning: its link runs at x8 instead of x16");
}

TEST(the_iommu_is_off_only_where_a_group_would_show)
{
	struct node *node = healthy();

	node->facts.ports.n = 0;
	drop(DEVICES "gpu/iommu_group");
	assert_contains(said(node), "iommu unknown");
	tree_files("sys/kernel/iommu_groups/7", "type=DMA-FQ");
	ck_assert_pstr_eq(comparable(node, "iommu"), "off");
	tree_link(DEVICES "gpu/iommu_group", "sys/kernel/iommu_groups/7");
	assert_contains(said(node), "iommu warning: it translates");
	tree_files("sys/kernel/iommu_groups/7", "type=identity");
	ck_assert_pstr_eq(comparable(node, "iommu"), "passthrough");
}

TEST(drivers_and_plugins_are_found)
{
	struct node *node = healthy();

	test_file("sys/module/mlx5_core/version", "24.10");
	test_file("lib/librccl-anp.so", "");
	node->facts.library_path = fmt("%s/lib", test_folder());
	ck_assert_pstr_eq(comparable(node, "rdma-driver"), "mlx5_core 24.10");
	assert_contains(comparable(node, "net-plugin"), "librccl-anp.so");
	ck_assert_pstr_eq(comparable(node, "gpudirect"), "through DMA-BUF");
}

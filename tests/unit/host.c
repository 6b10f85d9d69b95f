// SPDX-License-Identifier: GPL-2.0-or-later
/* The judging half of the host checks: a healthy node, one fault, and what is said. */
#include "tests/unit/test.h"
#include "tools/check/host/rules.h"

struct node {
	struct inventory inventory;
	struct host_facts facts;
	struct port *port;
	struct host_rail *rail;
	struct host_gpu *gpu;
};

static struct pcie_path path_to(const struct pci *pci)
{
	struct pcie_path path = { .iommu = IOMMU_PASSTHROUGH };

	for (size_t i = 0; i <= pci->bridges.n; i++)
		PUSH(path.hops,
		     (struct pcie_hop){ i < pci->bridges.n ? pci->bridges.at[i] : pci->address, 16,
					16, 32, 32, ACS_DIRECT });
	return path;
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
	node->facts = (struct host_facts){
		.inventory = &node->inventory,
		.traffic_class = 106,
		.software = { .kernel = "6.8.0",
			      .x86 = true,
			      .modules = text_split("nvidia ib_uverbs", " "),
			      .rdma_drivers = text_split("mlx5_core of Linux 6.8.0", ","),
			      .nvidia_module = NVIDIA_OPEN,
			      .rocm = "" },
	};
	node->port = node->inventory.ports.at;
	PUSH(node->facts.rails,
	     (struct host_rail){ node->port, "mlx5_0:1", path_to(&port.pci), dcb, .file_mode = 0 });
	PUSH(node->facts.gpus, (struct host_gpu){ node->inventory.gpus.at, path_to(&gpu.pci) });
	node->rail = node->facts.rails.at;
	node->gpu = node->facts.gpus.at;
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

	node->rail->dcb = (struct dcb){ 0 };
	node->rail->pcie.hops.at[1] = (struct pcie_hop){ .address = "up" };
	LAST(node->gpu->pcie.hops)->width = 0;
	node->gpu->pcie.iommu = IOMMU_UNKNOWN;
	node->facts.software.modules.n = 0;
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
	node->facts.rails.n = 0;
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
	node->rail->file_mode = 0666;
	node->port->access = faults[_i];
	ck_assert(findings_fatal(judge(node)));
	node->facts.for_all_jobs = true;
	ck_assert(!findings_fatal(judge(node)));
}

TEST(a_device_that_only_root_can_open_fails_the_node_though_root_asks)
{
	struct node *node = healthy();

	node->facts.for_all_jobs = true;
	node->rail->file_mode = 0660;
	ck_assert_str_eq(said(node), "");
	node->rail->file_mode = 0600;
	assert_contains(said(node),
			"device-access failed: /dev/infiniband/uverbs0 opens only for root");
}

TEST(a_rail_slower_than_the_others_warns)
{
	struct node *node = healthy();
	struct host_rail second = *node->rail;
	struct port slow = *node->port;

	slow.rate = 200;
	second.port = &slow;
	PUSH(node->facts.rails, second);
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

	node->rail->dcb.trust = TRUST_PCP;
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

	node->rail->dcb.pfc = 0;
	assert_contains(said(node), "pfc warning: PFC is off");
	node->facts.traffic_class = NO_CLASS;
	ck_assert_str_eq(said(node), "");
}

TEST(infiniband_has_no_priorities_to_check)
{
	struct node *node = healthy();

	node->port->link_layer = LINK_INFINIBAND;
	node->rail->dcb = (struct dcb){ 0 };
	ck_assert_str_eq(said(node), "");
}

TEST(a_degraded_link_is_found_above_the_card_too)
{
	struct node *node = healthy();

	node->rail->pcie.hops.at[2].width = 1;
	ck_assert_str_eq(said(node), "");
	node->rail->pcie.hops.at[1].speed = 8;
	ck_assert_str_eq(said(node), "pcie-link warning: bridge up runs at 8 GT/s instead of 32");
}

TEST(an_older_slot_warns_only_if_it_limits_the_port)
{
	struct node *node = healthy();

	node->rail->pcie.hops.at[2].most_speed = 16;
	node->rail->pcie.hops.at[3].speed = 16;
	assert_contains(said(node), "x16 at 16 GT/s carries 252 of the port's 400 Gb/s");
	node->port->rate = 200;
	ck_assert_str_eq(said(node), "");
}

TEST(an_idle_gpu_is_judged_by_its_width_alone)
{
	struct node *node = healthy();

	LAST(node->gpu->pcie.hops)->speed = 2.5;
	ck_assert_str_eq(said(node), "");
	LAST(node->gpu->pcie.hops)->width = 8;
	ck_assert_str_eq(said(node), "gpu-pcie-link warning: its link runs at x8 instead of x16");
}

TEST(acs_matters_on_the_switch_and_not_on_the_root_port)
{
	struct node *node = healthy();

	node->gpu->pcie.hops.at[0].acs = ACS_REDIRECTS;
	ck_assert_str_eq(said(node), "");
	node->gpu->pcie.hops.at[2].acs = ACS_REDIRECTS;
	assert_contains(said(node), "acs warning: on at bridge down0,");
}

TEST(a_translating_iommu_warns_on_x86)
{
	struct node *node = healthy();

	node->rail->pcie.iommu = IOMMU_TRANSLATES;
	assert_contains(said(node), "iommu warning");
	node->facts.software.x86 = false;
	ck_assert_str_eq(said(node), "");
}

TEST(gpudirect_needs_peermem_or_the_open_driver_on_a_recent_kernel)
{
	struct node *node = healthy();

	node->facts.software.kernel = "5.4.0-150-generic";
	assert_contains(said(node), "gpudirect unknown");
	node->facts.software.nvidia_module = NVIDIA_PROPRIETARY;
	assert_contains(said(node), "gpudirect warning");
	PUSH(node->facts.software.modules, "nvidia_peermem");
	assert_contains(said(node), "gpudirect warning: peermem is loaded, but NCCL before 2.23");
	PUSH(node->facts.software.memory_peers, "nv_mem");
	ck_assert_str_eq(said(node), "");
}

TEST(an_amd_node_is_asked_for_amds_software)
{
	struct node *node = healthy();

	node->inventory.gpus.at[0].vendor = GPU_AMD;
	assert_contains(said(node), "kernel-modules failed: there are GPUs, but amdgpu");
	PUSH(node->facts.software.modules, "amdgpu");
	PUSH(node->facts.software.memory_peers, "amdkfd");
	node->facts.software.rocm = "6.3.1";
	ck_assert_str_eq(said(node), "");
	ck_assert_pstr_eq(comparable(node, "rocm"), "6.3.1");
}

TEST(a_card_without_its_rdma_module_is_noticed)
{
	struct node *node = healthy();

	node->inventory.ports.n = 0;
	node->facts.rails.n = 0;
	PUSH(node->facts.software.bound_drivers, "mlx5_core");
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

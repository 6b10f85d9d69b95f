// SPDX-License-Identifier: GPL-2.0-or-later
/* The reading half of the host checks. */
#include <linux/dcbnl.h>
#include <linux/pci_regs.h>
#include <string.h>

#include "probe/dcb.h"
#include "probe/library.h"
#include "probe/netlink.h"
#include "tests/unit/tree.h"
#include "tools/check/host/rules.h"

/* An answer as the kernel's dcbnl_ieee_fill() lays it out, with PFC on priority 3. */
static struct dcb decode(const char *driver, struct dcb_app app)
{
	struct dcbmsg header = { .cmd = DCB_CMD_IEEE_GET };
	struct nl_msg *answer = netlink_question(RTM_GETDCB, 0, &header, sizeof(header));
	struct ieee_pfc pfc = { .pfc_en = 1 << 3 };

	nla_put_string(answer, DCB_ATTR_IFNAME, "ens1");
	struct nlattr *ieee = nla_nest_start(answer, DCB_ATTR_IEEE);
	nla_put(answer, DCB_ATTR_IEEE_PFC, sizeof(pfc), &pfc);
	struct nlattr *table = nla_nest_start(answer, DCB_ATTR_IEEE_APP_TABLE);
	nla_put(answer, DCB_ATTR_IEEE_APP, sizeof(app), &app);
	nla_nest_end(answer, table);
	nla_nest_end(answer, ieee);

	struct dcb dcb = dcb_decode(nlmsg_hdr(answer), driver);
	nlmsg_free(answer);
	return dcb;
}

TEST(only_mlx5_is_known_to_map_the_dscps_that_its_table_lacks)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DSCP, 5, 26 };
	struct dcb mlx5 = decode("mlx5_core", app);
	struct dcb bnxt = decode("bnxt_en", app);

	ck_assert(mlx5.pfc_known && mlx5.pfc == 8);
	ck_assert_int_eq(dcb_priority(&mlx5, 26), 5);
	ck_assert_int_eq(dcb_priority(&mlx5, 48), 6);
	ck_assert_int_eq(dcb_priority(&bnxt, 26), 5);
	ck_assert_int_eq(dcb_priority(&bnxt, 48), NO_PRIORITY);
}

TEST(a_table_without_dscp_means_pcp_on_mlx5_and_nothing_elsewhere)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DGRAM, 3, 26 };
	struct dcb mlx5 = decode("mlx5_core", app);

	ck_assert_int_eq(mlx5.trust, TRUST_PCP);
	ck_assert_int_eq(dcb_priority(&mlx5, 26), NO_PRIORITY);
	ck_assert_int_eq(decode("ionic", app).trust, TRUST_UNKNOWN);
}

static const struct {
	size_t readable;
	uint8_t control;
	enum acs acs;
} configs[] = {
	{ 4096, PCI_ACS_SV | PCI_ACS_RR | PCI_ACS_CR, ACS_REDIRECTS },
	{ 4096, 0, ACS_DIRECT },
	{ 64, 0, ACS_UNKNOWN },
};

TEST_LOOP(acs_is_found_among_a_bridges_capabilities, COUNT(configs))
{
	uint8_t config[4096] = { [0x100] = PCI_EXT_CAP_ID_ERR,
				 [0x103] = 0x20,
				 [0x200] = PCI_EXT_CAP_ID_ACS,
				 [0x204] = 0x1f,
				 [0x206] = configs[_i].control };
	struct pci pci = { "0000:11:00.0", .bridges = text_split("0000:10:01.0", "/") };
	FILE *file = fopen(test_file("sys/bus/pci/devices/0000:10:01.0/config", ""), "we");

	fwrite(config, 1, configs[_i].readable, file);
	fclose(file);
	ck_assert_int_eq(pcie_read(test_folder(), &pci).hops.at[0].acs, configs[_i].acs);
}

TEST(a_virtual_function_has_its_cards_link)
{
	const char *card = tree_pci("0000:04:00.0", "current_link_width=8;max_link_width=16;"
						    "current_link_speed=2.5 GT/s PCIe;"
						    "max_link_speed=32.0 GT/s PCIe");
	const char *function =
		tree_pci("0000:04:00.2", "current_link_width=0;current_link_speed=Unknown");

	tree_link(fmt("%s/physfn", function), card);
	struct pcie_hop hop =
		pcie_read(test_folder(), &(struct pci){ .address = "0000:04:00.2" }).hops.at[0];
	ck_assert(hop.width == 8 && hop.most_width == 16);
	ck_assert(hop.speed == 2.5 && hop.most_speed == 32);
}

TEST(the_iommu_is_off_only_where_a_group_would_show)
{
	struct pci pci = { .address = "0000:04:00.0" };
	const char *card = tree_pci(pci.address, "vendor=0x15b3");

	ck_assert_int_eq(pcie_read(test_folder(), &pci).iommu, IOMMU_UNKNOWN);
	tree_files("sys/kernel/iommu_groups/7", "type=DMA-FQ");
	ck_assert_int_eq(pcie_read(test_folder(), &pci).iommu, IOMMU_OFF);
	tree_link(fmt("%s/iommu_group", card), "sys/kernel/iommu_groups/7");
	ck_assert_int_eq(pcie_read(test_folder(), &pci).iommu, IOMMU_TRANSLATES);
	tree_files("sys/kernel/iommu_groups/7", "type=identity");
	ck_assert_int_eq(pcie_read(test_folder(), &pci).iommu, IOMMU_PASSTHROUGH);
}

TEST(drivers_and_plugins_are_found)
{
	struct inventory node = { 0 };

	PUSH(node.ports, (struct port){ .driver = "mlx5_core" });
	tree_files("sys", "module/mlx5_core/version=24.10;kernel/mm/memory_peers/nv_mem/version=1;"
			  "bus/pci/drivers/mlx5_core/0000:04:00.0=;bus/pci/drivers/ice/bind=");
	test_file("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for");
	test_file("opt/rocm/.info/version", "6.3.1-48\n");
	test_file("lib/librccl-anp.so", "");
	struct software found = software_read(test_folder(), &node, fmt("%s/lib", test_folder()));

	ck_assert_str_eq(strings_join(found.rdma_drivers, ","), "mlx5_core 24.10");
	ck_assert_str_eq(strings_join(found.bound_drivers, ","), "mlx5_core");
	ck_assert_str_eq(strings_join(found.memory_peers, ","), "nv_mem");
	ck_assert(strings_have(found.net_plugins, "librccl-anp.so"));
	ck_assert_int_eq(found.nvidia_module, NVIDIA_OPEN);
	ck_assert_str_eq(found.rocm, "6.3.1-48");
}

TEST(folders_are_sorted_as_people_count_and_files_are_left_out)
{
	tree_files("opt", "rocm-6.10/lib/a=;rocm-6.9/lib/a=;rocm-7/lib=");
	struct strings found = probe_folders(fmt("%s/opt/rocm-*/lib", test_folder()));

	ck_assert_uint_eq(found.n, 2);
	assert_contains(found.at[0], "rocm-6.9/lib");
	ck_assert_uint_eq(probe_folders(fmt("%s/none*", test_folder())).n, 0);
}

TEST(a_library_is_found_where_the_loader_would_find_it)
{
	const char *path =
		fmt("%s/none:%s/foreign:%s/own", test_folder(), test_folder(), test_folder());
	const char *own = test_file("own/libjansson.so.4", "");

	test_file("foreign/libjansson.so.4", fmt("\177ELF%64s", ""));
	ck_assert_pstr_eq(probe_library("libjansson.so.4", path), own);
	ck_assert_pstr_eq(probe_library(own, NULL), own);
	assert_contains(probe_library("libc.so.6", path), "/libc.so.6");
	assert_contains(library_in_cache("/etc/ld.so.cache", "libc.so.6"), "/libc.so.6");
	ck_assert_ptr_null(probe_library("libnccl-net-none.so", path));
}

TEST(a_damaged_cache_finds_nothing)
{
	const char *cache = test_file("cache", fmt("glibc-ld.so.cache1.1%100s", ""));

	ck_assert_ptr_null(library_in_cache(cache, "libc.so.6"));
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "tests/unit/cluster.h"

/* On n1, with only these variables: "A=1;B=2". */
static struct nccl_usage usage_with(const char *assignments)
{
	struct strings lines = text_split(assignments, ";");
	struct settings claims = { 0 };

	EACH(line, lines)
		PUSH(claims,
		     (struct setting){ text_slice(*line, strcspn(*line, "=")),
				       strchr(*line, '=') + 1, "", LAYER_USER_ENVIRONMENT, false });
	return nccl_usage(&N(1)->inventory,
			  variables_settle(claims, (struct strings){ 0 }, (struct facts){ 0 }));
}

static const struct {
	const char *variables;
	const char *adapter;
	const char *transport;
} transports[] = {
	{ "", "", "rdma" },
	{ "NCCL_NET=UCX", "", "rdma" },
	{ "NCCL_NET=gIB", "", "rdma" },
	{ "NCCL_NET=RCCL-ANP", "", "rdma" },
	{ "NCCL_NET=IBext_v8;NCCL_IB_DISABLE=1", "", "rdma" },
	{ "NCCL_NET=socket", "", "tcp" },
	{ "NCCL_IB_DISABLE=1", "", "tcp" },
	{ "NCCL_IB_HCA=absent", "", "tcp" },
	{ "NCCL_NET=AWS Libfabric", "", "external" },
	{ "NCCL_NET=OFI", "", "external" },
	{ "NCCL_NET=GPUDirectTCPX_v7", "", "external" },
	{ "", "efa", "external" },
	{ "NCCL_IB_DISABLE=1", "slingshot", "external" },
	{ "NCCL_NET=IB", "slingshot", "rdma" },
	{ "NCCL_NET_PLUGIN=none;NCCL_IB_DISABLE=1", "efa", "tcp" },
};

TEST_LOOP(the_transport_follows_from_the_net_and_the_hardware, COUNT(transports))
{
	ib_nodes(1);
	N(1)->inventory.external_fabric = transports[_i].adapter;

	struct nccl_usage usage = usage_with(transports[_i].variables);
	ck_assert_str_eq(transport_name(usage.transport), transports[_i].transport);
	ck_assert_uint_eq(usage.ports.n, usage.transport == TRANSPORT_RDMA ? 8 : 0);
}

TEST(a_listed_port_that_is_down_is_skipped)
{
	ib_nodes(1);
	take_down(N(1), "mlx5_2");

	struct nccl_usage usage =
		usage_with("NCCL_IB_HCA==mlx5_1,mlx5_2;NCCL_IB_TC=106;NCCL_IB_SL=3");
	ck_assert(usage.ports.n == 1 && usage.skipped.n == 1);
	ck_assert_str_eq(usage.ports.at[0].port->device, "mlx5_1");
	ck_assert_str_eq(usage.skipped.at[0]->device, "mlx5_2");
	ck_assert(usage.traffic_class == 106 && usage.service_level == 3);
}

TEST(a_key_by_value_outranks_an_index)
{
	ib_nodes(1);

	struct port *port = port_named(N(1), "mlx5_0");
	port->pkeys.n = 0;
	PUSH(port->pkeys, 0x7fff);
	PUSH(port->pkeys, 0x8012);
	ck_assert_int_eq(usage_with("").ports.at[0].pkey_index, 0);
	ck_assert_int_eq(usage_with("NCCL_IB_PKEY=3").ports.at[0].pkey_index, 3);

	struct nccl_usage usage = usage_with("NCCL_IB_PKEY=3;NCCL_IB_PKEY_VALUE=0x12");
	ck_assert(usage.ports.at[0].pkey_index == 1 && usage.ports.at[1].pkey_index == -1);
}

TEST(the_bootstrap_follows_the_comm_id_and_then_the_list)
{
	plain_nodes(1);
	add_link(N(1), "ib0", 100, "10.9.0.1/16");
	ck_assert_str_eq(usage_with("").bootstrap.interface->name, "ib0");
	ck_assert_str_eq(usage_with("NCCL_SOCKET_IFNAME=eth").bootstrap.interface->name, "eth0");
	ck_assert_uint_eq(usage_with("NCCL_SOCKET_IFNAME=^lo").interfaces.n, 2);
	ck_assert_str_eq(usage_with("NCCL_SOCKET_IFNAME=ib0;NCCL_COMM_ID=10.0.3.4:99")
				 .bootstrap.interface->name,
			 "eth0");
	ck_assert_ptr_null(usage_with("NCCL_COMM_ID=[fd00::1]:99").bootstrap.interface);
}

TEST(an_interface_with_ipv4_comes_before_an_earlier_one_without)
{
	plain_nodes(1);
	add_link(N(1), "ib0", 100, "fe80::1/64");
	add_link(N(1), "ib1", 100, "fd00::1/64 10.9.0.1/16");

	struct nccl_usage usage = usage_with("");
	ck_assert_uint_eq(usage.interfaces.n, 2);
	ck_assert_str_eq(address_host(*usage.bootstrap.address), "10.9.0.1");
	ck_assert_str_eq(usage_with("NCCL_SOCKET_FAMILY=AF_INET6").bootstrap.interface->name,
			 "ib0");
}

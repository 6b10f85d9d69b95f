// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preloaded into every process of the cluster. It stands in for the kernel's side of uverbs, so
 * that the real libibverbs and its providers can open and query the devices of a made-up sysfs
 * tree. The data path is in fake_wire.c.
 */
#include <endian.h>
#include <errno.h>
#include <linux/netlink.h>
#include <rdma/bnxt_re-abi.h>
#include <rdma/efa-abi.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "facts.h"

#define FIRMWARE_TIMEOUT_SECONDS 60
#define MTU_4096 5

static struct ib_uverbs_attr *attribute(struct ib_uverbs_ioctl_hdr *call, int id)
{
	for (int i = 0; i < call->num_attrs; i++)
		if (call->attrs[i].attr_id == id)
			return &call->attrs[i];
	return NULL;
}

/* Such an attribute holds its number in place of a pointer. */
static uint64_t number_in(struct ib_uverbs_ioctl_hdr *call, int id)
{
	const struct ib_uverbs_attr *attr = attribute(call, id);

	return attr ? attr->data : 0;
}

static void answer(struct ib_uverbs_ioctl_hdr *call, int id, const void *value, size_t size)
{
	struct ib_uverbs_attr *attr = attribute(call, id);
	if (!attr)
		return;

	void *to = (void *)(uintptr_t)attr->data; // NOLINT(performance-no-int-to-ptr): the ABI
	memset(to, 0, attr->len);
	memcpy(to, value, size < attr->len ? size : attr->len);
	attr->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
}

/* The least that each provider needs to hear from its driver. */
static void answer_provider(const struct port_facts *device, struct ib_uverbs_ioctl_hdr *call)
{
	struct bnxt_re_uctx_resp bnxt = { .pg_size = getpagesize() };
	struct efa_ibv_alloc_ucontext_resp efa = {
		.cmds_supp_udata_mask =
			EFA_USER_CMDS_SUPP_UDATA_QUERY_DEVICE | EFA_USER_CMDS_SUPP_UDATA_CREATE_AH,
	};
	struct mlx5_ib_alloc_ucontext_resp mlx5 = {
		.qp_tab_size = 1 << 17,
		.bf_reg_size = 512,
		.cache_line_size = 64,
		.num_ports = device->port_count,
		.cqe_version = 1,
		.log_uar_size = 12,
		.num_uars_per_page = 1,
		.response_length = sizeof(mlx5),
	};

	if (call->driver_id == RDMA_DRIVER_BNXT_RE)
		answer(call, UVERBS_ATTR_UHW_OUT, &bnxt, sizeof(bnxt));
	else if (call->driver_id == RDMA_DRIVER_EFA)
		answer(call, UVERBS_ATTR_UHW_OUT, &efa, sizeof(efa));
	else
		answer(call, UVERBS_ATTR_UHW_OUT, &mlx5, sizeof(mlx5));
}

static int get_context(const struct port_facts *device, struct ib_uverbs_ioctl_hdr *call)
{
	uint32_t vectors = 1;
	uint64_t core_support = 0;

	if (device->hung)
		sleep(FIRMWARE_TIMEOUT_SECONDS);
	answer(call, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, &vectors, sizeof(vectors));
	answer(call, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, &core_support, sizeof(core_support));
	answer_provider(device, call);
	return 0;
}

static int query_port(const struct port_facts *device, struct ib_uverbs_ioctl_hdr *call)
{
	const struct port_facts *port = port_facts(
		device->uverbs, (int64_t)number_in(call, UVERBS_ATTR_QUERY_PORT_PORT_NUM));

	if (!port)
		return EINVAL;

	struct ib_uverbs_query_port_resp_ex response = { 0 };
	response.legacy_resp = (struct ib_uverbs_query_port_resp){
		.state = port->state,
		.phys_state = port->physical_state,
		.link_layer = port->link_layer,
		.lid = port->lid,
		.sm_lid = port->lid != 0,
		.active_speed = port->speed,
		.active_width = port->width,
		.max_mtu = MTU_4096,
		.active_mtu = port->mtu,
		.gid_tbl_len = port->gid_table_length,
		.pkey_tbl_len = port->pkey_table_length,
	};
	answer(call, UVERBS_ATTR_QUERY_PORT_RESP, &response, sizeof(response));
	return 0;
}

static int query_gid(const struct port_facts *device, struct ib_uverbs_ioctl_hdr *call)
{
	const struct port_facts *port = port_facts(
		device->uverbs, (int64_t)number_in(call, UVERBS_ATTR_QUERY_GID_ENTRY_PORT));
	uint64_t index = number_in(call, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX);

	if (!port || index >= (uint64_t)port->gid_table_length)
		return EINVAL;

	const struct ib_uverbs_gid_entry *entry = gid_at(port, index);
	if (!entry)
		return ENODATA;
	answer(call, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, entry, sizeof(*entry));
	return 0;
}

/* As the kernel does, it gives the used entries of all ports, or fails if they do not fit. */
static int query_gid_table(const struct port_facts *device, struct ib_uverbs_ioctl_hdr *call)
{
	const struct ib_uverbs_attr *room =
		attribute(call, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES);
	struct ib_uverbs_gid_entry entries[device->port_count * MOST_USED_GIDS];
	uint64_t count = 0;

	for (int number = 1; number <= device->port_count; number++) {
		const struct port_facts *port = port_facts(device->uverbs, number);

		for (int i = 0; i < port->used_gids; i++)
			entries[count++] = port->gids[i];
	}
	if (!room || count * sizeof(*entries) > room->len)
		return EINVAL;
	answer(call, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, entries, count * sizeof(*entries));
	answer(call, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, &count, sizeof(count));
	return 0;
}

static int query_device(const struct port_facts *device, struct ib_uverbs_ioctl_hdr *call)
{
	const struct ib_uverbs_attr *command = attribute(call, UVERBS_ATTR_WRITE_CMD);

	if (!command)
		return ENOSPC; /* how libibverbs learns that this kernel speaks ioctl */
	if ((command->data & IB_USER_VERBS_CMD_COMMAND_MASK) != IB_USER_VERBS_CMD_QUERY_DEVICE)
		return EOPNOTSUPP;

	struct ib_uverbs_ex_query_device_resp response = { .response_length = sizeof(response) };
	response.base = (struct ib_uverbs_query_device_resp){
		.node_guid = htobe64(device->guid),
		.sys_image_guid = htobe64(device->guid),
		.vendor_id = device->vendor,
		.vendor_part_id = device->part,
		.fw_ver = device->firmware,
		.phys_port_cnt = device->port_count,
		.max_qp = 1 << 17,
	};
	answer(call, UVERBS_ATTR_CORE_OUT, &response, sizeof(response));
	answer(call, UVERBS_ATTR_UHW_OUT, &response, 0);
	return 0;
}

/* Returns an errno. */
static int serve(const struct port_facts *device, struct ib_uverbs_ioctl_hdr *call)
{
	if (call->object_id == UVERBS_OBJECT_ASYNC_EVENT) {
		call->attrs[0].data = eventfd(0, EFD_CLOEXEC);
		return 0;
	}
	if (call->object_id != UVERBS_OBJECT_DEVICE)
		return EPROTONOSUPPORT;
	switch (call->method_id) {
	case UVERBS_METHOD_GET_CONTEXT:
		return get_context(device, call);
	case UVERBS_METHOD_QUERY_PORT:
		return query_port(device, call);
	case UVERBS_METHOD_QUERY_GID_ENTRY:
		return query_gid(device, call);
	case UVERBS_METHOD_QUERY_GID_TABLE:
		return query_gid_table(device, call);
	case UVERBS_METHOD_INVOKE_WRITE:
		return query_device(device, call);
	default:
		return EPROTONOSUPPORT;
	}
}

/* This takes one system call, as the real ioctl does. */
static const struct port_facts *device_behind(int fd)
{
	const struct node_facts *node = node_facts();
	struct stat file;

	if (fstat(fd, &file) < 0 || !S_ISCHR(file.st_mode))
		return NULL;
	for (int i = 0; i < node->port_count; i++)
		if ((ino_t)node->ports[i].inode == file.st_ino)
			return port_facts(node->ports[i].uverbs, 1);
	return NULL;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);
	if (request != RDMA_VERBS_IOCTL)
		return (int)syscall(SYS_ioctl, fd, request, argument);

	const struct port_facts *device = device_behind(fd);
	errno = device ? serve(device, argument) : ENOTTY;
	return errno ? -1 : 0;
}

/* Without RDMA netlink, libibverbs lists the devices from sysfs. */
int socket(int domain, int type, int protocol)
{
	if (domain == AF_NETLINK && protocol == NETLINK_RDMA) {
		errno = EPROTONOSUPPORT;
		return -1;
	}
	return (int)syscall(SYS_socket, domain, type, protocol);
}

/*
 * Even root may be unable to raise the memlock limit. So a process at the machine's hard limit, as
 * all are until one lowers its own, is told the limit that its node is meant to have.
 */
int getrlimit(__rlimit_resource_t resource, struct rlimit *rlimits)
{
	if (prlimit(0, resource, NULL, rlimits) < 0)
		return -1;
	if (resource == RLIMIT_MEMLOCK) {
		int64_t kib = node_facts()->memlock_kib;
		rlim_t meant = kib ? (rlim_t)kib * 1024 : RLIM_INFINITY;

		if (rlimits->rlim_cur == rlimits->rlim_max)
			rlimits->rlim_cur = meant;
		rlimits->rlim_max = meant;
	}
	return 0;
}

/* The hard limit on memlock stays, so that a lowered soft limit can be told from it. */
int setrlimit(__rlimit_resource_t resource, const struct rlimit *rlimits)
{
	struct rlimit real;

	if (resource != RLIMIT_MEMLOCK)
		return prlimit(0, resource, rlimits, NULL);
	if (prlimit(0, resource, NULL, &real) < 0)
		return -1;
	real.rlim_cur = rlimits->rlim_cur < real.rlim_max ? rlimits->rlim_cur : real.rlim_max;
	return prlimit(0, resource, &real, NULL);
}

int getrlimit64(__rlimit_resource_t resource, struct rlimit64 *rlimits)
{
	return getrlimit(resource, (struct rlimit *)rlimits);
}

int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *rlimits)
{
	return setrlimit(resource, (const struct rlimit *)rlimits);
}

/* An agent has no environment and no terminal, so a sanitizer gets its options here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0:detect_leaks=0:log_path=/run/rig/log/sanitizer";
}

const char *__ubsan_default_options(void)
{
	return "print_stacktrace=1:log_path=/run/rig/log/sanitizer";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

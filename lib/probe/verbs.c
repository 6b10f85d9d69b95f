// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/verbs.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "probe/rdma.h"
#include "util/clock.h"
#include "util/timed_call.h"

/* These are NCCL's values. A lost packet is repeated after 4 us << 20, which is 4.3 s. */
#define ACK_TIMEOUT 20
#define RETRIES 7
#define RNR_TIMER 12
#define HOP_LIMIT 255

/* While a node waits for the others, the subnet manager may give a port another LID. */
#define ATTRIBUTES_LAST_MS 2000

#define PSN_MASK 0xffffff

/* A card answers in a few microseconds. After this many, the CPU is left to the other ports. */
#define SPIN_US 200
#define LONGEST_SLEEP_US 2000

struct verbs_port {
	struct verbs_settings settings;
	struct ibv_port_attr attributes;
	uint64_t gid[2];
	struct ibv_context *context;
	struct ibv_pd *domain;
	struct ibv_mr *region;
	char *buffer; /* its first half is sent, and peers write to its second */
	size_t half;
};

struct verbs_qp {
	const struct verbs_port *port;
	struct ibv_cq *completions;
	struct ibv_qp *qp;
	int psn;
	struct qp_address peer;
};

static bool call_failed(const char **error, const char *call, int code)
{
	*error = fmt("%s: %s", call, strerror(code));
	errno = code;
	return false;
}

static bool is_roce(const struct verbs_port *port)
{
	return port->attributes.link_layer == IBV_LINK_LAYER_ETHERNET;
}

/* The LID by which InfiniBand routers reach the port, or 0. */
static uint16_t flid_of(const uint64_t gid[2])
{
	return (uint16_t)(gid[0] >> 16);
}

static uint16_t subnet_of(const uint64_t gid[2])
{
	return (uint16_t)gid[0];
}

static bool read_gid(struct verbs_port *port)
{
	union ibv_gid gid;

	if (ibv_query_gid(port->context, (uint8_t)port->settings.port->number,
			  port->settings.gid_index, &gid))
		return false;
	port->gid[0] = be64toh(gid.global.subnet_prefix);
	port->gid[1] = be64toh(gid.global.interface_id);
	return true;
}

/* On InfiniBand, NCCL takes the routable GID if the port has one, and else the first. */
static bool choose_gid(struct verbs_port *port)
{
	if (is_roce(port))
		return read_gid(port);
	if (port->settings.gid_index > 0 &&
	    port->settings.gid_index < port->attributes.gid_tbl_len && read_gid(port) &&
	    flid_of(port->gid))
		return true;
	port->settings.gid_index = 0;
	return read_gid(port);
}

static bool set_up_port(struct verbs_port *port, const char **error)
{
	const struct port *wanted = port->settings.port;

	if (!wanted->probed)
		return call_failed(error, "ibv_open_device", ENODEV);
	port->context = wanted->probed->context;
	port->attributes = wanted->probed->attributes;
	if (!clock_left(wanted->probed->queried_at + ATTRIBUTES_LAST_MS)) {
		int code =
			ibv_query_port(port->context, (uint8_t)wanted->number, &port->attributes);

		if (code)
			return call_failed(error, "ibv_query_port", code);
	}
	if (!choose_gid(port))
		return call_failed(error, "ibv_query_gid", errno);
	port->domain = ibv_alloc_pd(port->context);
	if (!port->domain)
		return call_failed(error, "ibv_alloc_pd", errno);

	void *buffer = mmap(NULL, 2 * port->half, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (buffer == MAP_FAILED)
		return call_failed(error, "mmap", errno);
	port->buffer = buffer;
	/* NCCL asks for relaxed ordering too. Without it, some hosts reach half the line rate. */
	port->region = ibv_reg_mr(port->domain, buffer, 2 * port->half,
				  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
					  IBV_ACCESS_RELAXED_ORDERING);
	return port->region || call_failed(error, "ibv_reg_mr", errno);
}

struct verbs_settings verbs_settings_of(const struct port *port, const struct nccl_usage *usage,
					struct variables variables)
{
	struct used_port used = nccl_port_usage(port, variables);

	if (port->link_layer == LINK_INFINIBAND)
		used.gid_index = variable_number(variables, "NCCL_IB_ROUTABLE_FLID_GID_INDEX", 1);
	return (struct verbs_settings){ port, used.gid_index, used.pkey_index, usage->traffic_class,
					usage->service_level };
}

struct verbs_port *verbs_port_open(struct verbs_settings settings, size_t largest_message,
				   const char **error)
{
	struct verbs_port *port = NEW(struct verbs_port);

	*port = (struct verbs_port){ .settings = settings, .half = largest_message };
	if (set_up_port(port, error))
		return port;

	int code = errno;
	verbs_port_close(port);
	errno = code;
	return NULL;
}

void verbs_port_close(struct verbs_port *port)
{
	if (!port)
		return;
	if (port->region)
		ibv_dereg_mr(port->region);
	if (port->buffer)
		munmap(port->buffer, 2 * port->half);
	if (port->domain)
		ibv_dealloc_pd(port->domain);
}

static void close_devices(void *data)
{
	const struct inventory *inventory = data;
	const struct ibv_context *closed = NULL;

	EACH(port, inventory->ports)
		if (port->probed && port->probed->context != closed) {
			closed = port->probed->context;
			ibv_close_device(port->probed->context);
		}
}

void verbs_close_devices(const struct inventory *inventory)
{
	timed_call_start(close_devices, (void *)inventory);
}

static bool modify(struct verbs_qp *qp, struct ibv_qp_attr attributes, int mask, const char **error)
{
	int code = ibv_modify_qp(qp->qp, &attributes, IBV_QP_STATE | mask);

	return !code || call_failed(error, "ibv_modify_qp", code);
}

static bool set_up_qp(struct verbs_qp *qp, int depth, const char **error)
{
	const struct verbs_port *port = qp->port;

	qp->completions = ibv_create_cq(port->context, 2 * depth, NULL, NULL, 0);
	if (!qp->completions)
		return call_failed(error, "ibv_create_cq", errno);

	struct ibv_qp_init_attr shape = {
		.send_cq = qp->completions,
		.recv_cq = qp->completions,
		.cap = { .max_send_wr = depth,
			 .max_recv_wr = 1,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};
	qp->qp = ibv_create_qp(port->domain, &shape);
	if (!qp->qp)
		return call_failed(error, "ibv_create_qp", errno);

	struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT,
				    .pkey_index = (uint16_t)port->settings.pkey_index,
				    .port_num = (uint8_t)port->settings.port->number,
				    .qp_access_flags = IBV_ACCESS_REMOTE_WRITE };
	return modify(qp, init, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS, error);
}

struct verbs_qp *verbs_qp_open(struct verbs_port *port, int depth, struct qp_address *address,
			       const char **error)
{
	struct verbs_qp *qp = NEW(struct verbs_qp);

	qp->port = port;
	/* Queue pair numbers are used again. A random start keeps out an earlier user's packets. */
	if (getrandom(&qp->psn, sizeof(qp->psn), GRND_NONBLOCK) != sizeof(qp->psn))
		qp->psn = (int)clock_ms();
	qp->psn &= PSN_MASK;
	if (!set_up_qp(qp, depth, error)) {
		int code = errno;

		verbs_qp_close(qp);
		errno = code;
		return NULL;
	}
	*address = (struct qp_address){ .number = (int)qp->qp->qp_num,
					.psn = qp->psn,
					.lid = port->attributes.lid,
					.mtu = 128 << port->attributes.active_mtu,
					.gid = { port->gid[0], port->gid[1] },
					.buffer = (uintptr_t)port->buffer + port->half,
					.rkey = port->region->rkey };
	return qp;
}

void verbs_qp_close(struct verbs_qp *qp)
{
	if (qp && qp->qp)
		ibv_destroy_qp(qp->qp);
	if (qp && qp->completions)
		ibv_destroy_cq(qp->completions);
}

/*
 * Within one InfiniBand subnet NCCL sends no global header, and this does. The peer may be on
 * another fabric, and then its LID here is a stranger's, who may have a queue pair of the same
 * number. The header names the peer's GID, which is unique, so the stranger's card drops the
 * packet.
 */
static struct ibv_ah_attr path_to_peer(const struct verbs_qp *qp)
{
	const struct verbs_port *port = qp->port;
	const uint64_t *gid = qp->peer.gid;
	struct ibv_ah_attr path = {
		.is_global = 1,
		.grh = { .dgid.global = { htobe64(gid[0]), htobe64(gid[1]) },
			 .sgid_index = (uint8_t)port->settings.gid_index,
			 .hop_limit = HOP_LIMIT },
		.sl = (uint8_t)port->settings.service_level,
		.port_num = (uint8_t)port->settings.port->number,
	};

	if (is_roce(port))
		path.grh.traffic_class = (uint8_t)port->settings.traffic_class;
	else if (subnet_of(gid) != subnet_of(port->gid) && flid_of(gid))
		path.dlid = flid_of(gid);
	else
		path.dlid = (uint16_t)qp->peer.lid;
	return path;
}

static enum ibv_mtu path_mtu(const struct verbs_qp *qp)
{
	enum ibv_mtu mtu = qp->port->attributes.active_mtu;

	while (mtu > IBV_MTU_256 && 128 << mtu > qp->peer.mtu)
		mtu--;
	return mtu;
}

bool verbs_qp_connect(struct verbs_qp *qp, const struct qp_address *peer, const char **error)
{
	qp->peer = *peer;

	struct ibv_qp_attr receive = { .qp_state = IBV_QPS_RTR,
				       .ah_attr = path_to_peer(qp),
				       .path_mtu = path_mtu(qp),
				       .dest_qp_num = peer->number,
				       .rq_psn = peer->psn,
				       .max_dest_rd_atomic = 1,
				       .min_rnr_timer = RNR_TIMER };
	struct ibv_qp_attr send = { .qp_state = IBV_QPS_RTS,
				    .sq_psn = qp->psn,
				    .timeout = ACK_TIMEOUT,
				    .retry_cnt = RETRIES,
				    .rnr_retry = RETRIES,
				    .max_rd_atomic = 1 };
	return modify(qp, receive,
		      IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			      IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		      error) &&
	       modify(qp, send,
		      IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			      IBV_QP_MAX_QP_RD_ATOMIC,
		      error);
}

bool verbs_qp_write(struct verbs_qp *qp, size_t bytes, const char **error)
{
	struct ibv_sge source = { (uintptr_t)qp->port->buffer, (uint32_t)bytes,
				  qp->port->region->lkey };
	struct ibv_send_wr request = {
		.sg_list = &source,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { qp->peer.buffer, (uint32_t)qp->peer.rkey },
	};
	struct ibv_send_wr *refused;
	int code = ibv_post_send(qp->qp, &request, &refused);

	return !code || call_failed(error, "ibv_post_send", abs(code));
}

/* The last poll comes after the deadline, so a thread that was kept waiting misses nothing. */
enum evidence verbs_qp_wait(struct verbs_qp *qp, int64_t deadline, const char **error)
{
	struct ibv_wc completion;
	int count = 0;

	for (int64_t start = clock_ns() / 1000; !count;) {
		int64_t now = clock_ns() / 1000;
		bool late = now / 1000 >= deadline;

		count = ibv_poll_cq(qp->completions, 1, &completion);
		if (!count && late)
			return EVIDENCE_UNKNOWN;
		if (!count && now - start > SPIN_US)
			usleep((useconds_t)MIN((now - start) / 16, LONGEST_SLEEP_US));
	}
	if (count > 0 && completion.status == IBV_WC_SUCCESS)
		return EVIDENCE_YES;
	*error = count < 0 ? "ibv_poll_cq failed" : ibv_wc_status_str(completion.status);
	errno = EIO;
	return EVIDENCE_NO;
}

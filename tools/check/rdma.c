// SPDX-License-Identifier: GPL-2.0-or-later
/* RDMA writes over a reliable connection, set up as NCCL sets up its own. */
#include <arpa/inet.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/check/path.h"
#include "util/clock.h"

#define MESSAGE ((size_t)1 << 18)
#define WINDOW 16
/* 4 us << 16, eight times: the card gives up after 2 s, where NCCL's takes half a minute. */
#define ACK_TIMEOUT 16
#define RETRIES 7
#define SPIN_MS 2
#define PSN_MASK 0xffffff

/* Every node is sent every card, so as text it is kept short. */
struct card {
	long qp;
	long key;
	long buffer;
	long mtu;
	long lid;
	union ibv_gid gid;
};

struct rdma {
	struct path path;
	const struct endpoint *endpoint;
	const struct usage *usage;
	struct ibv_port_attr port;
	struct ibv_cq *queue;
	struct ibv_qp *qp;
	struct ibv_mr *memory;
	struct card own;
	struct card peer;
};

static const char *card_write(const struct card *card)
{
	char gid[INET6_ADDRSTRLEN];

	return fmt("%ld %ld %#lx %ld %ld %s", card->qp, card->key, card->buffer, card->mtu,
		   card->lid, inet_ntop(AF_INET6, &card->gid, gid, sizeof(gid)));
}

static bool card_read(const char *text, struct card *card)
{
	long *numbers[] = { &card->qp, &card->key, &card->buffer, &card->mtu, &card->lid };
	struct strings words = text_split(text, " ");

	if (words.n != COUNT(numbers) + 1)
		return false;
	for (size_t i = 0; i < COUNT(numbers); i++)
		if (!text_to_long(words.at[i], 0, LONG_MAX, numbers[i]))
			return false;
	return inet_pton(AF_INET6, *LAST(words), &card->gid) == 1;
}

static struct ibv_ah_attr way_to_peer(const struct rdma *rdma)
{
	bool roce = rdma->port.link_layer == IBV_LINK_LAYER_ETHERNET;
	bool routed = rdma->own.gid.global.subnet_prefix != rdma->peer.gid.global.subnet_prefix;

	return (struct ibv_ah_attr){
		.is_global = roce || routed || (rdma->port.flags & IBV_QPF_GRH_REQUIRED),
		.grh = { .dgid = rdma->peer.gid,
			 .sgid_index = (uint8_t)rdma->endpoint->gid_index,
			 .hop_limit = 255,
			 .traffic_class = roce ? (uint8_t)rdma->usage->traffic_class : 0 },
		.dlid = roce ? 0 : (uint16_t)rdma->peer.lid,
		.sl = (uint8_t)rdma->usage->service_level,
		.port_num = (uint8_t)rdma->endpoint->port->number,
	};
}

static bool move(struct rdma *rdma, struct ibv_qp_attr attributes, int mask, const char **error)
{
	int code = ibv_modify_qp(rdma->qp, &attributes, IBV_QP_STATE | mask);

	return !code || failure(error, "ibv_modify_qp: %s", strerror(code));
}

/* One queue pair serves all rounds, so that the cards are sent out only once. */
static bool start_afresh(struct rdma *rdma, const char **error)
{
	struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT,
				    .pkey_index = (uint16_t)rdma->usage->pkey_index,
				    .port_num = (uint8_t)rdma->endpoint->port->number,
				    .qp_access_flags = IBV_ACCESS_REMOTE_WRITE };
	struct ibv_wc stale;

	if (!move(rdma, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RESET }, 0, error))
		return false;
	while (ibv_poll_cq(rdma->queue, 1, &stale) > 0)
		continue;
	return move(rdma, init, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS, error);
}

static bool rdma_join(struct path *path, const char *card, uint32_t own, uint32_t peer,
		      const char **error)
{
	struct rdma *rdma = (struct rdma *)path;

	if (!card_read(card, &rdma->peer))
		return failure(error, "the peer is no RDMA port");

	struct ibv_qp_attr receive = { .qp_state = IBV_QPS_RTR,
				       .ah_attr = way_to_peer(rdma),
				       .path_mtu = (enum ibv_mtu)MIN(rdma->own.mtu, rdma->peer.mtu),
				       .dest_qp_num = (uint32_t)rdma->peer.qp,
				       .rq_psn = peer & PSN_MASK,
				       .max_dest_rd_atomic = 1,
				       .min_rnr_timer = 12 };
	struct ibv_qp_attr send = { .qp_state = IBV_QPS_RTS,
				    .sq_psn = own & PSN_MASK,
				    .timeout = ACK_TIMEOUT,
				    .retry_cnt = RETRIES,
				    .rnr_retry = RETRIES,
				    .max_rd_atomic = 1 };
	return start_afresh(rdma, error) &&
	       move(rdma, receive,
		    IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			    IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		    error) &&
	       move(rdma, send,
		    IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			    IBV_QP_MAX_QP_RD_ATOMIC,
		    error);
}

static bool post(struct rdma *rdma, size_t bytes, const char **error)
{
	struct ibv_sge piece = { (uintptr_t)rdma->memory->addr, (uint32_t)bytes,
				 rdma->memory->lkey };
	struct ibv_send_wr request = {
		.sg_list = &piece,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uint64_t)rdma->peer.buffer + MESSAGE, (uint32_t)rdma->peer.key },
	};
	struct ibv_send_wr *refused;
	int code = ibv_post_send(rdma->qp, &request, &refused);

	return !code || failure(error, "ibv_post_send: %s", strerror(code));
}

/* Spins while an answer is likely, then leaves the CPU to the other rails. */
static bool complete(struct rdma *rdma, const char **error)
{
	int64_t start = clock_ms();
	struct ibv_wc done;
	int count;

	while (!(count = ibv_poll_cq(rdma->queue, 1, &done))) {
		int64_t waited = clock_ms() - start;

		if (waited > PATH_PATIENCE_MS)
			return failure(error, "no acknowledgement");
		if (waited > SPIN_MS)
			usleep(200);
	}
	if (count < 0)
		return failure(error, "ibv_poll_cq failed");
	return done.status == IBV_WC_SUCCESS ||
	       failure(error, "%s", ibv_wc_status_str(done.status));
}

static bool rdma_send(struct path *path, uint64_t bytes, const char **error)
{
	struct rdma *rdma = (struct rdma *)path;
	/* Software has no flow control below it, and would overrun its own queues. */
	int window = rdma->endpoint->steady ? WINDOW : 1;

	for (int flying = 0; bytes || flying; flying--) {
		for (; bytes && flying < window; flying++, bytes -= MIN(bytes, MESSAGE))
			if (!post(rdma, MIN(bytes, MESSAGE), error))
				return false;
		if (!complete(rdma, error))
			return false;
	}
	return true;
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;

	if (!devices)
		return NULL;
	errno = ENODEV;
	for (struct ibv_device **device = devices; *device; device++)
		if (text_equal(ibv_get_device_name(*device), name))
			context = ibv_open_device(*device);
	ibv_free_device_list(devices);
	return context;
}

static bool refused(const char **error, const char *call)
{
	*error = fmt("cannot be opened (%s: %s)", call, strerror(errno));
	return false;
}

/* The buffer's first half is sent, and the peer writes to its second. */
static bool set_up(struct rdma *rdma, const char **error)
{
	const struct port *port = rdma->endpoint->port;
	struct ibv_context *context = open_device(port->device);
	struct ibv_pd *domain;

	if (!context)
		return refused(error, "ibv_open_device");
	if ((errno = ibv_query_port(context, (uint8_t)port->number, &rdma->port)))
		return refused(error, "ibv_query_port");
	if (ibv_query_gid(context, (uint8_t)port->number, rdma->endpoint->gid_index,
			  &rdma->own.gid))
		return refused(error, "ibv_query_gid");
	if (!(domain = ibv_alloc_pd(context)))
		return refused(error, "ibv_alloc_pd");

	void *buffer =
		mmap(NULL, 2 * MESSAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buffer == MAP_FAILED)
		return refused(error, "mmap");
	/* NCCL asks for relaxed ordering too. Without it, some hosts reach half the line rate. */
	rdma->memory = ibv_reg_mr(domain, buffer, 2 * MESSAGE,
				  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
					  IBV_ACCESS_RELAXED_ORDERING);
	if (!rdma->memory)
		return refused(error, "ibv_reg_mr");
	if (!(rdma->queue = ibv_create_cq(context, 2 * WINDOW, NULL, NULL, 0)))
		return refused(error, "ibv_create_cq");

	struct ibv_qp_init_attr shape = {
		.send_cq = rdma->queue,
		.recv_cq = rdma->queue,
		.cap = { .max_send_wr = WINDOW,
			 .max_recv_wr = 1,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};
	return (rdma->qp = ibv_create_qp(domain, &shape)) || refused(error, "ibv_create_qp");
}

struct path *rdma_open(const struct endpoint *endpoint, const struct usage *usage,
		       const char **error)
{
	struct rdma *rdma = NEW(struct rdma);

	*rdma = (struct rdma){ .path = { .join = rdma_join, .send = rdma_send },
			       .endpoint = endpoint,
			       .usage = usage };
	if (!set_up(rdma, error))
		return NULL;
	if (!start_afresh(rdma, error)) {
		failure(error, "refuses pkey index %d (%s)", usage->pkey_index, *error);
		return NULL;
	}
	rdma->own = (struct card){ .qp = rdma->qp->qp_num,
				   .key = rdma->memory->rkey,
				   .buffer = (long)rdma->memory->addr,
				   .mtu = rdma->port.active_mtu,
				   .lid = rdma->port.lid,
				   .gid = rdma->own.gid };
	rdma->path.card = card_write(&rdma->own);
	return &rdma->path;
}

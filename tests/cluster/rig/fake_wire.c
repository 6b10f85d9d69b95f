// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preloaded beside fake_kernel.c, it stands in for the cards' data path and the cables. Each verbs
 * object is a file in one folder, and a queue pair's file says how it is connected. A write gets
 * through only if the two files match as two real queue pairs must, and it moves no bytes.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "facts.h"

#undef ibv_reg_mr

#define OBJECTS "/run/rig/wire/objects"
#define CONNECTIONS "/run/rig/wire/connections"
#define HANG_SECONDS 60
#define MOST_IN_FLIGHT 64
#define PARTITION_MASK 0x7fff

/* This file is in every process, and so does not link libibverbs, which few of them need. */
#define FROM_VERBS(function) \
	((__typeof__(function) *)dlvsym(RTLD_DEFAULT, #function, "IBVERBS_1.1"))

/* What a queue pair's file holds, once it is ready to receive. */
struct connection {
	long fabric; /* 0 is a cut cable */
	long largest_packet;
	long partition;
	long lid;
	union ibv_gid gid;
	struct ibv_ah_attr path;
	uint32_t peer;
	uint32_t first_psn; /* that it expects */
};

struct queue_pair {
	struct ibv_qp qp;
	struct connection own;
	uint8_t port;
	uint32_t first_psn; /* that it sends */
	long mtu;
	long gbps;
	long largest_lost;  /* packet, of the writes that have not got through */
	long largest_known; /* packet that has got through */
	size_t posted, delivered, polled;
	double done_at[MOST_IN_FLIGHT];
	double busy_until;
};

/* It serves one queue pair. */
struct completion_queue {
	struct ibv_cq cq;
	struct queue_pair *pair;
};

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Plays the fault that the rig has given the device for a call. Returns an errno. */
static int fault(struct ibv_context *context, const char *call)
{
	struct facts facts = facts_of(context->device->dev_name, 0);
	long code = fact(&facts, call);

	if (code < 0)
		sleep(HANG_SECONDS);
	if (code == ETIMEDOUT)
		sleep(1);
	errno = (int)MAX(code, 0);
	return errno;
}

static int open_object(uint32_t handle, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), OBJECTS "/%u", handle);
	return open(path, flags | O_CLOEXEC, 0644);
}

static uint32_t new_object(void)
{
	for (uint32_t handle; getrandom(&handle, sizeof(handle), 0) > 0;) {
		handle = handle % 0xfffff0 + 2;

		int fd = open_object(handle, O_WRONLY | O_CREAT | O_EXCL);
		if (fd >= 0 && close(fd) == 0)
			return handle;
		if (errno != EEXIST)
			break;
	}
	abort();
}

static int free_object(void *object, uint32_t handle)
{
	char path[64];

	snprintf(path, sizeof(path), OBJECTS "/%u", handle);
	free(object);
	return unlink(path) < 0 ? errno : 0;
}

static bool is_addressed(const struct connection *from, const struct connection *to)
{
	return from->path.dlid == to->lid &&
	       (!from->path.is_global || !memcmp(&from->path.grh.dgid, &to->gid, sizeof(to->gid)));
}

static bool gets_through(const struct queue_pair *pair, long packet)
{
	const struct connection *own = &pair->own;
	struct connection peer = { 0 };
	int fd = open_object(own->peer, O_RDONLY);
	bool ready = fd >= 0 && read(fd, &peer, sizeof(peer)) == sizeof(peer);

	if (fd >= 0)
		close(fd);
	return ready && own->fabric && own->fabric == peer.fabric &&
	       own->partition == peer.partition && is_addressed(own, &peer) &&
	       is_addressed(&peer, own) && peer.peer == pair->qp.qp_num &&
	       peer.first_psn == pair->first_psn &&
	       packet <= MIN(own->largest_packet, peer.largest_packet);
}

/* A write that finds its peer not ready is lost, until a later one has it repeated. */
static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	long bytes = request->sg_list->length;

	*refused = request;
	if (qp->state != IBV_QPS_RTS || request->opcode != IBV_WR_RDMA_WRITE || request->next)
		return EINVAL;
	if (pair->posted - pair->polled == MOST_IN_FLIGHT)
		return ENOMEM;
	pair->busy_until =
		MAX(pair->busy_until, seconds()) + 8e-9 * (double)bytes / (double)pair->gbps;
	pair->done_at[pair->posted++ % MOST_IN_FLIGHT] = pair->busy_until;

	long packet = MAX(pair->largest_lost, MIN(bytes, pair->mtu));
	if (packet <= pair->largest_known || gets_through(pair, packet)) {
		pair->delivered = pair->posted;
		pair->largest_known = MAX(pair->largest_known, packet);
	} else {
		pair->largest_lost = packet;
	}
	return 0;
}

static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *completion)
{
	struct queue_pair *pair = ((struct completion_queue *)cq)->pair;

	if (!room || !pair || pair->polled == pair->delivered ||
	    seconds() < pair->done_at[pair->polled % MOST_IN_FLIGHT])
		return 0;
	pair->polled++;
	*completion = (struct ibv_wc){ .opcode = IBV_WC_RDMA_WRITE, .qp_num = pair->qp.qp_num };
	return 1;
}

static void log_connection(const struct queue_pair *pair)
{
	const struct ibv_ah_attr *path = &pair->own.path;
	int fd = open(CONNECTIONS, O_WRONLY | O_APPEND | O_CLOEXEC);
	char host[64] = "";

	gethostname(host, sizeof(host) - 1);
	dprintf(fd,
		"{\"node\": \"%s\", \"device\": \"%s\", \"qp\": %u, \"peer\": %u, \"global\": %d, "
		"\"gid\": %d, \"partition\": %ld, \"class\": %d, \"level\": %d}\n",
		host, pair->qp.context->device->name, pair->qp.qp_num, pair->own.peer,
		path->is_global, path->grh.sgid_index, pair->own.partition, path->grh.traffic_class,
		path->sl);
	close(fd);
}

static int get_ready_to_receive(struct queue_pair *pair, const struct ibv_qp_attr *attr)
{
	struct facts facts = facts_of(pair->qp.context->device->dev_name, pair->port);
	struct connection *own = &pair->own;

	if (fault(pair->qp.context, "connect_fault"))
		return errno;
	own->fabric = fact(&facts, "fabric");
	own->largest_packet = fact(&facts, "largest_packet");
	own->lid = fact(&facts, "lid");
	own->path = attr->ah_attr;
	own->peer = attr->dest_qp_num;
	own->first_psn = attr->rq_psn;
	pair->mtu = 128 << attr->path_mtu;
	pair->gbps = fact(&facts, "gbps");
	if (FROM_VERBS(ibv_query_gid)(pair->qp.context, pair->port, own->path.grh.sgid_index,
				      &own->gid))
		return EINVAL;
	log_connection(pair);

	int fd = open_object(pair->qp.qp_num, O_WRONLY);
	bool written = write(fd, own, sizeof(*own)) == sizeof(*own);
	close(fd);
	return written ? 0 : EIO;
}

static int initialize(struct queue_pair *pair, const struct ibv_qp_attr *attr)
{
	__be16 pkey;

	pair->port = attr->port_num;
	if (FROM_VERBS(ibv_query_pkey)(pair->qp.context, pair->port, attr->pkey_index, &pkey))
		return EINVAL;
	pair->own.partition = be16toh(pkey) & PARTITION_MASK;
	return 0;
}

/* A queue pair only goes forward, from RESET through INIT and RTR to RTS. */
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	int code = 0;

	if (!(attr_mask & IBV_QP_STATE) || attr->qp_state != qp->state + 1)
		return EINVAL;
	if (attr->qp_state == IBV_QPS_INIT)
		code = initialize(pair, attr);
	else if (attr->qp_state == IBV_QPS_RTR)
		code = get_ready_to_receive(pair, attr);
	else
		pair->first_psn = attr->sq_psn;
	if (!code)
		qp->state = attr->qp_state;
	return code;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	if (fault(pd->context, "create_fault"))
		return NULL;

	struct queue_pair *pair = calloc(1, sizeof(*pair));
	pair->qp = (struct ibv_qp){ .context = pd->context, .pd = pd, .qp_num = new_object() };
	((struct completion_queue *)qp_init_attr->send_cq)->pair = pair;
	return &pair->qp;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	struct completion_queue *queue = calloc(1, sizeof(*queue));

	(void)comp_vector;
	context->ops.post_send = post_send;
	context->ops.poll_cq = poll_cq;
	queue->cq = (struct ibv_cq){ .context = context,
				     .channel = channel,
				     .cq_context = cq_context,
				     .handle = new_object(),
				     .cqe = cqe };
	return &queue->cq;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = malloc(sizeof(*pd));

	*pd = (struct ibv_pd){ context, new_object() };
	return pd;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	struct ibv_mr *mr = malloc(sizeof(*mr));
	uint32_t handle = new_object();

	(void)access;
	*mr = (struct ibv_mr){ pd->context, pd, addr, length, handle, handle, handle };
	return mr;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				unsigned int access)
{
	(void)iova;
	return ibv_reg_mr(pd, addr, length, (int)access);
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	return free_object(qp, qp->qp_num);
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	return free_object(cq, cq->handle);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	return free_object(mr, mr->handle);
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	return free_object(pd, pd->handle);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preloaded with fake_kernel.c, it stands in for the cards' data path and the cables. Each queue
 * pair says how it is connected, in memory that all nodes share. A write gets through only if two
 * of them match as two real queue pairs must, and it moves no bytes.
 */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "facts.h"

#undef ibv_reg_mr

#define WIRE "/run/rig/wire"
#define HANG_SECONDS 60
#define MOST_IN_FLIGHT 64
#define MOST_QUEUE_PAIRS (1 << 16)
#define FIRST_QP_NUMBER 2 /* those below are for management */
#define PARTITION_MASK 0x7fff

/* facts.py has this struct and the next too. */
struct connection {
	_Atomic int64_t ready;	 /* to receive, and not yet destroyed */
	_Atomic int64_t untaken; /* by take_connections() of wire.py */
	int64_t node, qp, peer;
	int64_t first_psn; /* that it expects */
	int64_t fabric, largest_packet, partition, lid, peer_lid;
	int64_t is_global, gid_index, traffic_class, level;
	union ibv_gid gid, peer_gid;
	char device[IBV_SYSFS_NAME_MAX];
};

struct wire {
	_Atomic int64_t objects;     /* of verbs, that were made and not yet freed */
	_Atomic int64_t queue_pairs; /* that were ever made. Their numbers go round. */
	struct connection connections[MOST_QUEUE_PAIRS];
};

struct queue_pair {
	struct ibv_qp qp;
	struct connection *own;
	const struct port_facts *port;
	uint32_t first_psn; /* that it sends */
	long mtu;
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

static struct wire *mapped;

static void map_wire(void)
{
	mapped = map_file(WIRE, O_RDWR);
	if (!mapped)
		abort();
}

static struct wire *wire(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, map_wire);
	return mapped;
}

static const struct port_facts *port_of(const struct ibv_context *context, int number)
{
	return port_facts(strtol(context->device->dev_name + strlen("uverbs"), NULL, 10), number);
}

/* Plays a fault that the rig has given a device. Returns an errno. */
static int play(int64_t fault)
{
	if (fault < 0)
		sleep(HANG_SECONDS);
	if (fault == ETIMEDOUT)
		sleep(1);
	errno = (int)MAX(fault, 0);
	return errno;
}

static void *new_object(size_t size)
{
	wire()->objects++;
	return calloc(1, size);
}

static int free_object(void *object)
{
	wire()->objects--;
	free(object);
	return 0;
}

static struct connection *connection_of(int64_t qp_number)
{
	return &wire()->connections[(uint64_t)(qp_number - FIRST_QP_NUMBER) % MOST_QUEUE_PAIRS];
}

static bool is_addressed(const struct connection *from, const struct connection *to)
{
	return from->peer == to->qp && from->peer_lid == to->lid &&
	       (!from->is_global || !memcmp(from->peer_gid.raw, to->gid.raw, sizeof(to->gid.raw)));
}

static bool gets_through(const struct queue_pair *pair, long packet)
{
	const struct connection *own = pair->own;
	const struct connection *peer = connection_of(own->peer);

	return peer->ready && own->fabric && own->fabric == peer->fabric &&
	       own->partition == peer->partition && is_addressed(own, peer) &&
	       is_addressed(peer, own) && peer->first_psn == pair->first_psn &&
	       packet <= MIN(own->largest_packet, peer->largest_packet);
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
		MAX(pair->busy_until, seconds()) + 8e-9 * (double)bytes / (double)pair->port->gbps;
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

static int get_ready_to_receive(struct queue_pair *pair, const struct ibv_qp_attr *attr)
{
	const struct ibv_ah_attr *path = &attr->ah_attr;
	const struct ib_uverbs_gid_entry *gid = gid_at(pair->port, path->grh.sgid_index);
	struct connection *own = pair->own;

	if (play(port_of(pair->qp.context, 1)->connect_fault))
		return errno;
	if (!gid)
		return ENODATA;
	own->fabric = pair->port->fabric;
	own->largest_packet = pair->port->largest_packet;
	own->lid = pair->port->lid;
	memcpy(&own->gid, gid->gid, sizeof(own->gid));
	own->peer = attr->dest_qp_num;
	own->first_psn = attr->rq_psn;
	own->peer_lid = path->dlid;
	own->peer_gid = path->grh.dgid;
	own->is_global = path->is_global;
	own->gid_index = path->grh.sgid_index;
	own->traffic_class = path->grh.traffic_class;
	own->level = path->sl;
	pair->mtu = 128 << attr->path_mtu;
	own->ready = own->untaken = true;
	return 0;
}

static int initialize(struct queue_pair *pair, const struct ibv_qp_attr *attr)
{
	pair->port = port_of(pair->qp.context, attr->port_num);
	if (!pair->port || attr->pkey_index >= pair->port->pkey_table_length)
		return EINVAL;
	pair->own->partition = pair->port->pkeys[attr->pkey_index] & PARTITION_MASK;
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
	if (play(port_of(pd->context, 1)->create_fault))
		return NULL;

	struct queue_pair *pair = new_object(sizeof(*pair));
	uint32_t number = FIRST_QP_NUMBER + wire()->queue_pairs++ % MOST_QUEUE_PAIRS;
	pair->qp = (struct ibv_qp){ .context = pd->context, .pd = pd, .qp_num = number };
	pair->own = connection_of(number);
	*pair->own = (struct connection){ .node = node_facts()->number, .qp = number };
	memcpy(pair->own->device, pd->context->device->name, sizeof(pair->own->device));
	((struct completion_queue *)qp_init_attr->send_cq)->pair = pair;
	return &pair->qp;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	struct completion_queue *queue = new_object(sizeof(*queue));

	(void)comp_vector;
	context->ops.post_send = post_send;
	context->ops.poll_cq = poll_cq;
	queue->cq = (struct ibv_cq){
		.context = context, .channel = channel, .cq_context = cq_context, .cqe = cqe
	};
	return &queue->cq;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = new_object(sizeof(*pd));

	pd->context = context;
	return pd;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	struct ibv_mr *mr = new_object(sizeof(*mr));

	(void)access;
	*mr = (struct ibv_mr){ pd->context, pd, addr, length, .lkey = 1, .rkey = 1 };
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
	((struct queue_pair *)qp)->own->ready = false;
	return free_object(qp);
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	return free_object(cq);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	return free_object(mr);
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	return free_object(pd);
}

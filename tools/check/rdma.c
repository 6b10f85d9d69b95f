// SPDX-License-Identifier: GPL-2.0-or-later
/* A path of RDMA writes, with a new queue pair for each peer. */
#include "proto/codec.h"
#include "tools/check/path.h"

#define MESSAGE ((size_t)1 << 18)
#define WINDOW 16
#define NUDGE_MS 300
#define DEPTH (WINDOW + PATH_PATIENCE_MS / NUDGE_MS)
#define PSN_BITS 24

struct rdma {
	struct path path;
	struct verbs_port *port;
	struct verbs_qp *qp;
	struct qp_address own;
	int window;
};

/* A port's address is sent once. Only the queue pair's number and first PSN change with a round. */
static bool rdma_renew(struct path *path, uint64_t *ticket, const char **error)
{
	struct rdma *rdma = (struct rdma *)path;

	verbs_qp_close(rdma->qp);
	rdma->qp = verbs_qp_open(rdma->port, DEPTH, &rdma->own, error);
	*ticket = (uint64_t)rdma->own.number << PSN_BITS | rdma->own.psn;
	return rdma->qp;
}

static bool rdma_join(struct path *path, const char *contact, uint64_t ticket, const char **error)
{
	struct qp_address peer = { 0 };

	if (!DECODE(code_qp_address, contact, &peer))
		return failure(error, "the peer is no RDMA port");
	peer.number = (int)(ticket >> PSN_BITS);
	peer.psn = (int)(ticket % (1 << PSN_BITS));
	return verbs_qp_connect(((struct rdma *)path)->qp, &peer, error);
}

/* The card would repeat a lost packet after seconds. A further write has it do so at once. */
static bool complete(struct rdma *rdma, int *flying, const char **error)
{
	for (int waited = 0; waited < PATH_PATIENCE_MS; waited += NUDGE_MS) {
		enum evidence done = verbs_qp_wait(rdma->qp, clock_ms() + NUDGE_MS, error);

		if (done != EVIDENCE_UNKNOWN)
			return done == EVIDENCE_YES;
		if (*flying < DEPTH && verbs_qp_write(rdma->qp, 1, error))
			++*flying;
	}
	return failure(error, "no acknowledgement");
}

static bool rdma_send(struct path *path, uint64_t bytes, const char **error)
{
	struct rdma *rdma = (struct rdma *)path;

	for (int flying = 0; bytes || flying; flying--) {
		for (; bytes && flying < rdma->window; flying++, bytes -= MIN(bytes, MESSAGE))
			if (!verbs_qp_write(rdma->qp, MIN(bytes, MESSAGE), error))
				return false;
		if (!complete(rdma, &flying, error))
			return false;
	}
	return true;
}

struct path *rdma_open(const struct endpoint *endpoint, const char **error)
{
	struct rdma *rdma = NEW(struct rdma);
	uint64_t ticket;

	/* Software has no flow control below it, and would overrun its own queues. */
	*rdma = (struct rdma){
		.path = { .renew = rdma_renew, .join = rdma_join, .send = rdma_send },
		.port = verbs_port_open(endpoint->verbs, MESSAGE, error),
		.window = endpoint->steady ? WINDOW : 1
	};
	if (!rdma->port || !rdma_renew(&rdma->path, &ticket, error)) {
		int index = endpoint->verbs.pkey_index;

		verbs_port_close(rdma->port);
		failure(error, "cannot be opened%s (%s)",
			index ? fmt(" with pkey index %d", index) : "", *error);
		return NULL;
	}
	rdma->path.contact = ENCODE(code_qp_address, &rdma->own);
	return &rdma->path;
}

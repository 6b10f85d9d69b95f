// SPDX-License-Identifier: GPL-2.0-or-later
/* The RDMA fabric of a made-up cluster. A queue pair's address says whose port it is on. */
#include "tests/unit/cluster.h"

static const char *fabric_of(struct qp_address address)
{
	const struct host *host = N(address.gid[0]);
	const char *fabric = "common";

	EACH(cable, host->cables)
		if (text_equal(cable->device, host->inventory.ports.at[address.gid[1]].device))
			fabric = cable->fabric;
	return fabric;
}

static struct qp_result write_between(struct qp_address own, struct qp_address peer)
{
	if (!own.number || !peer.number)
		return (struct qp_result){ .worked = EVIDENCE_UNKNOWN, .cause = "untried" };
	if (fabric_of(own) && text_equal(fabric_of(own), fabric_of(peer)))
		return (struct qp_result){ .worked = EVIDENCE_YES };
	return (struct qp_result){ .worked = EVIDENCE_NO, .cause = "lost" };
}

struct handshake_answer shake_hands(struct host *host, const struct offer *offer,
				    const struct handshake_question *question)
{
	struct handshake_answer answer = { .step = question->step };

	if (question->step == HANDSHAKE_PREPARE)
		host->queue_pairs.n = 0;
	EACH(wanted, question->wanted) {
		const struct port *port = port_named(host, offer->ports.at[wanted->offered].device);
		struct qp_address address = { .number = !host->no_queue_pairs,
					      .gid = { host->number,
						       port - host->inventory.ports.at } };

		PUSH(host->queue_pairs, address);
		PUSH(answer.addresses, address);
		PUSH(answer.results, address.number ?
					     (struct qp_result){ .worked = EVIDENCE_YES } :
					     (struct qp_result){ .worked = EVIDENCE_UNKNOWN,
								 .cause = "no memory" });
	}
	for (size_t i = 0; i < question->peers.n; i++)
		PUSH(answer.results, write_between(host->queue_pairs.at[i], question->peers.at[i]));
	return answer;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * RDMA writes over reliable connections, which are set up as NCCL sets up its own. Any call here
 * may wait for firmware without end, so make it under a deadline. A call that fails leaves a
 * message in *error, and the reason in errno.
 */
#pragma once

#include "model/handshake.h"
#include "nccl/usage.h"

/* How the job would use a port. */
struct verbs_settings {
	const struct port *port;
	int gid_index;	/* on InfiniBand, the index at which to look for a routable GID */
	int pkey_index; /* 0 on RoCE */
	int traffic_class;
	int service_level;
};

struct verbs_settings verbs_settings_of(const struct port *port, const struct nccl_usage *usage,
					struct variables variables);

/* On the device that the probe opened, with a buffer for messages up to this size. May be NULL. */
struct verbs_port *verbs_port_open(struct verbs_settings settings, size_t largest_message,
				   const char **error);

/* Its queue pairs must be closed first. Both closing functions accept NULL. */
void verbs_port_close(struct verbs_port *port);

/* Starts to close the devices that the probe opened, whose ports must be closed by now. */
void verbs_close_devices(const struct inventory *inventory);

/*
 * A queue pair serves one peer, once: some drivers keep stale state over a reset. It has room for
 * `depth` writes in flight. Different threads may use different queue pairs of one port.
 */
struct verbs_qp *verbs_qp_open(struct verbs_port *port, int depth, struct qp_address *address,
			       const char **error);
void verbs_qp_close(struct verbs_qp *qp);

/* On RoCE the kernel resolves the peer's address in this call, and gives up after a second. */
bool verbs_qp_connect(struct verbs_qp *qp, const struct qp_address *peer, const char **error);

/*
 * Starts a write to the peer, whose process need only have connected. As with NCCL, the card waits
 * seconds before it repeats a lost packet, and half a minute before it gives up, so the caller sets
 * its own limit. A later write that gets through has the lost ones repeated at once.
 */
bool verbs_qp_write(struct verbs_qp *qp, size_t bytes, const char **error);

/* Waits for the oldest write. Unknown means that it is still in flight at the deadline. */
enum evidence verbs_qp_wait(struct verbs_qp *qp, int64_t deadline, const char **error);

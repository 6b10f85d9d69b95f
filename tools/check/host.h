// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl check" can tell about one node without sending any traffic. */
#pragma once

#include "model/inventory.h"

enum host_status {
	HOST_OK,
	HOST_UNKNOWN, /* it could not be read, which is never the same as fine */
	HOST_WARNING,
	HOST_FAILED,
};

struct host_check {
	const char *name;    /* stable: "memlock" */
	const char *subject; /* a port, as "mlx5_0:1", a GPU, as "GPU 3", or "" */
	enum host_status status;
	const char *detail;
	const char *remedy;	/* "" if none */
	const char *comparable; /* a value that should be alike on all nodes, or NULL */
};

struct host_checks {
	VEC(struct host_check);
};

struct host_query {
	const struct inventory *inventory;
	VEC(const struct port *) ports; /* the rails in use */
	int traffic_class;		/* or NO_CLASS */
	const char *library_path;	/* LD_LIBRARY_PATH, or NULL */
};

/* Reads this node and judges it. Checks that do not apply, as PFC on InfiniBand, are left out. */
struct host_checks host_check_all(const struct host_query *query);

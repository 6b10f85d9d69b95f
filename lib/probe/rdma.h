// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks all RDMA devices at once, each in its own thread, through libibverbs where that works. */
#pragma once

#include "probe/network.h"
#include "probe/port.h"

struct rdma;

/* Call it while the process has one thread. */
struct rdma *rdma_start(const char *root);

/* The PCI bridges above the devices, which are known from the start. */
struct strings rdma_bridges(const struct rdma *rdma);

/* The network gives each GID its interface's name and prefix. */
struct ports rdma_finish(struct rdma *rdma, const struct node_network *network, int64_t deadline);

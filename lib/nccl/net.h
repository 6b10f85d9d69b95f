// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known about the networks that NCCL_NET can name, and about NCCL_COMM_ID. */
#pragma once

#include "util/address.h"

/*
 * Whether a value of NCCL_NET or NCCL_NET_PLUGIN names a plugin with a data path of its own, such
 * as libfabric's. The others (IBext, UCX, gIB, RCCL-ANP, SPCX) drive the RDMA ports through verbs.
 */
bool nccl_net_is_external(const char *name);

/* Whether a script, an nccl.conf or a policy, outside its comments, sets up any net plugin. */
bool nccl_text_names_plugin(const char *text);

/* The address in "ADDRESS:PORT" or "[ADDRESS]:PORT". False for NULL and other hosts' names. */
bool nccl_comm_id_address(const char *comm_id, struct address *address);

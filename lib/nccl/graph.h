// SPDX-License-Identifier: GPL-2.0-or-later
/* The XML file that NCCL_GRAPH_FILE names, in which each channel lists the GPUs of one node. */
#pragma once

/* How many GPUs a node must have for every channel. 0 if the text lists none. */
int nccl_graph_gpus(const char *xml);

// SPDX-License-Identifier: GPL-2.0-or-later
/* nccl.conf, rccl.conf and graph files, read exactly as NCCL reads them. */
#pragma once

#include "model/setting.h"

#define NCCL_CONF_MAX_SIZE ((size_t)1 << 20)

/*
 * The bytes of a file that a user names for NCCL, with a NUL after them; size may be NULL. Returns
 * NULL if it is missing, unreadable, too large or not a regular file, and never blocks.
 */
char *nccl_file_read(const char *path, size_t *size);

/*
 * Appends what NCCL would take from the file: each name once, with its first value, and with
 * "PATH:LINE" as its source. A file that cannot be read adds nothing.
 */
void nccl_conf_read(const char *path, enum layer layer, struct settings *settings);

/* NCCL cuts names and values after this many bytes. */
#define NCCL_CONF_MAX_FIELD 1023

/* How many GPUs a node must have for every channel of an NCCL_GRAPH_FILE. 0 for none or NULL. */
int nccl_graph_gpus(const char *xml);

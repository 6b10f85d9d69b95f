// SPDX-License-Identifier: GPL-2.0-or-later
/* Which entry of an InfiniBand port's partition table NCCL uses. */
#pragma once

#include "model/inventory.h"

/* A limited member, whose key lacks this bit, can talk only to full members. */
#define PKEY_FULL_MEMBER 0x8000

/* The index of a key, as a full member if the port is one. -1 if the table lacks the key. */
int nccl_pkey_index(const struct port *port, int pkey);

/* The key at an index, or 0 if that entry is empty. */
int nccl_pkey_at(const struct port *port, int index);

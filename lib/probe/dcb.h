// SPDX-License-Identifier: GPL-2.0-or-later
/* Data centre bridging: which priority an Ethernet card gives a packet, and which are lossless. */
#pragma once

#include "model/counters.h"

/* Needs no privilege, and takes at most PROBE_PATIENCE_MS. */
struct dcb dcb_read(const char *interface);

/* From the kernel's answer to DCB_CMD_IEEE_GET. */
struct nlmsghdr;
struct dcb dcb_decode(struct nlmsghdr *answer, const char *driver);

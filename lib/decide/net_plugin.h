// SPDX-License-Identifier: GPL-2.0-or-later
/* Which net plugin all nodes load. */
#pragma once

#include "model/offer.h"

/* A value for NCCL_NET_PLUGIN, or NULL to leave it alone. */
const char *choose_net_plugin(struct voters voters, struct findings *findings);

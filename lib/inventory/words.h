// SPDX-License-Identifier: GPL-2.0-or-later
/* What the writer and the reader of a saved inventory share. Each list of words ends with NULL. */
#pragma once

#include "model/inventory.h"

#define LONGEST_TEXT 255
#define UNLIMITED_WORD "unlimited"

static const char *const link_layer_words[] = {
	[LINK_OTHER] = "other", [LINK_INFINIBAND] = "infiniband", [LINK_ROCE] = "roce", NULL
};

static const char *const port_state_words[] = {
	[PORT_DOWN] = "down", [PORT_INIT] = "init", [PORT_ACTIVE] = "active", NULL
};

static const char *const port_access_words[] = { [ACCESS_OK] = "ok",
						 [ACCESS_DENIED] = "denied",
						 [ACCESS_NO_PROVIDER] = "no-provider",
						 [ACCESS_HUNG] = "hung",
						 NULL };

static const char *const gpu_vendor_words[] = { [GPU_NVIDIA] = "nvidia", [GPU_AMD] = "amd", NULL };

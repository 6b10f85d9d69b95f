// SPDX-License-Identifier: GPL-2.0-or-later
/* One claim on one variable. lib/nccl/winner.c decides between them. */
#pragma once

#include "util/text.h"

/* Who wins, weakest first. A container image's variables lose to all of these. */
enum layer {
	LAYER_DETECTED,
	LAYER_SYSTEM_FILE, /* /etc/nccl.conf */
	LAYER_DEFAULT_PROFILE,
	LAYER_SITE,
	LAYER_PARTITION,
	LAYER_NODES,
	LAYER_NAMED_PROFILE,
	LAYER_USER_FILE, /* ~/.nccl.conf or NCCL_CONF_FILE */
	LAYER_USER_ENVIRONMENT,
	LAYER_PROFILE_PIN,
	LAYER_SITE_PIN,
	LAYER_PARTITION_PIN,
	LAYER_NODES_PIN,
};

struct setting {
	const char *name;
	const char *value;  /* from a policy file, it may hold ${facts} */
	const char *source; /* "FILE:LINE", or the rule */
	enum layer layer;
	bool prepend; /* folders to put before the value, instead of a rival value */
};

/* Within one layer, the later setting wins. */
struct settings {
	VEC(struct setting);
};

static inline bool layer_is_pin(enum layer layer)
{
	return layer >= LAYER_PROFILE_PIN;
}

static inline bool layer_is_user(enum layer layer)
{
	return layer == LAYER_USER_FILE || layer == LAYER_USER_ENVIRONMENT;
}

static inline bool layer_is_file(enum layer layer)
{
	return layer == LAYER_SYSTEM_FILE || layer == LAYER_USER_FILE;
}

/* How many letters, digits and "_" the text starts with. */
size_t variable_name_length(const char *text);

/* Whether a shell would take it as a variable's name. */
bool variable_name_valid(const char *name);

/* Whether it belongs to NCCL, RCCL or PyTorch's use of them. */
bool variable_is_nccls(const char *name);

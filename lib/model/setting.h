// SPDX-License-Identifier: GPL-2.0-or-later
/* Claims on variables, and the facts in their values. lib/nccl/winner.c decides between them. */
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

/* The ${facts} that a policy's values may hold. Code computes them; profiles give them names. */
enum fact {
	FACT_IFNAME,
	FACT_IFNAMES,
	FACT_ADDRESS,
	FACT_SUBNET,
	FACT_HCAS,
	FACT_GID_INDEX,
	FACT_PKEY,
	FACT_TC,
	FACT_SL,
	FACT_MASTER_ADDR,
	FACT_MASTER_PORT,
	FACT_JOB,
	FACT_STEP,
	FACT_NODE,
	FACT_NODE_RANK,
	FACT_NODES,
	FACT_RANK,
	FACT_RANKS,
	FACT_LOCAL_RANK,
	FACT_LOCAL_RANKS,
	FACT_GPUS,
	FACT_LOCAL_GPU,
	FACT_IS_MASTER,
	FACT_COUNT,
};

/* NULL where a fact has no value. */
struct facts {
	const char *value[FACT_COUNT];
};

/* Whether every ${...} in a value is a fact, and stands where it may. */
bool facts_check(const char *template, const char **error);

/* The value with its facts filled in, or NULL if one of them has no value. */
const char *facts_expand(const char *template, const struct facts *facts);

bool facts_mention(const char *template, enum fact fact);

/* Whether any of their values does. */
bool settings_mention(struct settings settings, enum fact fact);

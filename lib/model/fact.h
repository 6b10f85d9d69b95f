// SPDX-License-Identifier: GPL-2.0-or-later
/* The ${facts} that a policy's values may hold. Code computes them; profiles give them names. */
#pragma once

#include "model/setting.h"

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

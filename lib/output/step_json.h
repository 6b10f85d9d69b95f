// SPDX-License-Identifier: GPL-2.0-or-later
/* What the record, syslog and "snccl why --json" say of a running step, and how it is read back. */
#pragma once

#include <jansson.h>

#include "model/finding.h"
#include "model/rank.h"
#include "model/tally.h"

json_t *json_messages(struct messages messages);
json_t *json_rank_groups(struct rank_groups groups);

/* Summed over the nodes, for each name. */
json_t *json_tallies(struct port_tallies tallies);

/* Each appends what it can make sense of. Any text arrives printable. */
void messages_from_json(const json_t *array, struct messages *messages);
void rank_groups_from_json(const json_t *array, struct rank_groups *groups);
void tallies_from_json(const json_t *object, struct port_tallies *tallies);

/* A member of an object: NULL if it is no string, and the nearer bound if it is no such number. */
const char *text_member(const json_t *object, const char *name);
int64_t number_member(const json_t *object, const char *name, int64_t lowest, int64_t highest);

/* In milliseconds since 1970, far from any overflow. */
#define time_member(object, name) number_member((object), (name), 0, (int64_t)1 << 48)

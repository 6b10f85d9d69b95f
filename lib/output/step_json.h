// SPDX-License-Identifier: GPL-2.0-or-later
/* What syslog and the record remember of a step: lines of JSON, which "fleet" and "why" read. */
#pragma once

#include "model/event.h"
#include "util/json_value.h"

/* Lines without a version are those of the first release, and count as version 1. */
#define SYSLOG_LINE_VERSION 2

/*
 * syslog_line.c. A launch's line, and further ones if its faults do not fit; or the lines for
 * faults during the run, or for the ranks of a step that did not end well. Other events have none.
 */
struct strings syslog_lines(const struct event *event, const char *user);

/* The line of a launch, a state or an end, with its lists of faults and ranks still empty. */
json_t *event_json(const struct event *event, const char *user);

/* {"transport", "ports", "interfaces"} */
json_t *json_choice(const struct choice *choice);

/*
 * logged_faults.c. The nodes whose own fault hurt the step, sorted. A switch or the job's settings
 * blame none. The node list is the step's, or NULL.
 */
struct strings blamed_nodes(struct findings findings, const char *nodelist);

/* An array of {"code", "nodes", "ports", "blamed"}, each short enough for a line of syslog. */
json_t *logged_faults(struct findings findings, const char *nodelist);

/* step_json.c */
json_t *json_message(const struct message *message);
json_t *json_rank_groups(struct rank_groups groups);

/* Summed over the nodes, for each name. */
json_t *json_tallies(struct port_tallies tallies);

/* Each appends what it can make sense of. Any text arrives printable. */
void messages_from_json(const json_t *array, struct messages *messages);
void rank_groups_from_json(const json_t *array, struct rank_groups *groups);
void tallies_from_json(const json_t *object, struct port_tallies *tallies);

/* A member of an object: NULL if it is no string, and the nearer bound if it is no such number. */
const char *text_member(const json_t *object, const char *name);
struct strings texts_member(const json_t *object, const char *name);
int64_t number_member(const json_t *object, const char *name, int64_t lowest, int64_t highest);

/* In milliseconds since 1970, far from any overflow. */
#define time_member(object, name) number_member((object), (name), 0, (int64_t)1 << 48)

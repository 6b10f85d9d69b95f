// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What snccl exported is recorded in the environment, so that a later step does not take it for
 * the user's own. The record is a list of "NAME:HASH:PREFIX,".
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "util/environment.h"

#define RECORD_VARIABLE "SNCCL_EXPORTED"
#define RECORD_MAX_ENTRIES 1024

struct record_entry {
	char name[256];
	uint32_t hash; /* of the value as exported */
	size_t prefix; /* how many bytes were put before an earlier value; 0 if there was none */
};

void record_write(FILE *record, const char *name, const char *value, size_t prefix);

/* Reads the next entry and moves past it. False at the end, or where the record is damaged. */
bool record_next(const char **record, struct record_entry *entry);

/* The value without snccl's part, which may be NULL. One that the user has changed stays whole. */
const char *record_undo(const struct record_entry *entry, const char *value);

/* Writes each variable of an array like environ, which may be NULL, with a NUL after it. */
void environment_write(const char *const *environment, FILE *out);

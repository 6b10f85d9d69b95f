// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The record: what "snccl why" reads of a user's steps. A file has one writer, so it needs no lock
 * on a shared file system. It holds the launch, and then lines of which each outdates those before.
 */
#pragma once

#include "model/event.h"
#include "output/sink.h"
#include "util/user.h"

#define RECORD_VERSION 1
#define RECORD_SUFFIX ".jsonl"

/* A file starts afresh once it has grown to this. */
#define RECORD_BYTES (256 * 1024)

#define RECORD_KEEP_DAYS 30
#define RECORD_KEEP_FILES 2000

/* For a value of the policy's "record" other than "off". */
const char *record_folder(const char *setting, const struct user *user);

/* -1 unless the folder is this user's, and is not writable for all. */
int record_open_folder(const char *folder, bool make);

/* A file is named CLUSTER.ID.JOB.STEP.UNIQUE.jsonl, with the ID that step_options has. */
struct record_file {
	const char *name;
	struct strings parts;
	int64_t written; /* in nanoseconds since 1970; only if they are sorted */
};

struct record_files {
	VEC(struct record_file);
};

/* Sorting them, with the newest first, asks the file server about each. */
struct record_files record_list(int folder, bool sorted);

/* One for each step. Zeroed, it has written nothing. */
struct record {
	const char *name;
	const char *launch;
	struct sink writer;
	struct sink pruner;
};

void record_put(struct record *record, const struct event *event, const struct user *user);

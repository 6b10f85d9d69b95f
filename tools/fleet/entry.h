// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds what snccl said in the lines that a syslog daemon or journalctl wrote. */
#pragma once

#include "util/text.h"

/*
 * Walks JSON text without building anything. jansson takes too long for a million lines, and gives
 * nothing of a line that syslog has cut. It still parses each distinct fault, once.
 */

/* A piece of a line. */
struct span {
	const char *at;
	size_t n;
};

/*
 * Each takes the next member or item from the text of an object or array. When they return false,
 * span_closed() tells whether that was its end. A member whose value is cut still has its key.
 */
bool span_next_member(struct span *object, struct span *key, struct span *value);
bool span_next_item(struct span *array, struct span *value);
bool span_closed(struct span rest);

/* The value of that member, or an empty span. */
struct span span_member(struct span object, const char *name);

/* A string without its quotes, and anything else as it is. */
struct span span_unquoted(struct span value);

/* The digits that a number or string starts with; 0 without any. */
int64_t span_number(struct span value);

static inline bool span_is(struct span span, const char *text)
{
	return span.n == strlen(text) && memcmp(span.at, text, span.n) == 0;
}

enum line_kind {
	LINE_READ,
	LINE_BROKEN,  /* it is snccl's, but cannot be understood */
	LINE_FOREIGN, /* another program's */
	LINE_FORGED,  /* the journal knows that its writer is not who it claims to be */
	LINE_KIND_COUNT,
};

/* The members of output/syslog_line.c's object, as JSON text. Those that a line lacks are empty. */
struct entry {
	enum line_kind kind;
	struct span whole; /* the object itself, and whatever follows it */
	struct span job;
	struct span step;
	struct span event;
	struct span written; /* "time" */
	struct span user;
	struct span outcome;
	struct span choice;
	struct span findings;
	struct span rails;
	struct span overrides;
	struct span faults;
	struct span nodes;
	int64_t time;	/* the log's, or else the entry's own; 0 if neither is credible */
	int64_t moment; /* the journal's or its own: those that depend on no zone */
	int64_t uid;	/* of its writer; 0 for root, and where the log does not tell */
};

/* What a log has put around a message. Zeroed, it is empty. */
struct envelope {
	struct span message;
	struct span header; /* may hold a time */
	bool tagged;	    /* as snccl's */
	bool foreign;	    /* it has another tag */
	int64_t time;	    /* these three are the journal's own knowledge */
	int64_t uid;
	bool other_program;
};

/* The entry points into the line, which may be changed. "now" is in seconds since 1970. */
struct entry entry_read(char *line, size_t length, int64_t now);

/*
 * journalctl's verbose, export and json-pretty give each field a line, in any order. So a record is
 * gathered until a line ends it. Adding returns false for a line that is no field.
 */
bool record_ends(const struct envelope *record, struct span line);
bool record_add(struct envelope *record, char *line, size_t length);
struct entry record_read(struct envelope record, int64_t now);

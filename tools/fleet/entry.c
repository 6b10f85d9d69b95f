// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/fleet/entry.h"

#include <ctype.h>

#include "tools/fleet/timestamp.h"

#define TAG "snccl"
#define RFC5424_TAG_WORD 4	 /* after the version, the time and the host */
#define LAST_SECOND 253402300799 /* of the year 9999 */

/* What a log has put around a message. */
struct envelope {
	bool tagged;	    /* as snccl's */
	struct span header; /* may hold a time */
	int64_t time;	    /* the journal's own */
};

/* "snccl:", "snccl[712]:", or RFC 5424's bare "snccl". A datagram may have "<12>" before it. */
static bool is_tag(struct span word)
{
	const char *priority_end = *word.at == '<' ? memchr(word.at, '>', word.n) : NULL;
	size_t skipped = priority_end ? priority_end + 1 - word.at : 0;
	const char *name = word.at + skipped;
	size_t rest = word.n - skipped;

	return rest >= strlen(TAG) && memcmp(name, TAG, strlen(TAG)) == 0 &&
	       (rest == strlen(TAG) || name[strlen(TAG)] == ':' || name[strlen(TAG)] == '[');
}

/*
 * After another program's tag comes text that a stranger may have chosen, such as a name that sshd
 * refused. Only the first word may end in a colon without being a tag, as pdsh writes it.
 */
static bool has_tag(struct span header)
{
	const char *end = header.at + header.n;
	bool rfc5424 = false;
	int words = 0;

	for (const char *at = header.at, *after; at < end; at = after + 1) {
		after = memchr(at, ' ', end - at);
		after = after ? after : end;
		if (after == at)
			continue;
		if (is_tag((struct span){ at, after - at }))
			return true;
		if (!words++)
			rfc5424 = after[-1] == '1' && (after - at == 1 || after[-2] == '>');
		else if (after[-1] == ':' || (rfc5424 && words == RFC5424_TAG_WORD))
			return false;
	}
	return false;
}

static struct span *member_of(struct entry *entry, struct span key)
{
	if (span_is(key, "job"))
		return &entry->job;
	if (span_is(key, "step"))
		return &entry->step;
	if (span_is(key, "event"))
		return &entry->event;
	if (span_is(key, "time"))
		return &entry->written;
	if (span_is(key, "user"))
		return &entry->user;
	if (span_is(key, "outcome"))
		return &entry->outcome;
	if (span_is(key, "choice"))
		return &entry->choice;
	if (span_is(key, "findings"))
		return &entry->findings;
	if (span_is(key, "rails"))
		return &entry->rails;
	if (span_is(key, "overrides"))
		return &entry->overrides;
	if (span_is(key, "faults"))
		return &entry->faults;
	return NULL;
}

/* The step's host list comes last, and is not needed, so syslog may have cut it. */
static bool take_members(struct span object, struct entry *entry)
{
	struct span key;
	struct span value;
	bool at_nodes = false;

	*entry = (struct entry){ 0 };
	while (span_next_member(&object, &key, &value)) {
		struct span *member = member_of(entry, key);

		if (member)
			*member = value;
		at_nodes = span_is(key, "nodes");
	}
	return (span_closed(object) || at_nodes || span_is(key, "nodes")) &&
	       span_unquoted(entry->job).n && (entry->outcome.n || entry->faults.n);
}

static enum line_kind read_message(struct span message, struct envelope envelope, int64_t now,
				   struct entry *entry)
{
	if (!take_members(message, entry))
		return envelope.tagged || entry->job.n ? LINE_BROKEN : LINE_FOREIGN;

	int64_t written = span_number(entry->written);
	if (written > LAST_SECOND)
		return LINE_BROKEN;
	entry->time = envelope.time;
	if (!entry->time && envelope.header.n)
		entry->time = timestamp_find(envelope.header, written ? written : now);
	if (entry->time <= 0 || entry->time > LAST_SECOND)
		entry->time = written;
	return LINE_READ;
}

/* Undoes the escapes that a JSON string puts on JSON text, in place. */
static struct span unescaped(char *text, size_t length)
{
	size_t kept = 0;

	for (size_t i = 0; i < length; i++) {
		i += text[i] == '\\' && i + 1 < length && strchr("\"\\/", text[i + 1]);
		text[kept++] = text[i];
	}
	return (struct span){ text, kept };
}

/* The journal writes a message that is not printable UTF-8 as an array of bytes. In place. */
static struct span from_bytes(char *text, size_t length)
{
	struct span rest = { text, length };
	size_t kept = 0;

	for (struct span byte; span_next_item(&rest, &byte);)
		text[kept++] = (char)span_number(byte);
	return (struct span){ text, kept };
}

static bool is_any(struct span key, const char *journal, const char *other, const char *third)
{
	return span_is(key, journal) || span_is(key, other) || span_is(key, third);
}

/* A record of "journalctl -o json", or of the JSON templates of rsyslog and syslog-ng. */
static enum line_kind read_record(char *line, size_t length, int64_t now, struct entry *entry)
{
	struct span object = { line, length };
	struct envelope envelope = { 0 };
	struct span message = { 0 };

	for (struct span key, value; span_next_member(&object, &key, &value);) {
		value = span_unquoted(value);
		if (is_any(key, "MESSAGE", "message", "msg")) {
			message = value;
		} else if (is_any(key, "SYSLOG_IDENTIFIER", "PROGRAM", "syslogtag")) {
			if (!value.n || !is_tag(value))
				return LINE_FOREIGN;
			envelope.tagged = *line == '{';
		} else if (span_is(key, "__REALTIME_TIMESTAMP")) {
			envelope.time = span_number(value) / 1000000;
		} else if (is_any(key, "@timestamp", "ISODATE", "timereported")) {
			envelope.header = value;
		}
	}
	if (message.n > 1 && *message.at == '[' && message.at[-1] != '"')
		message = from_bytes(line + (message.at - line), message.n);
	else if (message.n)
		message = unescaped(line + (message.at - line), message.n);
	return read_message(message, envelope, now, entry);
}

enum line_kind entry_read(char *line, size_t length, int64_t now, struct entry *entry)
{
	/* Indentation, a byte order mark, or the separator of "journalctl -o json-seq". */
	for (; length && !isgraph((unsigned char)*line); length--)
		line++;

	const char *brace = memchr(line, '{', length);
	struct span header = { line, brace ? (size_t)(brace - line) : length };
	struct span message = { line + header.n, length - header.n };
	struct span first = message;
	struct span key;

	if (has_tag(header))
		return read_message(message, (struct envelope){ true, .header = header }, now,
				    entry);
	/* json-sse puts "data: " before a record. json-pretty gives the message a line of its own,
	 * as verbose and export do. */
	if (length && *line == '"')
		return read_record(line, length, now, entry);
	if (header.n && !span_is(header, "MESSAGE=") && !span_is(header, "data: "))
		return LINE_FOREIGN;
	span_next_member(&first, &key, &(struct span){ 0 });
	/* The journal's keys are in capitals, and a tool on the way may have sorted snccl's. */
	if (span_is(key, "job") ||
	    (key.n && islower((unsigned char)*key.at) && take_members(message, entry)))
		return read_message(message, (struct envelope){ 0 }, now, entry);
	return read_record(line + header.n, message.n, now, entry);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/fleet/entry.h"

#include <ctype.h>
#include <time.h>

#define TAG "snccl"
#define RFC5424_TAG_WORD 4 /* after the version, the time and the host */

#define DIGITS "0123456789"
#define EPOCH_DIGITS 10
#define DAY ((int64_t)86400)
#define EARLIEST 1577836800  /* 2020, before any release */
#define MOST_AHEAD (2 * DAY) /* of this host's clock, as a wrong zone can put a time */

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
		after = memchr(at, ' ', end - at) ?: end;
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

/* The step's host list comes last, and syslog may have cut a long one. */
static bool take_members(struct span object, struct entry *entry)
{
	const struct {
		const char *key;
		struct span *value;
	} members[] = {
		{ "job", &entry->job },	      { "step", &entry->step },
		{ "event", &entry->event },   { "time", &entry->written },
		{ "user", &entry->user },     { "outcome", &entry->outcome },
		{ "choice", &entry->choice }, { "findings", &entry->findings },
		{ "rails", &entry->rails },   { "overrides", &entry->overrides },
		{ "faults", &entry->faults }, { "nodes", &entry->nodes },
	};
	struct span key;
	bool at_nodes = false;

	entry->whole = object;
	for (struct span value; span_next_member(&object, &key, &value);) {
		for (size_t i = 0; i < COUNT(members); i++)
			if (*key.at == *members[i].key && span_is(key, members[i].key))
				*members[i].value = value;
		at_nodes = span_is(key, "nodes");
	}
	return (span_closed(object) || at_nodes || span_is(key, "nodes")) &&
	       span_unquoted(entry->job).n &&
	       (entry->event.n || entry->outcome.n || entry->faults.n);
}

static int two_digits(const char *at)
{
	return (*at == ' ' ? 0 : *at - '0') * 10 + at[1] - '0';
}

/* mktime() looks at the zone's file on every call. An offset holds for a quarter of an hour. */
static int64_t from_local(struct tm fields)
{
	static struct tm local;
	static time_t quarter = -1;
	time_t as_utc = timegm(&fields);

	if (as_utc / 900 != quarter) {
		quarter = as_utc / 900;
		localtime_r(&as_utc, &local);
		localtime_r(&(time_t){ as_utc - local.tm_gmtoff }, &local);
	}
	return as_utc - local.tm_gmtoff;
}

/* From what follows "2026-01-05T09:30:12": ".123456+01:00", "+0100", "Z", " UTC" or no zone. */
static int64_t iso_time(struct tm fields, const char *rest)
{
	struct tm zone = { 0 };

	rest += strspn(rest, "." DIGITS);
	if (*rest == ' ' ? text_after(rest, " UTC") : strptime(rest, "%z", &zone))
		return timegm(&fields) - zone.tm_gmtoff;
	return from_local(fields);
}

/* "Jan  5 09:30:12". The zone of the host that wrote it may be a day ahead. */
static int64_t bsd_time(struct tm fields, const char *date, int64_t not_after)
{
	/* strptime() is too slow for a million lines. */
	static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	const char *month = memmem(months, strlen(months), date, 3);
	struct tm latest;

	if (!month || strspn(date + 3, " " DIGITS) < strlen("  5 09") ||
	    !gmtime_r(&(time_t){ not_after + 2 * DAY }, &latest))
		return 0;
	fields.tm_mon = (int)(month - months) / 3;
	fields.tm_mday = two_digits(date + 4);
	fields.tm_year = latest.tm_year - (fields.tm_mon * 32 + fields.tm_mday >
					   latest.tm_mon * 32 + latest.tm_mday);
	return from_local(fields);
}

/*
 * The first time in the header, in seconds since 1970, or 0 if it has none. A time without a zone
 * is local. One without a year gets the latest that does not put it days after "not_after".
 */
static int64_t timestamp_find(struct span header, int64_t not_after)
{
	const size_t bsd_date = strlen("Jan  5 ");
	const size_t iso_date = strlen("2026-01-05T");

	if (strspn(header.at, DIGITS) == EPOCH_DIGITS && header.at[EPOCH_DIGITS] == '.')
		return span_number(header);
	for (size_t i = bsd_date; i + strlen("09:30:12") <= header.n; i++) {
		const char *at = header.at + i;

		if (at[2] != ':' || at[5] != ':' || !isdigit((unsigned char)at[7]))
			continue;

		struct tm fields = { two_digits(at + 6), two_digits(at + 3),
				     .tm_hour = two_digits(at) };
		if (i >= iso_date && strptime(at - iso_date, "%F", &fields) == at - 1)
			return iso_time(fields, at + strlen("09:30:12"));
		if (isupper((unsigned char)*(at - bsd_date)))
			return bsd_time(fields, at - bsd_date, not_after);
	}
	return 0;
}

/* A host whose clock is wrong still tells of real faults, so only the time is left out. */
static int64_t credible(int64_t time, int64_t otherwise, int64_t now)
{
	return time >= EARLIEST && time <= now + MOST_AHEAD ? time : otherwise;
}

struct entry record_read(struct envelope record, int64_t now)
{
	struct entry entry = { LINE_FOREIGN, .uid = record.uid };

	if (record.foreign || !take_members(record.message, &entry)) {
		if (!record.foreign && (record.tagged || entry.job.n))
			entry.kind = LINE_BROKEN;
		return entry;
	}

	int64_t written = span_number(entry.written);
	int64_t logged = record.time;
	if (!logged && record.header.n)
		logged = timestamp_find(record.header, credible(written, now, now));
	entry.time = credible(logged, credible(written, 0, now), now);
	entry.moment = record.time ? record.time : written;
	/* Root may be a daemon that relays other hosts' lines. */
	entry.kind = record.other_program && record.uid ? LINE_FORGED : LINE_READ;
	return entry;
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

/* A field of the journal, or of the JSON templates of rsyslog and syslog-ng. */
static void take_field(struct envelope *record, struct span key, struct span value)
{
	if (is_any(key, "MESSAGE", "message", "msg")) {
		record->message = value;
	} else if (is_any(key, "SYSLOG_IDENTIFIER", "PROGRAM", "syslogtag")) {
		record->tagged = value.n && is_tag(value);
		record->foreign = !record->tagged;
	} else if (span_is(key, "__REALTIME_TIMESTAMP")) {
		record->time = span_number(value) / 1000000;
	} else if (span_is(key, "_UID")) {
		record->uid = span_number(value);
	} else if (span_is(key, "_COMM")) {
		record->other_program |= !span_is(value, TAG);
	} else if (span_is(key, "_EXE")) {
		record->other_program |= !memmem(value.at, value.n, "/" TAG, strlen("/" TAG));
	}
}

static void take_json(struct envelope *record, char *text, size_t length)
{
	struct span object = { text, length };

	for (struct span key, value; span_next_member(&object, &key, &value);) {
		char *bytes = text + (value.at - text);

		if (is_any(key, "@timestamp", "ISODATE", "timereported"))
			record->header = value;
		if (is_any(key, "MESSAGE", "message", "msg"))
			value = *bytes == '[' ? from_bytes(bytes, value.n) :
						unescaped(bytes, value.n);
		take_field(record, key, span_unquoted(value));
	}
}

/* The NAME of a line "NAME=value", or an empty span. */
static struct span field_name(struct span line)
{
	size_t length = 0;

	while (isupper((unsigned char)line.at[length]) || isdigit((unsigned char)line.at[length]) ||
	       line.at[length] == '_')
		length++;
	return (struct span){ line.at, length < line.n && line.at[length] == '=' ? length : 0 };
}

bool record_ends(const struct envelope *record, struct span line)
{
	struct span name = field_name(line);

	if (*line.at == '"')
		span_next_member(&line, &name, &(struct span){ 0 });
	return !name.n || (span_is(name, "__CURSOR") && *line.at == '_') ||
	       (span_is(name, "MESSAGE") && record->message.n);
}

bool record_add(struct envelope *record, char *line, size_t length)
{
	struct span name = field_name((struct span){ line, length });
	const char *before = record->message.at;

	while (length && isspace((unsigned char)line[length - 1]))
		length--;
	if (*line == '"')
		take_json(record, line, length);
	else if (name.n)
		take_field(record, name, (struct span){ line + name.n + 1, length - name.n - 1 });
	if (record->message.at != before)
		record->message.at = text_slice(record->message.at, record->message.n);
	record->header.n = 0;
	return name.n || *line == '"';
}

struct entry entry_read(char *line, size_t length, int64_t now)
{
	/* A byte order mark, or the separator of "journalctl -o json-seq". */
	for (; length && !isgraph((unsigned char)*line); length--)
		line++;

	const char *brace = memchr(line, '{', length);
	struct span header = { line, brace ? (size_t)(brace - line) : length };
	struct envelope record = { { line + header.n, length - header.n },
				   header,
				   .tagged = has_tag(header) };
	struct span object = record.message;
	struct span key;

	if (record.tagged)
		return record_read(record, now);
	/* json-sse puts "data: " before a record. */
	if (header.n && !span_is(header, "data: "))
		return (struct entry){ .kind = LINE_FOREIGN };
	span_next_member(&object, &key, &(struct span){ 0 });
	/* The journal's keys are in capitals, and a tool on the way may have sorted snccl's. */
	if (!span_is(key, "job") && !(key.n && islower((unsigned char)*key.at) &&
				      take_members(record.message, &(struct entry){ 0 }))) {
		record = (struct envelope){ 0 };
		take_json(&record, line + header.n, length - header.n);
	}
	return record_read(record, now);
}

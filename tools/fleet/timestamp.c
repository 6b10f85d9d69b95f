// SPDX-License-Identifier: GPL-2.0-or-later
/* The times that syslog daemons and journalctl put before a message. */
#include <ctype.h>
#include <time.h>

#include "tools/fleet/entry.h"

#define DAY ((int64_t)86400)
#define EPOCH_DIGITS 10

/* In the shape, 9 stands for a digit, _ for a digit or a space, and ? for anything. */
static bool has_shape(const char *at, const char *end, const char *shape)
{
	for (; *shape; shape++, at++) {
		if (at == end)
			return false;

		bool digit = isdigit((unsigned char)*at);
		if (!(*shape == '9' ? digit :
		      *shape == '_' ? digit || *at == ' ' :
				      *shape == '?' || *shape == *at))
			return false;
	}
	return true;
}

static int number_at(const char *at, size_t digits)
{
	return *at == ' ' ? at[1] - '0' : (int)span_number((struct span){ at, digits });
}

static struct tm clock_at(const char *at)
{
	return (struct tm){ .tm_hour = number_at(at, 2),
			    .tm_min = number_at(at + 3, 2),
			    .tm_sec = number_at(at + 6, 2) };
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

/* "2026-01-05T09:30:12.123456+01:00". journalctl may leave the zone's colon out, or write "UTC". */
static int64_t iso_time(const char *at, const char *end)
{
	struct tm fields = clock_at(at + strlen("2026-01-05T"));

	fields.tm_year = number_at(at, 4) - 1900;
	fields.tm_mon = number_at(at + 5, 2) - 1;
	fields.tm_mday = number_at(at + 8, 2);
	at += strlen("2026-01-05T09:30:12");
	while (has_shape(at, end, ".") || has_shape(at, end, "9"))
		at++;
	if (has_shape(at, end, "Z") || has_shape(at, end, " UTC"))
		return timegm(&fields);
	if (!has_shape(at, end, "+99?9") && !has_shape(at, end, "-99?9"))
		return from_local(fields);

	const char *minutes = at + 3 + has_shape(at + 3, end, ":99");
	int offset = number_at(at + 1, 2) * 3600 + number_at(minutes, 2) * 60;
	return timegm(&fields) - (*at == '-' ? -offset : offset);
}

/* "Jan  5 09:30:12". The zone of the host that wrote it may be a day ahead. */
static int64_t bsd_time(const char *at, int64_t not_after)
{
	static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	const char *month = memmem(months, strlen(months), at, 3);
	struct tm fields = clock_at(at + strlen("Jan  5 "));
	struct tm latest;

	if (!month || !gmtime_r(&(time_t){ not_after + 2 * DAY }, &latest))
		return 0;
	fields.tm_mon = (int)(month - months) / 3;
	fields.tm_mday = number_at(at + 4, 2);
	fields.tm_year = latest.tm_year - (fields.tm_mon * 32 + fields.tm_mday >
					   latest.tm_mon * 32 + latest.tm_mday);
	return from_local(fields);
}

int64_t timestamp_find(struct span header, int64_t not_after)
{
	const char *end = header.at + header.n;

	if (has_shape(header.at, end, "9999999999."))
		return span_number((struct span){ header.at, EPOCH_DIGITS });
	for (const char *at = header.at; at < end; at++) {
		if (has_shape(at, end, "9999-99-99?99:99:99"))
			return iso_time(at, end);
		if (isupper((unsigned char)*at) && has_shape(at, end, "??? _9 99:99:99"))
			return bsd_time(at, not_after);
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/path.h"

#define SMALL 8
#define LARGE 65536
#define PINGS 101
#define PINGS_MS 30
/* A stream doubles until it lasts the longer time. Below the shorter, its rate means little. */
#define STREAM_COUNTS_SECONDS 0.01
#define STREAM_ENDS_SECONDS 0.05

struct result path_reach(struct path *path)
{
	struct result result = { .outcome = OUTCOME_PASSED };

	if (!path->send(path, SMALL, &result.why))
		result.outcome = OUTCOME_DEAD;
	else if (!path->send(path, LARGE, &result.why))
		result.outcome = OUTCOME_TOO_LARGE;
	return result;
}

static bool timed_send(struct path *path, uint64_t bytes, double *seconds, struct result *result)
{
	int64_t start = clock_ns();
	bool sent = path->send(path, bytes, &result->why);

	*seconds = (double)(clock_ns() - start) / 1e9;
	result->outcome = sent ? OUTCOME_PASSED : OUTCOME_STALLED;
	return sent;
}

struct result path_latency(struct path *path)
{
	struct result result = { 0 };
	int64_t end = clock_ms() + PINGS_MS;
	double seconds[PINGS];
	size_t count = 0;

	do {
		if (!timed_send(path, SMALL, &seconds[count++], &result))
			return result;
	} while (count < PINGS && clock_ms() < end);
	qsort(seconds, count, sizeof(*seconds), lower_first);
	result.micros = seconds[count / 2] * 1e6;
	return result;
}

struct result path_bandwidth(struct path *path)
{
	struct result result = { 0 };
	double seconds = 0;

	for (uint64_t bytes = LARGE; seconds < STREAM_ENDS_SECONDS; bytes *= 2) {
		if (!timed_send(path, bytes, &seconds, &result))
			break;
		if (seconds >= STREAM_COUNTS_SECONDS)
			result.gbps = MAX(result.gbps, (double)bytes * 8 / seconds / 1e9);
	}
	return result;
}

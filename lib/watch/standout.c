// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the ports that stay up, but lose or repeat far more packets than the step's others. */
#include "watch/history.h"

/* A port stands out with so many times its peers' count. */
#define FACTOR 10

/* A port with less than this part of the busiest one's bytes is no measure for the others. */
#define IDLE_PART 100

/* What slows no step: so many in all, and one more for each so many bytes. */
static const struct {
	uint64_t count;
	uint64_t bytes;
} allowed[] = {
	[TALLY_LOSSES] = { 100, 1000000000000 },
	[TALLY_RETRANSMISSIONS] = { 1000, 10000000000 },
};

struct numbers {
	VEC(uint64_t);
};

static int by_size(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Of sorted numbers. It is the lower one, so that either of two can stand out from the other. */
static uint64_t median(struct numbers numbers)
{
	return numbers.n ? numbers.at[(numbers.n - 1) / 2] : 0;
}

static uint64_t or_zero(uint64_t count)
{
	return count == UNKNOWN_COUNT ? 0 : count;
}

static uint64_t sent_by(const struct standout *candidate)
{
	return or_zero(candidate->port->counts[TALLY_SENT]);
}

static struct standouts above_the_rest(struct standouts all, enum port_count which)
{
	struct standouts high = { 0 };
	struct numbers counts = { 0 };
	struct numbers bytes = { 0 };
	uint64_t busiest = 0;
	uint64_t worst = 0;

	EACH(each, all) {
		busiest = MAX(busiest, sent_by(each));
		worst = MAX(worst, each->count);
	}
	if (worst < allowed[which].count)
		return high;
	EACH(each, all)
		if (each->port->counts[TALLY_SENT] >= busiest / IDLE_PART) {
			PUSH(counts, each->count);
			PUSH(bytes, sent_by(each));
		}
	SORT(counts, by_size);
	SORT(bytes, by_size);
	EACH(each, all) {
		uint64_t busier = median(bytes) ? MAX(sent_by(each) / median(bytes), 1) : 1;

		if (each->count >= allowed[which].count + sent_by(each) / allowed[which].bytes &&
		    each->count / FACTOR / busier >= median(counts))
			PUSH(high, (struct standout){ each->port, each->count, median(counts) });
	}
	return high;
}

/* The rail has the sorted counts of all ports of that name. */
static bool is_source(enum port_count which, uint64_t count, struct numbers rail)
{
	/* A sick port repeats about as many as all that it talks to together. */
	if (which == TALLY_RETRANSMISSIONS)
		return count > *LAST(rail) / 3 * 2;
	/* A cut-through switch passes damaged frames on, so a whole rail counts some of them. */
	return count / FACTOR >= median(rail) || *LAST(rail) / FACTOR < median(rail);
}

struct standouts standouts_find(struct port_tallies tallies, enum port_count which, bool timeouts)
{
	VEC(struct numbers) rails = { 0 };
	struct standouts all = { 0 };
	struct index names = { 0 };

	EACH(port, tallies) {
		size_t number = index_of_text(&names, port->name);
		uint64_t count = count_add(port->counts[which],
					   timeouts ? or_zero(port->counts[TALLY_TIMEOUTS]) : 0);

		if (number == rails.n)
			PUSH(rails, (struct numbers){ 0 });
		if (count != UNKNOWN_COUNT) {
			PUSH(all, (struct standout){ port, .count = count });
			PUSH(rails.at[number], count);
		}
	}

	struct standouts high = above_the_rest(all, which);
	for (size_t i = 0; high.n && i < rails.n; i++)
		SORT(rails.at[i], by_size);
	KEEP(each, high,
	     is_source(which, each->count, rails.at[index_of_text(&names, each->port->name)]));
	return high;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/standout.h"

#include <sys/param.h>

#include "util/index.h"

/* A port stands out with so many times its peers' count. */
#define FACTOR 10

/* A port with less than this part of the busiest one's bytes is no measure for the others. */
#define IDLE_PART 100

/* What slows no step: so many in all, and one more for each so many bytes. */
struct allowance {
	uint64_t count;
	uint64_t bytes;
};

static const struct allowance few_losses = { 100, 1000000000000 };
static const struct allowance few_retransmissions = { 1000, 10000000000 };

struct numbers {
	VEC(uint64_t);
};

static int by_size(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The lower one, so that either of two can stand out from the other. It sorts the numbers. */
static uint64_t median(struct numbers numbers)
{
	SORT(numbers, by_size);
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

static struct standouts above_the_rest(struct standouts all, struct allowance allowed)
{
	struct standouts high = { 0 };
	struct numbers counts = { 0 };
	struct numbers bytes = { 0 };
	uint64_t busiest = 0;

	EACH(each, all)
		busiest = MAX(busiest, sent_by(each));
	EACH(each, all)
		if (each->port->counts[TALLY_SENT] >= busiest / IDLE_PART) {
			PUSH(counts, each->count);
			PUSH(bytes, sent_by(each));
		}

	uint64_t usual = median(counts);
	uint64_t usual_bytes = median(bytes);
	EACH(each, all) {
		uint64_t busier = usual_bytes ? MAX(sent_by(each) / usual_bytes, 1) : 1;

		if (each->count >= allowed.count + sent_by(each) / allowed.bytes &&
		    each->count / FACTOR / busier >= usual)
			PUSH(high, (struct standout){ each->port, each->count, usual });
	}
	return high;
}

/* The counts of the ports of one name. */
struct rail {
	uint64_t median;
	uint64_t most;
	struct numbers counts;
};

static struct rail *rails_of(struct standouts all, struct index *names)
{
	VEC(struct rail) rails = { 0 };

	EACH(each, all) {
		size_t number = index_of_text(names, each->port->name);

		if (number == rails.n)
			PUSH(rails, (struct rail){ 0 });
		PUSH(rails.at[number].counts, each->count);
	}
	EACH(rail, rails) {
		rail->median = median(rail->counts);
		rail->most = *LAST(rail->counts);
	}
	return rails.at;
}

/* A cut-through switch passes damaged frames on, so that a whole rail counts some of them. */
static bool is_source(const struct rail *rail, uint64_t count)
{
	return count / FACTOR >= rail->median || rail->most / FACTOR < rail->median;
}

struct standouts standouts_by_losses(struct port_tallies tallies)
{
	struct standouts all = { 0 };
	struct index names = { 0 };

	EACH(port, tallies)
		if (port->counts[TALLY_LOSSES] != UNKNOWN_COUNT)
			PUSH(all, (struct standout){ port, .count = port->counts[TALLY_LOSSES] });

	struct standouts high = above_the_rest(all, few_losses);
	const struct rail *rails = rails_of(all, &names);
	KEEP(each, high, is_source(&rails[index_of_text(&names, each->port->name)], each->count));
	return high;
}

struct standouts standouts_by_retransmissions(struct port_tallies tallies, bool step_failed)
{
	struct standouts all = { 0 };
	struct index names = { 0 };

	EACH(port, tallies) {
		uint64_t count = count_add(port->counts[TALLY_RETRANSMISSIONS],
					   step_failed ? 0 : or_zero(port->counts[TALLY_TIMEOUTS]));

		if (count != UNKNOWN_COUNT)
			PUSH(all, (struct standout){ port, .count = count });
	}

	struct standouts high = above_the_rest(all, few_retransmissions);
	const struct rail *rails = rails_of(all, &names);
	/* A sick port counts about as many as all that it talks to together. */
	KEEP(each, high, each->count > rails[index_of_text(&names, each->port->name)].most / 3 * 2);
	return high;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/sink.h"

#include <unistd.h>

#include "tests/unit/test.h"
#include "util/clock.h"

static int gate[2];
static char written[256];
static size_t count;

/* It stalls until the gate is closed. */
static void write_when_let(struct strings lines, int detail)
{
	char byte;

	if (read(gate[0], &byte, 1) == 0)
		written[count++] = (char)(*lines.at[0] + detail);
}

TEST(a_stalled_sink_holds_up_nobody_keeps_its_order_and_does_not_grow)
{
	static struct sink sink = { .write = write_when_let };

	ck_assert(pipe(gate) == 0);
	for (int i = 0; i < 200; i++)
		sink_put(&sink, text_split("a", " "), i % 3);
	ck_assert(!sink_flush(&sink, clock_ms()));
	close(gate[1]);
	ck_assert(sink_flush(&sink, NEVER));
	ck_assert_uint_eq(count, 64);
	assert_contains(written,
			"abcabcabcabcabcabcabcabcabcabcabcabcabcabcabcabcabcabcabcabcabca");
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/sink.h"

#include "util/clock.h"

#define MOST_WAITING 64

struct delivery {
	struct arena arena; /* holds it, and the next delivery frees it */
	struct sink *sink;
	struct delivery *before;
	struct timed_call *call;
	struct strings lines;
	int detail;
};

static void deliver(void *data)
{
	const struct delivery *delivery = data;
	struct arena scratch = { 0 };

	if (delivery->before) {
		timed_call_wait(delivery->before->call, NEVER);
		scratch = delivery->before->arena;
	}

	struct arena *outer = mem_use(&scratch);
	delivery->sink->write(delivery->lines, delivery->detail);
	delivery->sink->waiting--;
	mem_use(outer);
	mem_free(&scratch);
}

void sink_put(struct sink *sink, struct strings lines, int detail)
{
	if (!lines.n || sink->waiting == MOST_WAITING)
		return;

	struct arena arena = { 0 };
	struct arena *outer = mem_use(&arena);
	struct delivery *delivery = NEW(struct delivery);

	*delivery = (struct delivery){ .sink = sink, .before = sink->last, .detail = detail };
	EACH(line, lines)
		PUSH(delivery->lines, text_copy(*line));
	sink->waiting++;
	sink->last = delivery;
	delivery->call = timed_call_start(deliver, delivery);
	delivery->arena = arena;
	mem_use(outer);
}

bool sink_flush(struct sink *sink, int64_t deadline)
{
	return !sink->last || timed_call_wait(sink->last->call, deadline);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/reading.h"

#include <sys/param.h>

/*
 * These are the limits of NVSentinel's NIC health monitor. It takes the one for symbol errors from
 * the bit error rate of 1e-12 that the InfiniBand specification allows.
 */
const struct counter_rule counter_rules[COUNTER_COUNT] = {
	[COUNTER_LINK_DOWNED] = { "counters/link_downed", "lost link", 0, 60 },
	[COUNTER_CARRIER_DOWN] = { "carrier_down_count", "lost carrier", 0, 60 },
	[COUNTER_SYMBOL_ERRORS] = { "counters/symbol_error", "symbol error", 120, 3600 },
	[COUNTER_RECOVERIES] = { "counters/link_error_recovery", "link recovery event", 5, 60 },
	[COUNTER_INTEGRITY_ERRORS] = { "counters/local_link_integrity_errors",
				       "link integrity error", 0, 60 },
	[COUNTER_OVERRUNS] = { "counters/excessive_buffer_overrun_errors", "buffer overrun", 0,
			       60 },
};

uint64_t counter_growth(uint64_t before, uint64_t after)
{
	return after != UNKNOWN_COUNT && after > before ? after - before : 0;
}

uint64_t link_losses(const struct link_files *files, const struct link_reading *before,
		     const struct link_reading *after)
{
	uint64_t count = before->counts[COUNTER_LINK_DOWNED];
	uint64_t downed = counter_growth(count, after->counts[COUNTER_LINK_DOWNED]);
	uint64_t carrier = counter_growth(before->counts[COUNTER_CARRIER_DOWN],
					  after->counts[COUNTER_CARRIER_DOWN]);

	/* IPoIB also loses its carrier while the link is fine, so it is only the second witness. */
	if (files->infiniband && count != LINK_DOWNED_TOP && count != UNKNOWN_COUNT)
		return downed;
	return MAX(downed, carrier);
}

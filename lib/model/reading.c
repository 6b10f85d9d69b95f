// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/reading.h"

/*
 * The limits are those of NVSentinel's NIC health monitor. It takes the one for symbol errors from
 * the bit error rate of 1e-12 that the InfiniBand specification allows. Where a counter has several
 * files, they are those of mlx5, bnxt_re, ionic and rxe.
 */
const struct counter_rule counter_rules[COUNTER_COUNT] = {
	[COUNTER_LINK_DOWNED] = { { "counters/link_downed" }, .top = UINT8_MAX, "lost link" },
	[COUNTER_CARRIER_DOWN] = { { "carrier_down_count" }, .of_interface = true },
	[COUNTER_SYMBOL_ERRORS] = { { "counters/symbol_error" },
				    .top = UINT16_MAX,
				    "symbol error",
				    120,
				    3600 },
	[COUNTER_RECOVERIES] = { { "counters/link_error_recovery" },
				 .top = UINT8_MAX,
				 "link recovery event",
				 5,
				 60 },
	[COUNTER_INTEGRITY_ERRORS] = { { "counters/local_link_integrity_errors" },
				       .top = 15,
				       "link integrity error",
				       0,
				       60 },
	[COUNTER_OVERRUNS] = { { "counters/excessive_buffer_overrun_errors" },
			       .top = 15,
			       "buffer overrun",
			       0,
			       60 },
	[COUNTER_RECEIVE_ERRORS] = { { "counters/port_rcv_errors" },
				     .top = UINT16_MAX,
				     "receive error",
				     .tally = TALLY_LOSSES },
	[COUNTER_DISCARDS] = { { "counters/port_xmit_discards" },
			       .top = UINT16_MAX,
			       "discard",
			       .tally = TALLY_LOSSES },
	/* This is ethtool's rx_crc_errors_phy, without the wait for the kernel's network lock. */
	[COUNTER_CRC_ERRORS] = { { "statistics/rx_crc_errors" },
				 .of_interface = true,
				 .tally = TALLY_LOSSES },
	[COUNTER_NAKS] = { { "hw_counters/packet_seq_err", "hw_counters/seq_err_naks_rcvd",
			     "hw_counters/req_rx_pkt_seq_err", "hw_counters/rcvd_seq_err" },
			   .tally = TALLY_RETRANSMISSIONS },
	[COUNTER_GAPS] = { { "hw_counters/out_of_sequence", "hw_counters/oos_drop_count",
			     "hw_counters/resp_rx_outouf_seq", "hw_counters/out_of_seq_request" },
			   .tally = TALLY_RETRANSMISSIONS },
	[COUNTER_TIMEOUTS] = { { "hw_counters/local_ack_timeout_err", "hw_counters/to_retransmits",
				 "hw_counters/tx_rdma_ack_timeout",
				 "hw_counters/completer_retry_err" },
			       .tally = TALLY_TIMEOUTS },
	[COUNTER_EARLY_TIMEOUTS] = { { "hw_counters/roce_adp_retrans" }, .tally = TALLY_TIMEOUTS },
	[COUNTER_SENT] = { { SENT_WORDS_FILE, "hw_counters/tx_bytes",
			     "hw_counters/tx_rdma_ucast_bytes" },
			   .tally = TALLY_SENT },
};

bool counter_is_full(enum link_counter counter, uint64_t count)
{
	return count && count == counter_rules[counter].top;
}

uint64_t counter_growth(uint64_t before, uint64_t after)
{
	if (before == UNKNOWN_COUNT || after == UNKNOWN_COUNT)
		return 0;
	return after < before ? after : after - before;
}

uint64_t link_losses(const struct link_files *files, const struct link_reading *before,
		     const struct link_reading *after)
{
	uint64_t count = before->counts[COUNTER_LINK_DOWNED];
	uint64_t downed = counter_growth(count, after->counts[COUNTER_LINK_DOWNED]);
	uint64_t carrier = counter_growth(before->counts[COUNTER_CARRIER_DOWN],
					  after->counts[COUNTER_CARRIER_DOWN]);

	/* IPoIB also loses its carrier while the link is fine, so it is only the second witness. */
	if (files->infiniband && !counter_is_full(COUNTER_LINK_DOWNED, count) &&
	    count <= after->counts[COUNTER_LINK_DOWNED] && count != UNKNOWN_COUNT)
		return downed;
	return MAX(downed, carrier);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The report's warnings. A rule that needs an unknown count stays silent. */
#include "watch/traffic.h"

/* A rail is idle with less than this part of what the node's busiest has sent. */
#define IDLE_PART 100

/* The data went over TCP if RDMA carried less than this part of it. */
#define RDMA_PART 10

static const char *priorities_text(int bits)
{
	struct strings numbers = { 0 };

	for (int i = 0; i < PRIORITY_COUNT; i++)
		if (bits >> i & 1)
			PUSH(numbers, fmt("%d", i));
	return strings_join(numbers, " or ");
}

/* The priority that the step's class maps to, or failing that any lossless one. */
static int priorities_wanted(const struct rail_tally *rail)
{
	return rail->priority != NO_PRIORITY ? 1 << rail->priority : rail->lossless;
}

/* The priority that the bytes took instead, or NO_PRIORITY if they did not miss theirs. */
static int stray_priority(const struct rail_tally *rail)
{
	int wanted = priorities_wanted(rail);
	int stray = NO_PRIORITY;
	uint64_t on_wanted = 0;

	if (!rail->roce || !wanted || rail->sent == UNKNOWN_COUNT || rail->sent < NOTABLE_BYTES)
		return NO_PRIORITY;
	for (int i = 0; i < PRIORITY_COUNT; i++) {
		if (rail->priorities[i] == UNKNOWN_COUNT)
			return NO_PRIORITY;
		if (wanted >> i & 1)
			on_wanted = count_add(on_wanted, rail->priorities[i]);
		else if (stray == NO_PRIORITY || rail->priorities[i] > rail->priorities[stray])
			stray = i;
	}
	/* Some cards update these counters late, so the bytes must show up elsewhere too. */
	if (stray == NO_PRIORITY || on_wanted >= rail->sent / 2 ||
	    rail->priorities[stray] < rail->sent / 2)
		return NO_PRIORITY;
	return stray;
}

static const char *priority_remedy(const struct rail_tally *rail)
{
	if (rail->trusts_pcp)
		return "the card ignores DSCP, so have its trust mode set to dscp";
	if (rail->dscp == NO_DSCP)
		return "no NCCL_IB_TC is set, so choose the fabric's profile, such as roce-dscp26";
	return NULL;
}

/* One finding names all of a node's rails that went wrong as the first did. */
static void judge_priorities(const struct traffic_report *report, struct findings *findings)
{
	const struct rail_tally *first = NULL;
	struct strings names = { 0 };

	EACH(rail, report->rails) {
		if (stray_priority(rail) == NO_PRIORITY)
			continue;
		first = first ? first : rail;
		if (stray_priority(rail) == stray_priority(first) &&
		    priorities_wanted(rail) == priorities_wanted(first))
			PUSH(names, rail->name);
	}
	if (!first)
		return;
	FIND(findings, FINDING_PRIORITY_MISSED, report->node,
	     fmt("%s sent on priority %d", strings_join(names, ","), stray_priority(first)),
	     first->priority != NO_PRIORITY ?
		     fmt("DSCP %d belongs on priority %d", first->dscp, first->priority) :
		     fmt("only priority %s is lossless", priorities_text(first->lossless)),
	     priority_remedy(first));
}

/* NCCL needs no more rails than the step has GPUs. One whose count is unknown passes for busy. */
static void judge_rails(const struct traffic_report *report, struct findings *findings)
{
	struct strings idle = { 0 };
	uint64_t busiest = 0;
	int due = 0;
	int busy = 0;

	EACH(rail, report->rails)
		if (rail->due && rail->sent != UNKNOWN_COUNT)
			busiest = MAX(busiest, rail->sent);
	EACH(rail, report->rails) {
		due += rail->due;
		busy += rail->due && rail->sent >= busiest / IDLE_PART;
		if (rail->due && rail->sent < busiest / IDLE_PART)
			PUSH(idle, rail->name);
	}
	if (busiest >= NOTABLE_BYTES && busy < MIN(due, report->gpus))
		FIND(findings, FINDING_RAIL_IDLE, report->node,
		     fmt("%s stayed idle", strings_join(idle, ",")),
		     "the other rails carried all the data");
}

/* Collectives receive about as much as they send. Checkpoints and data sets go one way. */
static uint64_t exchanged(const struct interface_tally *interface)
{
	bool known = interface->sent != UNKNOWN_COUNT && interface->received != UNKNOWN_COUNT;

	return known ? MIN(interface->sent, interface->received) : 0;
}

/* The interface that carried the most, if the step's data went over TCP. */
static const struct interface_tally *tcp_carrier(const struct traffic_report *report)
{
	const struct interface_tally *busiest = NULL;
	uint64_t tcp = 0;
	uint64_t rdma = 0;

	EACH(interface, report->interfaces) {
		tcp = count_add(tcp, exchanged(interface));
		if (!busiest || exchanged(interface) > exchanged(busiest))
			busiest = interface;
	}
	EACH(rail, report->rails)
		rdma = count_add(rdma, rail->sent);
	return tcp >= NOTABLE_BYTES && rdma < tcp / RDMA_PART ? busiest : NULL;
}

static void judge_speed(const struct traffic_report *report, const struct interface_tally *carrier,
			struct findings *findings)
{
	const struct interface_tally *fastest = carrier;

	EACH(interface, report->interfaces) {
		if (interface->sent == UNKNOWN_COUNT)
			return;
		if (interface->usable && interface->speed > fastest->speed)
			fastest = interface;
	}
	if (!carrier->settled && carrier->speed && carrier->speed <= fastest->speed / 2)
		FIND(findings, FINDING_SLOW_INTERFACE, report->node,
		     fmt("the data left by %s (%g Gb/s), though %s has %g Gb/s", carrier->name,
			 carrier->speed / 1000.0, fastest->name, fastest->speed / 1000.0));
}

static void judge_tcp(const struct traffic_report *report, struct findings *findings)
{
	const struct interface_tally *carrier = tcp_carrier(report);
	bool has_rails = false;

	if (!carrier)
		return;
	EACH(rail, report->rails)
		has_rails |= rail->up;
	if (has_rails && !report->tcp_meant)
		FIND(findings, FINDING_DATA_OVER_TCP, report->node,
		     fmt("the data went over TCP on %s", carrier->name),
		     "the RDMA ports carried next to none of it");
	judge_speed(report, carrier, findings);
}

void report_judge(const struct traffic_report *report, struct findings *findings)
{
	struct findings own = { 0 };

	if (report->alone)
		return;
	judge_priorities(report, &own);
	judge_rails(report, &own);
	judge_tcp(report, &own);
	EACH(finding, own)
		if (report->other_steps & (OTHERS_OF_OTHER_JOBS | OTHERS_OF_THIS_JOB))
			finding->fact = fmt("%s (counting others on the node)", finding->fact);
	/* The step is over, so there is nothing left for "fail" to stop. */
	own = findings_judged(own, NULL, &report->quiet);
	findings_append(findings, own);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of the messages that say what a node has found, and has seen while its step runs. */
#include "proto/codec.h"

#define MAX_FINDINGS 1024
#define MAX_DEVICES 256
#define MAX_LINKS 256
#define MAX_TALLIES 512

static void code_finding(struct codec *codec, struct finding *finding)
{
	const char *name = finding_kinds[finding->code].name;

	code_text(codec, &name);
	code_int(codec, (int *)&finding->severity, SEVERITY_OK, SEVERITY_ERROR);
	code_text(codec, &finding->fact);
	code_optional_text(codec, &finding->effect);
	code_optional_text(codec, &finding->remedy);
	CODE_VEC(codec, finding->devices, MAX_DEVICES, code_text);

	enum finding_code code = finding_by_name(name);
	codec->failed |= code == FINDING_COUNT;
	finding->code = code == FINDING_COUNT ? 0 : code;
}

void code_findings(struct codec *codec, struct findings *findings)
{
	CODE_VEC(codec, *findings, MAX_FINDINGS, code_finding);
}

void code_finding_set(struct codec *codec, struct finding_set *set)
{
	struct strings names = finding_set_names(set);

	CODE_VEC(codec, names, FINDING_COUNT, code_text);
	*set = finding_set_of(names);
}

static void code_fault(struct codec *codec, struct fault *fault)
{
	code_text(codec, &fault->device);
	CODE_ENUM(codec, &fault->kind, LINK_FAULT_VANISHED);
	CODE_ENUM(codec, &fault->counter, COUNTER_COUNT - 1);
	code_bits(codec, &fault->count);
	code_bits(codec, &fault->time);
	code_optional_text(codec, &fault->bond);
}

static void code_tally(struct codec *codec, struct port_tally *tally)
{
	code_text(codec, &tally->name);
	for (int i = 0; i < TALLY_COUNT; i++)
		code_bits(codec, &tally->counts[i]);
}

static void code_rail(struct codec *codec, struct rail_tally *rail)
{
	code_text(codec, &rail->name);
	code_bool(codec, &rail->roce);
	code_bool(codec, &rail->up);
	code_bool(codec, &rail->due);
	code_bool(codec, &rail->estimated);
	code_bits(codec, &rail->sent);
	if (!rail->roce)
		return;
	for (int i = 0; i < PRIORITY_COUNT; i++)
		code_bits(codec, &rail->priorities[i]);
	code_int(codec, &rail->dscp, NO_DSCP, DSCP_COUNT - 1);
	code_int(codec, &rail->priority, NO_PRIORITY, PRIORITY_COUNT - 1);
	code_int(codec, &rail->lossless, 0, UINT8_MAX);
	code_bool(codec, &rail->trusts_pcp);
}

static void code_interface(struct codec *codec, struct interface_tally *interface)
{
	code_name(codec, &interface->name);
	code_int(codec, &interface->speed, 0, INT_MAX);
	code_bool(codec, &interface->usable);
	code_bool(codec, &interface->settled);
	code_bits(codec, &interface->sent);
	code_bits(codec, &interface->received);
}

void code_traffic_report(struct codec *codec, struct traffic_report *report)
{
	code_text(codec, &report->step);
	code_int(codec, &report->seconds, 0, INT_MAX);
	code_int(codec, &report->gpus, 0, INT_MAX);
	code_bool(codec, &report->alone);
	code_bool(codec, &report->tcp_meant);
	CODE_ENUM(codec, &report->other_steps,
		  OTHERS_OF_THIS_JOB | OTHERS_OF_OTHER_JOBS | OTHERS_UNKNOWN);
	code_finding_set(codec, &report->quiet);
	CODE_VEC(codec, report->rails, MAX_TALLIES, code_rail);
	CODE_VEC(codec, report->interfaces, MAX_TALLIES, code_interface);
}

/* Far from any overflow, and from the clock of a node that runs for a thousand years. */
static void code_time(struct codec *codec, int64_t *time)
{
	code_bits(codec, (uint64_t *)time);
	*time &= ((int64_t)1 << 48) - 1;
}

static void code_rank(struct codec *codec, struct rank *rank)
{
	const char *detail = text_copy(rank->detail);

	CODE_ENUM(codec, &rank->role, PROCESS_LAUNCHER);
	code_int(codec, &rank->pid, 0, INT_MAX);
	code_int(codec, &rank->number, -1, INT_MAX);
	code_int(codec, &rank->world, 0, INT_MAX);
	code_int(codec, &rank->status, STATUS_LEFT, UCHAR_MAX);
	code_time(codec, &rank->ended);
	CODE_ENUM(codec, &rank->trouble, RANK_GPU_LOST);
	code_time(codec, &rank->since);
	code_time(codec, &rank->resumed);
	code_text(codec, &detail);
	snprintf(rank->detail, sizeof(rank->detail), "%s", detail);
}

static void code_group(struct codec *codec, struct rank_group *group)
{
	code_rank(codec, &group->first);
	code_time(codec, &group->last);
	code_int(codec, &group->count, 1, 1 << 22);
	code_bool(codec, &group->one_node);
	code_optional_text(codec, &group->numbers);
	code_optional_text(codec, &group->nodes);
}

void code_passed_ranks(struct codec *codec, struct passed_ranks *passed)
{
	CODE_VEC(codec, passed->groups, MOST_RANK_GROUPS, code_group);
	code_bool(codec, &passed->named);
}

void code_observation(struct codec *codec, struct observation *seen)
{
	code_findings(codec, &seen->notices);
	code_optional_text(codec, &seen->interface);
	CODE_VEC(codec, seen->faults, MAX_LINKS, code_fault);
	CODE_VEC(codec, seen->tallies, MAX_LINKS, code_tally);
	CODE_VEC(codec, seen->reports, 1, code_traffic_report);
	CODE_VEC(codec, seen->ranks, MOST_RANKS_OF_A_NODE, code_rank);
	code_time(codec, &seen->time);
	code_bool(codec, &seen->last);
	code_bool(codec, &seen->failed);
	code_bool(codec, &seen->crashed);
}

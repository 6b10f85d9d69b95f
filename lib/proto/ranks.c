// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>

#include "proto/structs.h"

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

void code_ranks(struct codec *codec, struct ranks *ranks, int64_t *now)
{
	CODE_VEC(codec, *ranks, MOST_RANKS_OF_A_NODE, code_rank);
	code_time(codec, now);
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

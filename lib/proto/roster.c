// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/roster.h"

#include "util/hostlist.h"

bool roster_open(struct roster *roster, const char *nodelist)
{
	struct strings names = { 0 };
	const char *error;

	*roster = (struct roster){ 0 };
	if (!hostlist_expand(nodelist, &names, &error) || !names.n)
		return false;
	EACH(name, names)
		if (index_of_text(&roster->numbers, *name) == roster->names.n)
			PUSH(roster->names, *name);
	roster->nodelist = text_copy(nodelist);
	roster->states = NEW_N(enum roster_state, roster->names.n);
	roster->awaited = roster->names.n;
	return true;
}

size_t roster_find(struct roster *roster, const char *name)
{
	return index_find(&roster->numbers, name, strlen(name) + 1);
}

static void set_state(struct roster *roster, size_t node, enum roster_state state)
{
	roster->awaited -= roster->states[node] == ROSTER_AWAITED;
	roster->awaited += state == ROSTER_AWAITED;
	roster->states[node] = state;
}

int roster_next_round(struct roster *roster)
{
	for (size_t node = 0; node < roster->names.n; node++)
		if (roster->states[node] != ROSTER_DROPPED)
			set_state(roster, node, ROSTER_AWAITED);
	return ++roster->round;
}

bool roster_answer(struct roster *roster, size_t node, int round)
{
	if (node >= roster->names.n || round != roster->round ||
	    roster->states[node] == ROSTER_DROPPED)
		return false;
	set_state(roster, node, ROSTER_ANSWERED);
	return true;
}

void roster_drop(struct roster *roster, size_t node)
{
	set_state(roster, node, ROSTER_DROPPED);
}

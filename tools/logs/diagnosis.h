// SPDX-License-Identifier: GPL-2.0-or-later
/* What the rules that diagnose a job share. */
#pragma once

#include "tools/logs/host.h"

enum cause_role {
	ROLE_CAUSE,
	ROLE_OUTAGE, /* snccl's own warning, which is an error if the job failed */
	ROLE_RISK,   /* only a note if the job ran to its end */
	ROLE_EFFECT, /* only a note once an error explains the failure */
	ROLE_VAGUE,  /* left out once anything as grave was found */
};

struct explanation {
	enum finding_code code;
	enum severity severity;
	enum cause_role role;
	const char *suspects; /* variables that can cause it, or NULL */
	const char *fact;     /* these two stand in for those of a launch's code */
	const char *remedy;
};

const struct explanation *explanation_of(enum finding_code code);

/* The finding as its code words it, with the detail after that unless it is NULL. */
struct finding explained(enum finding_code code, const char *detail);

/*
 * Adds to its fact those of the variables that the log shows to be set on the group's first host.
 * They are divided by spaces. NULL stands for those of the code.
 */
struct finding with_suspects(const struct job *job, struct finding finding, const char *variables,
			     struct group group);

/* Adds it for each host of the group, with the group's line. */
void add_for_group(struct findings *found, struct finding finding, struct group group);

/* Puts causes before their consequences, and gives each the severity that its role asks for. */
struct findings in_order(const struct job *job, struct findings found);

/* The rules, in the order in which they run. */
void compare_hosts(const struct job *job, struct findings *found);
void explain_tcp(const struct job *job, struct findings *found);
void explain_symptoms(const struct job *job, struct findings *found);
void name_stuck_ranks(const struct job *job, struct findings *found);
void repeat_own_lines(const struct job *job, struct findings *found);

// SPDX-License-Identifier: GPL-2.0-or-later
/* What is told about a step: one JSON line in syslog, and lines for the user. */
#pragma once

#include "model/choice.h"
#include "model/review.h"
#include "proto/packet.h"

/* What follows when the agreement cannot be had. */
#define POLICY_ONLY "nothing is detected, and only the policy's values are set"
#define STRICT_FAILS "plugstack.conf says \"strict\", so the step does not start"

struct step_log_entry {
	const struct terms *terms;
	const char *nodelist;
	bool observing;
	const struct choice *choice; /* a voter's; NULL if the step got policy values only */
	struct finding_set codes;    /* the quiet ones too */
	bool refused;
	int64_t milliseconds;
};

char *step_log_line(const struct step_log_entry *entry);
void step_log_write(const struct step_log_entry *entry);

/* Prints lines on srun's stderr. */
void step_log_tell(struct strings lines);

/* The lines for the user: findings that are already judged, then --nccl-explain's table. */
struct strings step_log_for_user(const struct terms *terms, struct findings findings,
				 struct reviews reviews);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the user and syslog of the faults that a step's nodes see while it runs. */
#pragma once

#include "model/step_options.h"
#include "output/syslog_line.h"
#include "watch/history.h"

/* Zeroed, it has nothing to tell. */
struct fault_teller {
	const struct step_options *options; /* set it before the first fault is added */
	struct fault_history history;
	bool failed;	   /* some node's tasks did not end well */
	const int *script; /* if set, the script's agent prints what the user is told */
};

void fault_teller_tell(const struct fault_teller *teller, struct findings findings);
void fault_teller_tell_news(struct fault_teller *teller);

/* At the step's end. Of links that only had errors, the user is told only if it failed. */
void fault_teller_finish(struct fault_teller *teller);

/* The step as syslog names it. Looking up the user may be slow, so keep no task waiting for it. */
struct logged_step logged_step_of(const struct step_options *options);

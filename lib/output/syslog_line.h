// SPDX-License-Identifier: GPL-2.0-or-later
/* What the admin's log remembers of a step: JSON lines in syslog, which "snccl fleet" reads. */
#pragma once

#include <jansson.h>

#include "model/choice.h"
#include "model/review.h"

/* Lines without a version are those of the first release, and count as version 1. */
#define SYSLOG_LINE_VERSION 2

/* Text that is not known may be NULL. */
struct logged_step {
	const char *job;
	const char *step;
	const char *user; /* the name */
	const char *partition;
	const char *profiles; /* "ib,torch" */
	const char *nodelist;
	bool observing;
	bool refused;
	bool for_script; /* it only found the settings of a script, and ran nothing of the user's */
	const struct choice *choice; /* a voter's; NULL if the step got policy values only */
	struct reviews reviews;	     /* they hold the user's overrides; may be empty */
	int64_t milliseconds;
};

/* The step's line, and further ones if its faults do not fit. Pass the quiet findings too. */
struct strings syslog_step_lines(const struct logged_step *step, struct findings findings);

/* Lines for faults during the run; none without any. They name job, step, user and partition. */
struct strings syslog_fault_lines(const struct logged_step *step, struct findings findings);

/* These write those lines. */
void syslog_step(const struct logged_step *step, struct findings findings);
void syslog_faults(const struct logged_step *step, struct findings findings);

/* {"transport", "ports", "interfaces"} */
json_t *json_choice(const struct choice *choice);

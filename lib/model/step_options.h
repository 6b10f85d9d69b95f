// SPDX-License-Identifier: GPL-2.0-or-later
/* Which step this is, and what its policy and command line ask of whoever reports on it. */
#pragma once

#include "model/finding.h"

struct step_options {
	const char *job;
	const char *step;
	const char *profiles;
	struct finding_set fail;
	struct finding_set quiet;
	const char *partition; /* may be NULL */

	/* For the record. The two names are safe in a file's name. */
	const char *id; /* what users call the job: "12_3" in an array, or its first component's */
	const char *cluster;
	int restarts;
	const char *record; /* the policy's value; NULL for none */
	bool several_nodes; /* in the step, or in a script's job */
	bool larger_job;    /* the job has other nodes than this one */

	bool observing;	 /* findings go to syslog only */
	bool for_script; /* it finds the settings of a script, and runs nothing of the user's */
	bool for_check;	 /* "snccl check" runs it, and reads its findings */
	bool leaves_nodes_out; /* of its job, on which other steps may run ranks */
	bool has_policy_file;
	bool explain;
	bool requeues; /* the policy has the job moved off sick nodes */
	bool abstain;  /* the policy is unusable, so there can be no agreement */
};

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/agent_help.h"

#include <string.h>

#include "proto/packet.h"
#include "slurm/handoff/handoff.h"
#include "tests/unit/policy_help.h"

struct job_step step_of(const char *number, const char *variables)
{
	struct agent_options options = { .node = "n2", .job = "7", .step = number, .tasks = "4" };
	char *block = text_copy(variables);

	for (char *at = block; (at = strchr(at, ' '));)
		*at++ = '\0';
	return step_describe(&options, block, strlen(variables) + 1);
}

struct setup setup_of(struct job_step step, const char *policy)
{
	return setup_make(&step, (struct readings){ .site = site_of(policy) });
}

const char *agreed_on(struct choice choice, const char *profiles)
{
	struct job_agreement agreement = { "7", "n[1-4]", .profiles = profiles };

	PUSH(agreement.groups, (struct node_group){ "n[1-4]", .choice = choice });
	return fmt(AGREEMENT_VARIABLE "=%s", job_agreement_encode(agreement));
}

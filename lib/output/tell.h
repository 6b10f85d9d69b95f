// SPDX-License-Identifier: GPL-2.0-or-later
/* What the user is told about a step, by the coordinator or by an agent that has none. */
#pragma once

#include "model/review.h"
#include "model/role.h"
#include "model/step_options.h"
#include "model/traffic.h"

/* What follows when the agreement cannot be had. */
#define POLICY_ONLY "nothing is detected, and only the policy's values are set"
#define STRICT_FAILS "plugstack.conf says \"strict\", so the step does not start"

/* The findings, which are already judged, folded into a few lines unless a program reads them. */
struct strings lines_of_findings(const struct step_options *options, struct findings findings);

/* The same, followed by the table of --nccl-explain if the options ask for it. */
struct strings lines_of_launch(const struct step_options *options, struct findings findings,
			       struct reviews reviews);

/* The rest of --nccl-explain: each port's role, and whether it was proven. None without the option.
 */
struct strings lines_of_roles(const struct step_options *options, struct step_roles roles);

/* A traffic report, followed by the findings and by those that it gives rise to. */
struct strings lines_of_report(struct traffic_reports reports, struct findings findings);

/* Prints lines on stderr. */
void tell(struct strings lines);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The agreement as the job keeps it, for its later steps. */
#pragma once

#include "model/choice.h"
#include "model/review.h"
#include "model/role.h"

/* The node that is to get the job's agreement. NULL if the step does not make one. */
const char *share_reporter(struct reviews reviews);

/* What the job's agreement has to add to the findings. It notes the roles in the reviews. */
struct findings share_findings(struct reviews reviews, struct step_roles roles);

/*
 * The findings, without those that the job has been told already: by its agreement, or by an
 * earlier step of the script, which is named as in handover.h and may be NULL.
 */
struct findings share_untold(struct reviews reviews, struct findings judged, const char *script);

/*
 * The job's agreement, for the node that reports it. NULL in any other step, and where the nodes
 * neither agreed nor refused. Without an agreement, choices is NULL.
 */
const char *share_agreement_text(struct reviews reviews, const struct choice *choices,
				 struct findings judged);

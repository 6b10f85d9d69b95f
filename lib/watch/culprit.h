// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names the ranks to blame for a step that has failed or may hang, by how and when each ended. One
 * rank's trouble ends all the others, and after a hang the victims die first, so where the evidence
 * fits a victim as well, it names nobody.
 */
#pragma once

#include "model/finding.h"
#include "watch/rank_groups.h"

/*
 * The time is on the groups' clock, and the codes are those of the step's other findings. A mere
 * note is for a user who asks.
 */
struct findings culprit_find(struct rank_groups groups, int64_t now, struct finding_set codes);

/* Whether such a finding means that ranks lost their way to each other. */
bool cuts_ranks_off(enum finding_code code);

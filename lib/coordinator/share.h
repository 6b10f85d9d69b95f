// SPDX-License-Identifier: GPL-2.0-or-later
/* The agreement as the job keeps it, for its later steps. */
#pragma once

#include "model/review.h"
#include "proto/shared.h"

/* The value of AGREEMENT_VARIABLE, or NULL with a finding. */
const char *share_agreement(const struct share *shares, size_t count, struct reviews reviews,
			    struct findings *findings);

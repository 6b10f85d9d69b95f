// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings that follow from a rail decision. */
#pragma once

#include "decide/rails/stages.h"

/* enforce.c: errors, where the result is less than "fabric" or "min-rails" demands. */
struct findings enforce_rails(const struct rail_result *result);

/* explain.c: warnings about what the step has lost, and about what snccl cannot tell. */
struct findings explain_rails(const struct rail_result *result);

/* The rails of an earlier attempt reached nobody, and these were taken instead. */
struct findings explain_replaced(const struct rail_result *failed,
				 const struct rail_result *result);

/* audit.c: what a user's NCCL_IB_HCA admits that the result would not have used. */
struct findings audit_lists(const struct rail_result *result);

/* differences.c: where the chosen ports are set up differently on a minority of the nodes. */
struct findings compare_rails(const struct rail_result *result);

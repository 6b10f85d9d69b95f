// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings in messages. Their codes travel by name. */
#pragma once

#include "model/finding.h"
#include "proto/codec.h"

/* The node's name does not travel, since the receiver knows who sent them. */
void code_findings(struct codec *codec, struct findings *findings);
void code_finding_set(struct codec *codec, struct finding_set *set);

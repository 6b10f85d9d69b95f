// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's traffic report, in messages. */
#pragma once

#include "model/traffic.h"
#include "proto/codec.h"

/* The node's name does not travel: the receiver fills it in. */
void code_traffic_report(struct codec *codec, struct traffic_report *report);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The wire form of what a node sees while its step runs. */
#pragma once

#include "model/observation.h"
#include "proto/codec.h"

void code_observation(struct codec *codec, struct observation *seen);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The faults of a node's links, in messages. */
#pragma once

#include "model/fault.h"
#include "proto/codec.h"

void code_faults(struct codec *codec, struct faults *faults);

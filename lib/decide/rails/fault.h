// SPDX-License-Identifier: GPL-2.0-or-later
/* The faults of a port, in words. */
#pragma once

#include "model/offer.h"

#define PORT_FAULTS (FAULT_NO_PEER + 1)

struct fault_text {
	const char *one;
	const char *several;
	const char *remedy; /* for when every node has the fault, so that none can be left out */
};

extern const struct fault_text fault_texts[PORT_FAULTS];

/* "is down" */
const char *fault_words(enum port_fault fault);

// SPDX-License-Identifier: GPL-2.0-or-later
/* What one offered port is, and its faults in words. */
#pragma once

#include "model/offer.h"

/* The GPUs that are at most this far from the port, as a bit for each. */
uint64_t gpus_within(const struct offered_port *port, enum distance distance);

/* Its rate may be unknown all the same. */
static inline bool has_link(const struct offered_port *port)
{
	return port->rate || (port->fault != FAULT_DOWN && port->fault != FAULT_HUNG);
}

static inline const char *offered_name(const struct offered_port *port)
{
	return port_short_name(port->device, port->number);
}

#define PORT_FAULTS (FAULT_NO_PEER + 1)

struct fault_text {
	const char *one;
	const char *several;
	const char *remedy; /* for when every node has the fault, so that none can be left out */
};

extern const struct fault_text fault_texts[PORT_FAULTS];

/* "is down" */
const char *fault_words(enum port_fault fault);

/* Machines are built with as many rails for each GPU, or as many GPUs for each rail. */
bool divides_evenly(size_t rails, size_t gpus);

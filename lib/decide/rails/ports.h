// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The ports of a step, which every stage reads and none changes. Each port has an ID, and what a
 * stage concludes about the ports is an array by ID.
 */
#pragma once

#include "model/offer.h"

struct step_port {
	const struct offered_port *offered;
	size_t id;
};

struct step_node {
	const struct offer *offer;
	size_t number; /* its place among the step's nodes */
	bool by_list;  /* these are the ports of its NCCL_IB_HCA, and not the policy's */
	VEC(struct step_port) ports; /* in PCI order */
};

struct step_ports {
	VEC(struct step_node) nodes;
	size_t ids;
};

struct step_ports ports_of(struct voters voters);

/* Some of the ports, with the IDs that they had. */
struct step_ports ports_where(const struct step_ports *ports, const bool *wanted);

/* Those that are not excluded. With lists, a node that has an NCCL_IB_HCA gives those on it. */
struct step_ports admitted_ports(const struct step_ports *all, bool with_lists);

/* Whether this exclusion keeps out a port that NCCL would use if it were left alone. */
bool node_hides(const struct step_node *node, enum exclusion exclusion);

/* Whether the node itself sees this fault on a port, or with FAULT_NONE, sees none on one. */
bool has_fault(const struct step_node *node, enum port_fault fault);

/* The GPUs that are at most this far from the port, as a bit for each. */
uint64_t gpus_within(const struct offered_port *port, enum distance distance);

/* A key that is the same for the same port of two nodes that are built alike. */
struct pci_place {
	char address[20];
	char driver[16];
	int link_layer;
	int number;
	int repeat; /* software devices have no address, so they go by their order */
};

struct pci_place pci_place_of(const struct step_node *node, const struct step_port *port);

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

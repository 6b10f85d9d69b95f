// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Made-up clusters, for the tests of the deciding code. A test adds nodes n1, n2... to the one
 * cluster, breaks something, and launches a step on all of them. Their routing tables and
 * firewalls answer the agreement's questions as agents would.
 */
#pragma once

#include "tests/unit/test.h"
#include "tools/plan/plan.h"

#define GPU_SLOTS 8 /* these are PCI switches that can hold a GPU; higher ones are root ports */

struct route {
	const char *interface;
	struct address to;
};

struct cable {
	const char *device;
	const char *fabric; /* NULL if it passes nothing */
};

struct host {
	int number;
	struct inventory inventory;
	uint64_t step_gpus; /* a bit for each; all by default */
	struct address slurm_address;
	struct settings user_settings;
	struct strings net_plugins;
	const char *master_host;  /* the job's own MASTER_ADDR */
	VEC(struct route) routes; /* other than those on a link */
	struct strings walled;	  /* interfaces that drop all TCP */
	struct strings narrow;	  /* interfaces whose switch port drops full-size frames */
	struct strings deaf;	  /* interfaces that drop only new connections */
	VEC(struct cable) cables; /* of the ports that are not on the one common fabric */
	bool no_queue_pairs;
	VEC(struct qp_address) queue_pairs;
	int model;	/* nodes of different models have no PCI address in common */
	bool flat;	/* no PCI bridges, as in a virtual machine */
	int filled[64]; /* devices in each slot */
};

struct cluster {
	VEC(struct host) hosts;
	const char *config;  /* the policy file's text */
	const char *profile; /* --nccl-profile */
	const char *default_profile;
	const char *partition;
	bool handshake; /* the nodes can send RDMA traffic, unlike those of "snccl plan" */
};

extern struct cluster cluster;

#define N(number) (&cluster.hosts.at[(number)-1])

/* Each has lo, and Slurm and the default route on eth0: 10.0.0.N/16 at 25 Gb/s. */
struct host *add_host(int gpus, int model, bool flat);
void plain_nodes(int count);   /* 8 GPUs each */
void virtual_nodes(int count); /* the same, with a flat PCI tree */
void ib_nodes(int count);      /* with mlx5_0 to mlx5_7 at 400 Gb/s */
void roce_nodes(int count);    /* the same, with rail R on rdmaR in 10.10R.0.0/16, and no routes */
void route_all_rails(void);

/* "PREFIX.0.N/16" for the host. */
const char *address_in(const struct host *host, const char *prefix);

/* These pointers last until the host gets another of the kind. Spaces separate addresses. */
struct port *add_ib(struct host *host, const char *device, int slot, int rate);
struct port *add_roce(struct host *host, const char *device, int slot, int rate,
		      const char *addresses);
struct interface *add_link(struct host *host, const char *name, int gbps, const char *addresses);
struct interface *add_bridge(struct host *host, const char *name,
			     const char *addresses); /* first */
void add_ib_rails(struct host *host, int count, int rate);
void add_route(struct host *host, const char *interface, const char *to);

struct port *port_named(struct host *host, const char *device);
struct interface *link_named(struct host *host, const char *name);
void take_down(struct host *host, const char *device);
void pull_card(struct host *host, const char *device);
void readdress(struct host *host, const char *device, const char *addresses);

/* The port stays active. A fabric of NULL passes nothing. */
void plug_into(struct host *host, const char *device, const char *fabric);

/* Makes the port the one under eth0, and so under Slurm and the default route. */
struct port *add_front_end(struct host *host, const char *device, int slot, int rate);

/* cluster_wire.c: what an agent would answer. */
struct handshake_answer shake_hands(struct host *host, const struct offer *offer,
				    const struct handshake_question *question);

/* On every node: "NAME=value". */
void set_in(enum layer layer, const char *assignment);
#define user_sets(assignment) set_in(LAYER_USER_ENVIRONMENT, (assignment))

struct step {
	struct node *nodes;
	struct plan plan;
	const char *said; /* the messages, one a line */
	int rounds;	  /* of questions */
	bool waited;	  /* for an attempt to time out */
};

struct step launch(void);
const char *said_by(struct plan plan);

/* A node's final value, or "unset". Number 0 asks that all nodes have the same. */
const char *value_on(struct step step, int number, const char *name);

/* NCCL_IB_HCA in short: "0,1,3" for "=mlx5_0:1,mlx5_1:1,mlx5_3:1". */
const char *ports_on(struct step step, int number);

#define ALL_RAILS "0,1,2,3,4,5,6,7"
#define assert_ports(step, ports) ck_assert_str_eq(ports_on((step), 0), (ports))
#define assert_value(step, name, value) ck_assert_str_eq(value_on((step), 0, (name)), (value))
#define assert_said(step, part) assert_contains((step).said, (part))
#define assert_silent(step) ck_assert_str_eq((step).said, "")
#define assert_warns(step, text) ck_assert_str_eq((step).said, "snccl: warning: " text)
#define assert_fails(step, text) ck_assert_str_eq((step).said, "snccl: error: " text)

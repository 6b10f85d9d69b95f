// SPDX-License-Identifier: GPL-2.0-or-later
/* The policy in force for one step on one node: what lib/policy makes of the site's files. */
#pragma once

#include "model/finding.h"
#include "model/setting.h"
#include "util/address.h"

/* In rising order of restraint. */
enum mode {
	MODE_ON,
	MODE_OBSERVE,
	MODE_OFF,
};

enum fabric {
	FABRIC_AUTO,
	FABRIC_IB,
	FABRIC_ROCE,
	FABRIC_TCP,
	FABRIC_EXTERNAL,
};

enum rail_wiring {
	RAILS_AUTO,
	RAILS_ISOLATED,
	RAILS_CONNECTED,
};

/* When a job's nodes agree before its script starts. */
enum agreement_rule {
	AGREE_AT_NEED,
	AGREE_ALWAYS,
	AGREE_NEVER,
};

/* Zeroed, it is the policy of a site that has said nothing. */
struct policy {
	bool has_file; /* the site's file, or one in its folder, exists on this node */
	enum mode mode;
	bool opted_out; /* profile "none": there is no agreement, and settings holds only pins */
	struct strings profiles; /* those in force, weakest first */

	enum fabric fabric;
	struct strings hcas; /* globs on "mlx5_0" or "mlx5_0:1"; empty admits all */
	struct strings exclude_hcas;
	struct strings interfaces; /* globs or CIDRs, best first; empty admits all */
	struct strings exclude_interfaces;
	struct address rdma_network; /* family 0 admits all */
	int roce_version;	     /* 0 if not stated */
	int pkey;		     /* 0 if not stated */
	int min_rate;		     /* Gb/s */
	int min_rails;
	int expect_rails;
	enum rail_wiring rails;
	struct strings net_plugins; /* values for NCCL_NET_PLUGIN, best first */

	/* These two are on unless the site switches them off. */
	bool no_handshake;
	bool no_watch;
	bool report;	    /* as if every step had --nccl-report */
	bool requeues;	    /* "on-fault = requeue" */
	const char *record; /* "on", "off" or a folder; NULL counts as "on" */
	enum agreement_rule job_agreement;

	struct finding_set fail;
	struct finding_set quiet;
	struct strings ignore_user; /* globs on variable names */
	struct strings
		export_prefixes; /* each variable is also set with each of these before its name */

	/* Variables, including those that "dscp" and "fabric = tcp" stand for. */
	struct settings settings;

	/* What profiles asked for in vain, against a pin or without --network. No node is set. */
	struct findings overruled;
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* The judging half of the host checks: pure functions of what was read. */
#pragma once

#include "probe/dcb.h"
#include "probe/pcie.h"
#include "probe/software.h"
#include "tools/check/host.h"

struct host_rail {
	const struct port *port;
	const char *name; /* "mlx5_0:1" */
	struct pcie_path pcie;
	struct dcb dcb;
};

struct host_gpu {
	const struct gpu *gpu;
	struct pcie_path pcie;
};

struct host_facts {
	const struct inventory *inventory;
	int traffic_class;
	VEC(struct host_rail) rails;
	VEC(struct host_gpu) gpus;
	struct software software;
};

void host_judge_rails(const struct host_facts *facts, struct host_checks *checks);
void host_judge_pcie(const struct host_facts *facts, struct host_checks *checks);
void host_judge_software(const struct host_facts *facts, struct host_checks *checks);

/* What one rule found. The remedy and the comparable may be left NULL. */
struct host_verdict {
	enum host_status status;
	const char *detail;
	const char *remedy;
	const char *comparable;
};

#define VERDICT(...) ((struct host_verdict){ .status = __VA_ARGS__ })

static inline void host_add(struct host_checks *checks, const char *name, const char *subject,
			    struct host_verdict verdict)
{
	PUSH(*checks,
	     (struct host_check){ name, subject, verdict.status, verdict.detail,
				  verdict.remedy ? verdict.remedy : "", verdict.comparable });
}

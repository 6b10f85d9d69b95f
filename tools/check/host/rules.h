// SPDX-License-Identifier: GPL-2.0-or-later
/* The judging half of the host checks: pure functions of what was read. */
#pragma once

#include <sys/types.h>

#include "probe/dcb.h"
#include "tools/check/host/checks.h"
#include "tools/check/host/installed.h"
#include "tools/check/host/pcie_path.h"

struct host_rail {
	const struct port *port;
	const char *name; /* "mlx5_0:1" */
	struct pcie_path pcie;
	struct dcb dcb;
	mode_t file_mode; /* of its device file; 0 if there is none */
};

struct host_gpu {
	const struct gpu *gpu;
	struct pcie_path pcie;
};

struct host_facts {
	const struct inventory *inventory;
	int traffic_class;
	bool for_all_jobs;
	VEC(struct host_rail) rails;
	VEC(struct host_gpu) gpus;
	struct software software;
};

void host_judge_rails(const struct host_facts *facts, struct findings *checks);
void host_judge_pcie(const struct host_facts *facts, struct findings *checks);
void host_judge_software(const struct host_facts *facts, struct findings *checks);

/* What one rule found: VERDICT(severity, fact[, remedy]). */
#define VERDICT(...) VERDICT_OF(__VA_ARGS__, NULL, NULL)
#define VERDICT_OF(level, what, cure, ...) \
	((struct finding){ .severity = (level), .fact = (what), .remedy = (cure) })

/* Makes the verdict a finding. The subject is "mlx5_0:1", "GPU 3", or NULL for the whole node. */
static inline void host_add(struct findings *checks, enum finding_code code, const char *subject,
			    struct finding verdict)
{
	verdict.code = code;
	if (subject)
		PUSH(verdict.devices, subject);
	PUSH(*checks, verdict);
}

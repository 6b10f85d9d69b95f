// SPDX-License-Identifier: GPL-2.0-or-later
/* The host checks: what can be told about one node without sending any traffic. */
#pragma once

#include <sys/utsname.h>

#include "model/finding.h"
#include "probe/probe.h"

struct host_query {
	const struct inventory *inventory;
	VEC(const struct port *) ports; /* the rails in use */
	int traffic_class;		/* or NO_CLASS */
	int service_level;
	const char *library_path; /* LD_LIBRARY_PATH, or NULL */

	/*
	 * The verdict is on the node, and not on this process. What depends on who asks, or what a
	 * running job could bring about, is then no error.
	 */
	bool for_all_jobs;

	/* What host_check_all() adds for the rules. */
	const char *root; /* as in probe/sysfs.h */
	struct utsname system;
	VEC(struct dcb) dcbs;		     /* by port */
	const struct link_reading *readings; /* by port; unknown for one that is slow to answer */
};

/*
 * Reads this node and judges it, with one finding for each check and port or GPU, also if it
 * passes. Checks that do not apply, as PFC on InfiniBand, are left out.
 */
struct findings host_check_all(struct host_query *host);

void host_judge_rails(const struct host_query *host, struct findings *checks);
void host_judge_pcie(const struct host_query *host, struct findings *checks);
void host_judge_software(const struct host_query *host, struct findings *checks);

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

// SPDX-License-Identifier: GPL-2.0-or-later
/* Who else runs on a node, and so moves the same counters. */
#pragma once

enum company {
	COMPANY_STEPS = 1, /* of the same job */
	COMPANY_JOBS = 2,
	COMPANY_UNKNOWN = 4,
};

/* Those bits, as they are now. It takes no lasting memory, so it may be asked for weeks. */
unsigned int company_read(const char *root, const char *node, const char *job, const char *step);

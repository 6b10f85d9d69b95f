// SPDX-License-Identifier: GPL-2.0-or-later
/* The times that syslog daemons and journalctl put before a message. */
#pragma once

#include "tools/fleet/span.h"

/*
 * The first time in the header, in seconds since 1970, or 0 if it has none. A time without a zone
 * is local. One without a year gets the latest that does not put it days after "not_after".
 */
int64_t timestamp_find(struct span header, int64_t not_after);

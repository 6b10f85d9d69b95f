// SPDX-License-Identifier: GPL-2.0-or-later
/* The user that this process runs as, from a name service that may be slow or away. */
#pragma once

struct user {
	const char *name;
	const char *home;
};

/* NULL if there is none, or no answer yet. Only the first call asks and waits. */
const struct user *user_find(int patience_ms);

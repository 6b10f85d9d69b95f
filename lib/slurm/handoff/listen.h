// SPDX-License-Identifier: GPL-2.0-or-later
/* The listener of srun's helpers, and of an agent's trials. */
#pragma once

#include <stdbool.h>

/*
 * A non-blocking TCP listener on all addresses of both families, or -1. Port 0 lets the kernel
 * pick one, and is replaced by it.
 */
int listen_on(int *port);

/* Whether listen_on() would succeed. Asking does not take the port, even for a moment. */
bool port_is_free(int port);

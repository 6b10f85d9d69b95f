// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opening an RDMA device takes several commands to its firmware. A process that will send traffic
 * after the probe can have the devices that the probe opened. Any thread may call these.
 */
#pragma once

#include <stdbool.h>

struct ibv_context;

/* From now on, the probe keeps the devices that have an active port. */
void open_devices_keep(void);

/* The caller then owns the device. NULL if it was not kept, or has been taken. */
struct ibv_context *open_devices_take(const char *name);

/* Closes those that nobody took, without waiting for their firmware, and keeps no more. */
void open_devices_release(void);

/* For the probe. False if the device is not kept, and so is still the caller's. */
bool open_devices_give(struct ibv_context *device);

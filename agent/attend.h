// SPDX-License-Identifier: GPL-2.0-or-later
/* The last stage: the agent while its tasks run. */
#pragma once

#include "agent/observer.h"
#include "agent/result.h"
#include "agent/session.h"

struct observers observers_start(const struct scene *scene);

/* Returns when the tasks have ended, and the node has said its last words. */
void attend(struct scene scene, struct observers observers, const struct result *result,
	    struct session *session);

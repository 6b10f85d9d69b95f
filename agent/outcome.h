// SPDX-License-Identifier: GPL-2.0-or-later
/* How the choosing turned out on one node. */
#pragma once

#include "model/choice.h"
#include "model/finding.h"
#include "model/role.h"

struct outcome {
	const struct choice *choice; /* NULL for policy values only */
	const char *shared;	     /* the job's agreement, on the node that hands it on */
	struct findings findings;    /* beyond those of the node's own review */
	bool coordinated; /* the coordinator tells the user and syslog, so this node need not */
	bool own_news;	  /* this node speaks, even if it is not the first */
	bool fail;
	bool apart; /* it has chosen its ports itself, though it is a part of its job */
	struct step_roles roles; /* where this node decided alone */
};

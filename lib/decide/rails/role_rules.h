// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules that give a model's slots their roles. Each takes the roles so far, and returns new
 * ones. */
#pragma once

#include "decide/rails/kind.h"
#include "model/role.h"

struct verdict {
	enum port_role role;
	const char *reason;
	bool doubtful; /* it counts as a rail, but may as well be the front end */
};

struct model_roles {
	const struct layout *layout;
	struct verdict *verdicts; /* one for each slot */
};

/* The slots of this kind are rails. The usual slot says what the rails are like, for the reasons.
 */
struct model_roles by_kind(const struct layout *layout, const struct kind *kind,
			   const struct slot *usual);

/* These three take rails away. */
struct model_roles by_distance(struct model_roles before);
struct model_roles by_routes(struct model_roles before, const struct routes *routes);
struct model_roles by_front_end(struct model_roles before);

/* This adds those that ought to work, and do so on no node. */
struct model_roles with_missed_rails(struct model_roles before, const struct kind *kind);

struct verdict as_rail(const char *reason);

/* The reason is for a slot that works and does not carry Slurm. Others have their own. */
struct verdict as_no_rail(const struct slot *slot, const char *reason);

struct verdict *verdict_on(struct model_roles model, const struct slot *slot);
const struct slot *slot_of_port(struct model_roles model, const struct step_port *port);

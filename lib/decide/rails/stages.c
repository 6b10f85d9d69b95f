// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/stages.h"

struct survey survey_rails(const struct step_ports *admitted, const struct routes *routes)
{
	struct roles roles = classify(admitted, routes);
	struct gids gids = choose_gids(&roles.compute, routes);
	struct rail_map map = match_ports(&roles.compute, &gids);

	return (struct survey){ roles, map, verify_routes(&map, &gids, routes) };
}

struct rail_result settle_rails(const struct survey *survey, const struct traffic *traffic)
{
	struct health health = assess(&survey->map, &survey->paths, traffic);

	return (struct rail_result){ survey->roles, survey->map, *traffic, health,
				     select_rails(&survey->roles, &survey->map, &health, traffic) };
}

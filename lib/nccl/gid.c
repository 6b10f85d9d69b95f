// SPDX-License-Identifier: GPL-2.0-or-later
#include "nccl/gid.h"

static int number_or(const char *text, int otherwise)
{
	return text && *text ? (int)strtol(text, NULL, 0) : otherwise;
}

int nccl_roce_version(struct gid_variables variables)
{
	return number_or(variables.index, -1) < 0 ? number_or(variables.version, 0) : 0;
}

/* NCCL passes over fe80::/64, but not over IPv4's link-local 169.254.0.0/16. */
static bool is_candidate(const struct gid *gid)
{
	static const struct address link_local = { 6, 64, { 0xfe, 0x80 } };

	return !address_within(gid->address, link_local);
}

int nccl_gid_index(const struct port *port, struct gid_variables variables)
{
	int index = number_or(variables.index, -1);
	int version = number_or(variables.version, 2);
	int family = address_family_named(variables.family) == 6 ? 6 : 4;
	struct address range = { .family = family };
	const struct gid *chosen = NULL;

	if (index >= 0)
		return index;
	if (variables.range && address_parse(variables.range, &range) && range.family != family)
		range = (struct address){ .family = family };
	EACH(gid, port->gids)
		if (is_candidate(gid) && address_within(gid->address, range) &&
		    (!chosen || (chosen->version != version && gid->version == version)))
			chosen = gid;
	return chosen ? chosen->index : 0;
}

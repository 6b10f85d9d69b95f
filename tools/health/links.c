// SPDX-License-Identifier: GPL-2.0-or-later
/* What has become of the node's rails since the last health check. */
#include "tools/health/health.h"

static struct known_rail *known(const struct history *history, const struct port *port)
{
	EACH(rail, history->rails)
		if (rail->number == port->number && text_equal(rail->device, port->device))
			return rail;
	return NULL;
}

struct findings links_judge(const struct host_query *query, struct history *history, int now,
			    int settle, bool drains)
{
	struct findings findings = { 0 };

	for (size_t i = 0; i < query->ports.n; i++) {
		const struct port *port = query->ports.at[i];
		const struct link_reading *reading = &query->readings[i];
		const char *name = port_name(port->device, port->number);
		struct known_rail *rail = known(history, port);
		struct link_files files = link_files_of_port("", port);
		uint64_t flaps = 0;

		if (!rail && reading->state == LINK_STATE_UP)
			PUSH(history->rails,
			     (struct known_rail){ port->device, port->number, port->pci.address,
						  *reading, NO_TIME });
		if (!rail)
			continue;
		/* A link that is still down has not flapped. */
		if (reading->state != LINK_STATE_UNKNOWN && port->state == PORT_ACTIVE)
			flaps = link_losses(&files, &rail->reading, reading);
		if (reading->state != LINK_STATE_UNKNOWN)
			rail->reading = *reading;
		if (flaps ||
		    (drains && rail->flapped_at != NO_TIME && now - rail->flapped_at < settle))
			FIND(&findings, FINDING_LINK_FLAPPED, query->inventory->node,
			     fmt("%s: flapped", name),
			     flaps ? fmt("it lost its link %s since the last check",
					 text_counted(flaps, "time")) :
				     "a check without --drain saw that",
			     .severity = SEVERITY_ERROR, .devices = text_split(name, " "));
		if (flaps || drains)
			rail->flapped_at = drains ? NO_TIME : now;
	}
	return findings;
}

static bool names(struct strings patterns, const struct known_rail *rail)
{
	return strings_match(patterns, rail->device) ||
	       strings_match(patterns, port_name(rail->device, rail->number));
}

/* udev renames devices, and a driver that is reloaded numbers them afresh. */
static bool is_present(const struct inventory *inventory, const struct known_rail *rail)
{
	EACH(port, inventory->ports)
		if (port->number == rail->number &&
		    (*rail->pci ? text_equal(port->pci.address, rail->pci) :
				  text_equal(port->device, rail->device)))
			return true;
	return false;
}

void links_find_vanished(const struct inventory *inventory, const struct policy *policy,
			 const struct history *history, struct findings *findings)
{
	EACH(rail, history->rails) {
		const char *name = port_name(rail->device, rail->number);

		if (!is_present(inventory, rail) &&
		    (!policy->hcas.n || names(policy->hcas, rail)) &&
		    !names(policy->exclude_hcas, rail))
			FIND(findings, FINDING_LINK_VANISHED, inventory->node,
			     fmt("%s: gone from the kernel", name),
			     .remedy =
				     "see the kernel's log, or if the card was taken out, list it in exclude-hcas",
			     .severity = SEVERITY_ERROR, .devices = text_split(name, " "));
	}
}

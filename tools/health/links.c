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

/* Brings a rail's counts up to date, and returns how often it has lost its link and got it back. */
static uint64_t count_flaps(struct history *history, const struct port *port,
			    const struct link_reading *reading)
{
	struct link_files files = link_files_of_port("", port);
	struct known_rail *rail = known(history, port);

	if (!rail && reading->state == LINK_STATE_UP)
		PUSH(history->rails, (struct known_rail){ port->device, port->number,
							  port->pci.address, *reading, NO_TIME });
	if (!rail || reading->state == LINK_STATE_UNKNOWN)
		return 0;

	uint64_t losses = link_losses(&files, &rail->reading, reading);
	rail->reading = *reading;
	return port->state == PORT_ACTIVE ? losses : 0;
}

struct findings links_judge(const struct host_query *query, const struct link_reading *readings,
			    struct history *history, struct flap_rule rule)
{
	struct findings findings = { 0 };

	for (size_t i = 0; i < query->ports.n; i++) {
		const struct port *port = query->ports.at[i];
		const char *name = port_name(port->device, port->number);
		uint64_t flaps = count_flaps(history, port, &readings[i]);
		struct known_rail *rail = known(history, port);
		bool missed = rule.drains && rail && rail->flapped_at != NO_TIME &&
			      rule.now - rail->flapped_at < rule.settle;

		if (flaps || missed)
			FIND(&findings, FINDING_LINK_FLAPPED, query->inventory->node,
			     fmt("%s: flapped", name),
			     flaps ? fmt("it lost its link %s since the last check",
					 text_counted(flaps, "time")) :
				     "a check without --drain saw that",
			     .severity = SEVERITY_ERROR, .devices = text_split(name, " "));
		if (rail && (flaps || rule.drains))
			rail->flapped_at = rule.drains ? NO_TIME : rule.now;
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

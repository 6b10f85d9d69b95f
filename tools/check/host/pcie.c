// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the PCIe bus lets rails and GPUs run at full speed, and talk to each other directly. */

#include "model/pci.h"
#include "tools/check/host/rules.h"

#define RESEAT "reseat the card or riser, and check the slot's settings in the BIOS"

/* A link can do no more than its weaker end. An end that does not tell sets no limit. */
static double weaker(double own, double other)
{
	return other > 0 && other < own ? other : own;
}

/* The link above this hop, if it has trained below what both of its ends can do. Else NULL. */
static const char *degraded(const struct pcie_path *path, size_t place, bool with_speed)
{
	const struct pcie_hop *hop = &path->hops.at[place];
	const struct pcie_hop *above = place ? hop - 1 : hop;
	const char *link = hop == LAST(path->hops) ? "its link" : fmt("bridge %s", hop->address);
	int most_width = (int)weaker(hop->most_width, above->most_width);
	double most_speed = weaker(hop->most_speed, above->most_speed);

	if (hop->width && hop->width < most_width)
		return fmt("%s runs at x%d instead of x%d", link, hop->width, most_width);
	if (with_speed && hop->speed > 0 && hop->speed < most_speed)
		return fmt("%s runs at %g GT/s instead of %g", link, hop->speed, most_speed);
	return NULL;
}

/* Every other hop is a switch's downstream port, which is joined to the one above by no wire. */
static bool has_wire_above(const struct pcie_path *path, size_t place)
{
	return place % 2 || place + 1 == path->hops.n;
}

static struct finding judge_links(const struct pcie_path *path, bool with_speed)
{
	bool all_known = true;

	for (size_t place = path->hops.n; place--;) {
		const struct pcie_hop *hop = &path->hops.at[place];

		if (!has_wire_above(path, place))
			continue;
		const char *fault = degraded(path, place, with_speed);
		if (fault)
			return VERDICT(SEVERITY_WARNING, fault, RESEAT);
		all_known &= hop->width && hop->most_width &&
			     (!with_speed || (hop->speed > 0 && hop->most_speed > 0));
	}
	if (!all_known)
		return VERDICT(SEVERITY_UNKNOWN, "not every link above it can be read");

	const struct pcie_hop *device = LAST(path->hops);
	return VERDICT(SEVERITY_OK, with_speed ?
					    fmt("x%d at %g GT/s", device->width, device->speed) :
					    fmt("x%d", device->width));
}

/* Gb/s. Up to 5 GT/s a byte takes ten bits, and above that 128 bits take 130. */
static double capacity(const struct pcie_hop *hop)
{
	return hop->width * hop->speed * (hop->speed <= 5 ? 0.8 : 128.0 / 130);
}

static struct finding judge_rail_links(const struct host_rail *rail, int rate)
{
	struct finding verdict = judge_links(&rail->pcie, true);
	const struct pcie_hop *device = LAST(rail->pcie.hops);

	if (verdict.severity == SEVERITY_WARNING || capacity(device) <= 0 ||
	    capacity(device) >= rate)
		return verdict;
	return VERDICT(SEVERITY_WARNING,
		       fmt("x%d at %g GT/s carries %.0f of the port's %d Gb/s", device->width,
			   device->speed, capacity(device), rate),
		       "move the card to a wider or faster slot");
}

struct acs_seen {
	bool shared_switch;
	bool unknown;
	struct strings redirecting;
};

/* The root port is left out: traffic that reaches it has taken the detour already. */
static void look_at_acs(const struct pcie_path *path, struct acs_seen *seen)
{
	seen->shared_switch = true;
	for (size_t place = 1; place + 1 < path->hops.n; place++) {
		const struct pcie_hop *bridge = &path->hops.at[place];

		seen->unknown |= bridge->acs == ACS_UNKNOWN;
		if (bridge->acs == ACS_REDIRECTS)
			strings_add_once(&seen->redirecting, bridge->address);
	}
}

static void check_acs(const struct host_facts *facts, struct findings *checks)
{
	struct acs_seen seen = { 0 };
	struct finding verdict = VERDICT(SEVERITY_OK, "off between GPUs and rails");

	EACH(rail, facts->rails)
		EACH(gpu, facts->gpus)
			if (pci_distance(&rail->port->pci, &gpu->gpu->pci) <= DISTANCE_SWITCHES) {
				look_at_acs(&rail->pcie, &seen);
				look_at_acs(&gpu->pcie, &seen);
			}
	if (seen.unknown)
		verdict = VERDICT(SEVERITY_UNKNOWN, "the bridges' settings cannot be read",
				  "run snccl check --local as root");
	if (seen.redirecting.n) {
		const char *first = seen.redirecting.at[0];
		size_t others = seen.redirecting.n - 1;

		verdict = VERDICT(
			SEVERITY_WARNING,
			fmt("on at bridge %s%s, so GPUDirect traffic goes through the CPU", first,
			    others ? fmt(" and %zu more", others) : ""),
			fmt("on bare metal, turn ACS off in the BIOS, or for each bridge with "
			    "setpci -s %s ECAP_ACS+6.w=0",
			    first));
	}
	if (seen.shared_switch)
		host_add(checks, FINDING_ACS, NULL, verdict);
}

static struct finding judge_iommu(const struct host_facts *facts)
{
	bool seen[IOMMU_TRANSLATES + 1] = { false };

	EACH(rail, facts->rails)
		seen[rail->pcie.iommu] |= rail->pcie.hops.n > 0;
	EACH(gpu, facts->gpus)
		seen[gpu->pcie.iommu] = true;
	if (seen[IOMMU_TRANSLATES] && facts->software.x86)
		return VERDICT(SEVERITY_WARNING,
			       "it translates addresses, which slows or breaks GPUDirect",
			       "on bare metal, boot with iommu=pt");
	if (seen[IOMMU_UNKNOWN])
		return VERDICT(SEVERITY_UNKNOWN, "its mode cannot be read");
	if (seen[IOMMU_TRANSLATES])
		return VERDICT(SEVERITY_OK,
			       "it translates addresses, as is usual on this processor");
	return VERDICT(SEVERITY_OK, seen[IOMMU_PASSTHROUGH] ? "passthrough" : "off");
}

void host_judge_pcie(const struct host_facts *facts, struct findings *checks)
{
	EACH(rail, facts->rails)
		if (rail->pcie.hops.n)
			host_add(checks, FINDING_PCIE_LINK, rail->name,
				 judge_rail_links(rail, port_rate(facts->inventory, rail->port)));
	/* An idle GPU slows its link to save power, so only the width says anything. */
	EACH(gpu, facts->gpus)
		if (gpu->pcie.hops.n)
			host_add(checks, FINDING_GPU_PCIE_LINK, fmt("GPU %d", gpu->gpu->index),
				 judge_links(&gpu->pcie, false));
	check_acs(facts, checks);
	if (facts->gpus.n)
		host_add(checks, FINDING_IOMMU, NULL, judge_iommu(facts));
}

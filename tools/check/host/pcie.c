// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the PCIe bus lets rails and GPUs run at full speed, and talk to each other directly. */
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <unistd.h>

#include "model/evidence.h"
#include "probe/sysfs.h"
#include "tools/check/host/checks.h"

#define RESEAT "reseat the card or riser, and check the slot's settings in the BIOS"
#define WIDEST_LINK 32 /* a device without a link reports 63 or 255 */

/* One end of a link. Its numbers are 0 where unknown. */
struct hop {
	int width;
	int most_width;
	double speed; /* GT/s */
	double most_speed;
};

static const char *folder_of(const struct host_query *host, const char *address)
{
	return fmt("%s/sys/bus/pci/devices/%s", host->root, address);
}

static int read_width(const char *folder, const char *name)
{
	long width = sysfs_number(folder, name, 0);

	return width > 0 && width <= WIDEST_LINK ? (int)width : 0;
}

/* The root port has place 0, and the device comes after its bridges. */
static struct hop read_hop(const struct host_query *host, const struct pci *pci, size_t place)
{
	const char *folder =
		folder_of(host, place < pci->bridges.n ? pci->bridges.at[place] : pci->address);

	/* A virtual function has no link of its own. */
	if (sysfs_has(folder, "physfn"))
		folder = fmt("%s/physfn", folder);
	return (struct hop){
		.width = read_width(folder, "current_link_width"),
		.most_width = read_width(folder, "max_link_width"),
		.speed = strtod(sysfs_text(folder, "current_link_speed"), NULL),
		.most_speed = strtod(sysfs_text(folder, "max_link_speed"), NULL),
	};
}

/* A link can do no more than its weaker end. An end that does not tell sets no limit. */
static double weaker(double own, double other)
{
	return other > 0 && other < own ? other : own;
}

/* How a link has trained below what both of its ends can do, or NULL. */
static const char *degraded(struct hop hop, struct hop above, bool with_speed)
{
	int most_width = (int)weaker(hop.most_width, above.most_width);
	double most_speed = weaker(hop.most_speed, above.most_speed);

	if (hop.width && hop.width < most_width)
		return fmt("runs at x%d instead of x%d", hop.width, most_width);
	if (with_speed && hop.speed > 0 && hop.speed < most_speed)
		return fmt("runs at %g GT/s instead of %g", hop.speed, most_speed);
	return NULL;
}

/* The rate is that of a port, which its link must carry, or 0. */
static struct finding judge_links(const struct host_query *host, const struct pci *pci,
				  bool with_speed, int rate)
{
	struct hop device = read_hop(host, pci, pci->bridges.n);
	/* Gb/s. Up to 5 GT/s a byte takes ten bits, and above that 128 bits take 130. */
	double capacity = device.width * device.speed * (device.speed <= 5 ? 0.8 : 128.0 / 130);
	bool all_known = true;

	for (size_t place = pci->bridges.n + 1; place--;) {
		bool last = place == pci->bridges.n;

		/* Every other hop is a switch's downstream port, with no wire to the one above. */
		if (place % 2 == 0 && !last)
			continue;

		struct hop hop = last ? device : read_hop(host, pci, place);
		const char *fault =
			degraded(hop, place ? read_hop(host, pci, place - 1) : hop, with_speed);
		if (fault)
			return VERDICT(SEVERITY_WARNING,
				       last ? fmt("its link %s", fault) :
					      fmt("bridge %s %s", pci->bridges.at[place], fault),
				       RESEAT);
		all_known &= hop.width && hop.most_width &&
			     (!with_speed || (hop.speed > 0 && hop.most_speed > 0));
	}
	if (capacity > 0 && capacity < rate)
		return VERDICT(SEVERITY_WARNING,
			       fmt("x%d at %g GT/s carries %.0f of the port's %d Gb/s",
				   device.width, device.speed, capacity, rate),
			       "move the card to a wider or faster slot");
	if (!all_known)
		return VERDICT(SEVERITY_UNKNOWN, "not every link above it can be read");
	return VERDICT(SEVERITY_OK, with_speed ? fmt("x%d at %g GT/s", device.width, device.speed) :
						 fmt("x%d", device.width));
}

static bool read_config(int fd, uint32_t offset, uint32_t *value)
{
	bool complete = pread(fd, value, sizeof(*value), offset) == sizeof(*value);

	*value = le32toh(*value);
	return complete;
}

/* Whether ACS sends traffic between peers on a detour through the CPU. Only root may read it. */
static enum evidence redirects(int fd)
{
	uint32_t offset = PCI_CFG_SPACE_SIZE;
	uint32_t value = 0;

	/* The count ends a list of capabilities that loops. */
	for (int left = PCI_CFG_SPACE_EXP_SIZE / 8; left; left--) {
		if (!read_config(fd, offset, &value) || value == UINT32_MAX)
			return EVIDENCE_UNKNOWN;
		if (PCI_EXT_CAP_ID(value) == PCI_EXT_CAP_ID_ACS) {
			if (!read_config(fd, offset + PCI_ACS_CAP, &value))
				return EVIDENCE_UNKNOWN;
			uint32_t control = value >> 16;
			return control & (PCI_ACS_RR | PCI_ACS_CR) ? EVIDENCE_YES : EVIDENCE_NO;
		}
		offset = PCI_EXT_CAP_NEXT(value);
		if (offset < PCI_CFG_SPACE_SIZE)
			return EVIDENCE_NO;
	}
	return EVIDENCE_UNKNOWN;
}

static struct finding judge_acs(const struct host_query *host, struct strings bridges)
{
	struct strings found[EVIDENCE_NO + 1] = { 0 };

	EACH(bridge, bridges) {
		int fd = open(fmt("%s/config", folder_of(host, *bridge)), O_RDONLY | O_CLOEXEC);
		enum evidence answer = fd < 0 ? EVIDENCE_UNKNOWN : redirects(fd);

		PUSH(found[answer], *bridge);
		if (fd >= 0)
			close(fd);
	}

	struct strings on = found[EVIDENCE_YES];
	if (on.n)
		return VERDICT(
			SEVERITY_WARNING,
			fmt("on at bridge %s%s, so GPUDirect traffic goes through the CPU",
			    on.at[0], on.n > 1 ? fmt(" and %zu more", on.n - 1) : ""),
			fmt("on bare metal, turn ACS off in the BIOS, or for each bridge with "
			    "setpci -s %s ECAP_ACS+6.w=0",
			    on.at[0]));
	if (found[EVIDENCE_UNKNOWN].n)
		return VERDICT(SEVERITY_UNKNOWN, "the bridges' settings cannot be read",
			       "run snccl check --local as root");
	return VERDICT(SEVERITY_OK, "off between GPUs and rails");
}

/* The root port is left out: traffic that reaches it has taken the detour already. */
static void add_switches(struct strings *bridges, const struct pci *pci)
{
	for (size_t place = 1; place < pci->bridges.n; place++)
		strings_add_once(bridges, pci->bridges.at[place]);
}

static struct finding judge_iommu(const struct host_query *host, struct strings devices)
{
	bool translates = false;
	bool passes = false;
	bool unknown = false;

	EACH(address, devices) {
		const char *folder = folder_of(host, *address);
		const char *type = sysfs_text(folder, "iommu_group/type");

		if (text_equal(type, "identity"))
			passes = true;
		else if (text_after(type, "DMA"))
			translates = true;
		else /* It is off only where a group would show, and none does. */
			unknown |= !sysfs_has(host->root, "sys/kernel/iommu_groups") ||
				   !sysfs_has(folder, ".") || *sysfs_link(folder, "iommu_group");
	}
	/* Arm servers need it. */
	if (translates && text_equal(host->system.machine, "x86_64"))
		return VERDICT(SEVERITY_WARNING,
			       "it translates addresses, which slows or breaks GPUDirect",
			       "on bare metal, boot with iommu=pt");
	if (unknown)
		return VERDICT(SEVERITY_UNKNOWN, "its mode cannot be read");
	if (translates)
		return VERDICT(SEVERITY_OK,
			       "it translates addresses, as is usual on this processor");
	return VERDICT(SEVERITY_OK, passes ? "passthrough" : "off");
}

void host_judge_pcie(const struct host_query *host, struct findings *checks)
{
	struct strings devices = { 0 };
	struct strings switches = { 0 };
	bool shared = false;

	EACH(rail, host->ports) {
		const struct port *port = *rail;

		if (!*port->pci.address)
			continue;
		PUSH(devices, port->pci.address);
		host_add(checks, FINDING_PCIE_LINK, port_name(port->device, port->number),
			 judge_links(host, &port->pci, true, port_rate(host->inventory, port)));
		EACH(gpu, host->inventory->gpus)
			if (pci_distance(&port->pci, &gpu->pci) <= DISTANCE_SWITCHES) {
				shared = true;
				add_switches(&switches, &port->pci);
				add_switches(&switches, &gpu->pci);
			}
	}
	/* An idle GPU slows its link to save power, so only the width says anything. */
	EACH(gpu, host->inventory->gpus) {
		PUSH(devices, gpu->pci.address);
		host_add(checks, FINDING_GPU_PCIE_LINK, fmt("GPU %d", gpu->index),
			 judge_links(host, &gpu->pci, false, 0));
	}
	if (shared)
		host_add(checks, FINDING_ACS, NULL, judge_acs(host, switches));
	if (host->inventory->gpus.n)
		host_add(checks, FINDING_IOMMU, NULL, judge_iommu(host, devices));
}

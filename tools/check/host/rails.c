// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether each rail can be used, and whether its packets get the priority that they should. */
#include <inttypes.h>
#include <sys/stat.h>

#include "tools/check/host/checks.h"
#include "util/hostlist.h"

/* Distributions default to 64 KiB or 8 MiB, and one connection's buffers take more than that. */
#define HOPELESS_MEMLOCK ((int64_t)8 << 20)
#define AMPLE_MEMLOCK ((int64_t)1 << 30)
#define LARGEST_RDMA_MTU 4096

static struct finding judge_memlock(const struct host_query *host)
{
	int64_t limit = host->inventory->memlock;
	const char *amount = fmt("%" PRId64 " KiB", limit / 1024);

	if (limit == MEMLOCK_UNLIMITED)
		return VERDICT(SEVERITY_OK, "unlimited");
	if (limit >= AMPLE_MEMLOCK)
		return VERDICT(SEVERITY_OK, amount);
	if (!host->ports.n && !*host->inventory->external_fabric)
		return VERDICT(SEVERITY_OK, fmt("%s, and TCP locks no memory", amount));
	/* A job's limit need not be that of the process that checks on its behalf. */
	return VERDICT(error_if(limit <= HOPELESS_MEMLOCK && !host->for_all_jobs),
		       fmt("only %s can be locked, too little for NCCL's RDMA buffers", amount),
		       "give slurmd LimitMEMLOCK=infinity, and set "
		       "PropagateResourceLimitsExcept=MEMLOCK in slurm.conf");
}

static struct finding judge_access(const struct host_query *host, const struct port *port)
{
	struct stat file;
	bool exists =
		*port->device_file && !stat(fmt("%s%s", host->root, port->device_file), &file);
	/* An access list that admits anyone shows in the group's bits. */
	bool only_root = exists && !(file.st_mode & (S_IWGRP | S_IWOTH));

	if (host->for_all_jobs && only_root)
		return VERDICT(SEVERITY_ERROR, fmt("%s opens only for root", port->device_file),
			       "give it mode 0666");
	if (port->access == ACCESS_OK)
		return VERDICT(SEVERITY_OK, "opens for this user");
	if (port->access == ACCESS_HUNG)
		return VERDICT(SEVERITY_UNKNOWN, "the device gives no answer");
	/* A job's image may bring the provider that the host lacks. */
	if (port->access == ACCESS_NO_PROVIDER)
		return VERDICT(
			error_if(!host->for_all_jobs),
			fmt("libibverbs has no provider for %s", port->driver),
			"install ibverbs-providers, or the vendor's provider for this kernel");
	if (!*port->device_file)
		return VERDICT(SEVERITY_ERROR, "it has no device file", "run modprobe ib_uverbs");
	/* A job that has used up the card's contexts keeps others from opening a sound device. */
	return VERDICT(host->for_all_jobs && exists ? SEVERITY_UNKNOWN : SEVERITY_ERROR,
		       fmt("%s does not open for this user", port->device_file),
		       "give it mode 0666, and pass /dev/infiniband to containers");
}

static struct finding judge_state(const struct host_query *host, const struct port *port)
{
	int rate = port_rate(host->inventory, port);
	int fastest = 0;

	EACH(rail, host->ports)
		fastest = MAX(fastest, port_rate(host->inventory, *rail));
	/* A job that loads the node or the card's firmware can delay the answer too. */
	if (port->access == ACCESS_HUNG)
		return VERDICT(host->for_all_jobs ? SEVERITY_UNKNOWN : SEVERITY_ERROR,
			       "the device gives no answer",
			       "look for firmware errors in dmesg, and reset the card");
	if (port->state == PORT_DOWN)
		return VERDICT(SEVERITY_ERROR, "down", "check the cable and the switch port");
	if (port->state == PORT_INIT)
		return VERDICT(SEVERITY_ERROR, "it has a link, but is not active",
			       "check that a subnet manager runs on its fabric");
	if (port->link_layer == LINK_ROCE && !port->gids.n)
		return VERDICT(SEVERITY_ERROR, "active, but without a GID",
			       "bring its interface up, with an address");
	if (!rate)
		return VERDICT(SEVERITY_UNKNOWN, "active, at a rate that cannot be read");
	if (rate < fastest)
		return VERDICT(SEVERITY_WARNING,
			       fmt("active at %d Gb/s, beside rails of %d", rate, fastest),
			       "reseat or replace the cable");
	return VERDICT(SEVERITY_OK, fmt("active at %d Gb/s", rate));
}

/* RoCE takes the largest of 256 to 4,096 bytes that fits the interface's MTU with its headers. */
static struct finding judge_mtu(const struct port *port)
{
	if (!port->mtu)
		return VERDICT(SEVERITY_UNKNOWN, "its MTU cannot be read");
	if (port->mtu >= LARGEST_RDMA_MTU)
		return VERDICT(SEVERITY_OK, fmt("RDMA packets carry %d bytes", port->mtu));
	return VERDICT(SEVERITY_WARNING,
		       fmt("its interface's MTU limits RDMA packets to %d bytes instead of %d, "
			   "which costs bandwidth",
			   port->mtu, LARGEST_RDMA_MTU),
		       "set an MTU of 4200 or more on the rails' interfaces and switches");
}

/* The low two bits of a class are ECN's, and choose no priority. */
static int dscp_of(int traffic_class)
{
	return traffic_class == NO_CLASS ? 0 : traffic_class >> 2;
}

static struct finding judge_override(const struct port *port, int chosen)
{
	int forced = port->forced_class;

	if (forced == NO_CLASS)
		return VERDICT(SEVERITY_OK, "sysfs forces no class");
	if (chosen == NO_CLASS || dscp_of(chosen) == dscp_of(forced))
		return VERDICT(SEVERITY_OK, fmt("sysfs forces class %d", forced));
	return VERDICT(
		SEVERITY_WARNING,
		fmt("sysfs forces class %d, so packets will not carry %d", forced, chosen),
		fmt("use class %d, or write -1 to /sys/class/infiniband/%s/tc/%d/traffic_class",
		    forced, port->device, port->number));
}

static struct finding judge_trust(const struct dcb *dcb, int dscp)
{
	int priority = dcb_priority(dcb, dscp);

	if (dcb->trust == TRUST_UNKNOWN)
		return VERDICT(SEVERITY_UNKNOWN, "the driver does not say whether it trusts DSCP");
	if (dcb->trust == TRUST_PCP && !dscp)
		return VERDICT(SEVERITY_OK, "trusts PCP, and no DSCP is chosen");
	if (dcb->trust == TRUST_PCP)
		return VERDICT(SEVERITY_WARNING,
			       fmt("trusts PCP, so the card gives DSCP %d no priority", dscp),
			       fmt("run dcb app add dev %s dscp-prio %d:%d", dcb->device, dscp,
				   dscp >> 3));
	if (priority == NO_PRIORITY)
		return VERDICT(SEVERITY_UNKNOWN, fmt("its DSCP table has no entry for %d", dscp));
	return VERDICT(SEVERITY_OK, fmt("DSCP %d gets priority %d", dscp, priority));
}

static const char *lossless_priorities(const struct dcb *dcb)
{
	struct strings priorities = { 0 };

	for (int priority = 0; priority < PRIORITY_COUNT; priority++)
		if (dcb->pfc & 1 << priority)
			PUSH(priorities, fmt("%d", priority));
	return priorities.n ? strings_join(priorities, ",") : "none";
}

static const char *lossless_advice(const struct dcb *dcb)
{
	struct strings values = { 0 };

	if (dcb->trust == TRUST_PCP)
		return "have the card trust DSCP, or set NCCL_IB_SL to a lossless priority";
	for (int dscp = 0; dscp < DSCP_COUNT; dscp++)
		if (dcb->priorities[dscp] != NO_PRIORITY && dcb->pfc & 1 << dcb->priorities[dscp])
			PUSH(values, fmt("%d", dscp));
	return fmt("set dscp in snccl.conf to one that the card maps to a lossless priority: %s",
		   values.n ? hostlist_fold(values) : "there is none");
}

static struct finding judge_pfc(const struct dcb *dcb, int dscp, int service_level)
{
	/* Under PCP the priority is the service level. */
	int priority =
		dcb->trust == TRUST_PCP ? service_level % PRIORITY_COUNT : dcb_priority(dcb, dscp);
	const char *lossless = lossless_priorities(dcb);

	if (!dcb->pfc_known)
		return VERDICT(SEVERITY_UNKNOWN, "the driver does not report PFC");
	if (!dcb->pfc && !dscp)
		return VERDICT(SEVERITY_OK, "PFC is off, and no DSCP is chosen");
	if (!dcb->pfc)
		return VERDICT(SEVERITY_WARNING, "PFC is off, so congestion drops packets",
			       fmt("unless the fabric is meant to be lossy, run "
				   "dcb pfc set dev %s prio-pfc %d:on",
				   dcb->device, priority > 0 ? priority : dscp >> 3));
	if (priority == NO_PRIORITY)
		return VERDICT(SEVERITY_UNKNOWN,
			       fmt("PFC is on for priority %s, but that of DSCP %d is unknown",
				   lossless, dscp));
	if (dcb->pfc & 1 << priority)
		return VERDICT(SEVERITY_OK,
			       fmt("priority %d is lossless%s", priority,
				   dcb->pfc == 1 << priority ? "" : fmt(", of %s", lossless)));
	return VERDICT(SEVERITY_WARNING,
		       fmt("DSCP %d travels on priority %d, but PFC is on only for %s", dscp,
			   priority, lossless),
		       lossless_advice(dcb));
}

static void judge_counters(const char *name, const struct link_reading *reading,
			   struct findings *checks)
{
	for (enum link_counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_is_full(counter, reading->counts[counter]))
			host_add(checks, FINDING_COUNTER_FULL, name,
				 VERDICT(SEVERITY_WARNING,
					 fmt("%s is full at %" PRIu64 ", and shows no further %s",
					     counter_rules[counter].files[0],
					     counter_rules[counter].top,
					     counter_rules[counter].noun)));
}

void host_judge_rails(const struct host_query *host, struct findings *checks)
{
	host_add(checks, FINDING_MEMLOCK, NULL, judge_memlock(host));
	for (size_t i = 0; i < host->ports.n; i++) {
		const struct port *port = host->ports.at[i];
		const char *name = port_name(port->device, port->number);
		int dscp = dscp_of(port->forced_class == NO_CLASS ? host->traffic_class :
								    port->forced_class);

		host_add(checks, FINDING_DEVICE_ACCESS, name, judge_access(host, port));
		host_add(checks, FINDING_PORT_STATE, name, judge_state(host, port));
		judge_counters(name, &host->readings[i], checks);
		if (port->link_layer != LINK_ROCE || port->access == ACCESS_HUNG)
			continue;
		if (port->state == PORT_ACTIVE)
			host_add(checks, FINDING_ROCE_MTU, name, judge_mtu(port));
		host_add(checks, FINDING_CLASS_OVERRIDE, name,
			 judge_override(port, host->traffic_class));
		host_add(checks, FINDING_DCB_TRUST, name, judge_trust(&host->dcbs.at[i], dscp));
		host_add(checks, FINDING_PFC, name,
			 judge_pfc(&host->dcbs.at[i], dscp, host->service_level));
	}
}

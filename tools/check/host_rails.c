// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether each rail can be used, and whether its packets get the priority that they should. */
#include <inttypes.h>
#include <sys/param.h>

#include "tools/check/host_rules.h"

/* Distributions default to 64 KiB or 8 MiB, and one connection's buffers take more than that. */
#define HOPELESS_MEMLOCK ((int64_t)8 << 20)
#define AMPLE_MEMLOCK ((int64_t)1 << 30)

static struct host_verdict judge_memlock(const struct host_facts *facts)
{
	int64_t limit = facts->inventory->memlock;
	const char *amount = fmt("%" PRId64 " KiB", limit / 1024);

	if (limit == MEMLOCK_UNLIMITED)
		return VERDICT(HOST_OK, "unlimited");
	if (limit >= AMPLE_MEMLOCK)
		return VERDICT(HOST_OK, amount);
	if (!facts->rails.n && !*facts->inventory->external_fabric)
		return VERDICT(HOST_OK, fmt("%s, and TCP locks no memory", amount));
	return VERDICT(limit <= HOPELESS_MEMLOCK ? HOST_FAILED : HOST_WARNING,
		       fmt("only %s can be locked, too little for NCCL's RDMA buffers", amount),
		       "give slurmd LimitMEMLOCK=infinity, and set "
		       "PropagateResourceLimitsExcept=MEMLOCK in slurm.conf");
}

static struct host_verdict judge_access(const struct port *port)
{
	if (port->access == ACCESS_OK)
		return VERDICT(HOST_OK, "opens for this user");
	if (port->access == ACCESS_HUNG)
		return VERDICT(HOST_UNKNOWN, "the device gives no answer");
	if (port->access == ACCESS_NO_PROVIDER)
		return VERDICT(
			HOST_FAILED, fmt("libibverbs has no provider for %s", port->driver),
			"install ibverbs-providers, or the vendor's provider for this kernel");
	if (!*port->device_file)
		return VERDICT(HOST_FAILED, "it has no device file", "run modprobe ib_uverbs");
	return VERDICT(HOST_FAILED, fmt("%s does not open for this user", port->device_file),
		       "give it mode 0666, and pass /dev/infiniband to containers");
}

static struct host_verdict judge_state(const struct host_facts *facts, const struct port *port)
{
	int fastest = 0;

	EACH(rail, facts->rails)
		fastest = MAX(fastest, rail->port->rate);
	if (port->access == ACCESS_HUNG)
		return VERDICT(HOST_FAILED, "the device gives no answer",
			       "look for firmware errors in dmesg, and reset the card");
	if (port->state == PORT_DOWN)
		return VERDICT(HOST_FAILED, "down", "check the cable and the switch port");
	if (port->state == PORT_INIT)
		return VERDICT(HOST_FAILED, "it has a link, but is not active",
			       "check that a subnet manager runs on its fabric");
	if (port->link_layer == LINK_ROCE && !port->gids.n)
		return VERDICT(HOST_FAILED, "active, but without a GID",
			       "bring its interface up, with an address");
	if (!port->rate)
		return VERDICT(HOST_UNKNOWN, "active, at a rate that cannot be read");
	if (port->rate < fastest)
		return VERDICT(HOST_WARNING,
			       fmt("active at %d Gb/s, beside rails of %d", port->rate, fastest),
			       "reseat or replace the cable");
	return VERDICT(HOST_OK, fmt("active at %d Gb/s", port->rate));
}

/* The low two bits of a class are ECN's, and choose no priority. */
static int dscp_of(int traffic_class)
{
	return traffic_class == NO_CLASS ? 0 : traffic_class >> 2;
}

static struct host_verdict judge_override(const struct port *port, int chosen)
{
	int forced = port->forced_class;

	if (forced == NO_CLASS)
		return VERDICT(HOST_OK, "sysfs forces no class", NULL, "none");
	if (chosen == NO_CLASS || dscp_of(chosen) == dscp_of(forced))
		return VERDICT(HOST_OK, fmt("sysfs forces class %d", forced), NULL,
			       fmt("%d", forced));
	return VERDICT(
		HOST_WARNING,
		fmt("sysfs forces class %d, so packets will not carry %d", forced, chosen),
		fmt("use class %d, or write -1 to /sys/class/infiniband/%s/tc/%d/traffic_class",
		    forced, port->device, port->number),
		fmt("%d", forced));
}

static struct host_verdict judge_trust(const struct dcb *dcb, int dscp)
{
	int priority = dcb_priority(dcb, dscp);

	if (dcb->trust == TRUST_UNKNOWN)
		return VERDICT(HOST_UNKNOWN, "the driver does not say whether it trusts DSCP");
	if (dcb->trust == TRUST_PCP && !dscp)
		return VERDICT(HOST_OK, "trusts PCP, and no DSCP is chosen", NULL, "pcp");
	if (dcb->trust == TRUST_PCP)
		return VERDICT(
			HOST_WARNING,
			fmt("trusts PCP, so the card gives DSCP %d no priority", dscp),
			fmt("run dcb app add dev %s dscp-prio %d:%d", dcb->device, dscp, dscp >> 3),
			"pcp");
	if (priority == NO_PRIORITY)
		return VERDICT(HOST_UNKNOWN, fmt("its DSCP table has no entry for %d", dscp));
	return VERDICT(HOST_OK, fmt("DSCP %d gets priority %d", dscp, priority), NULL,
		       fmt("DSCP %d on priority %d", dscp, priority));
}

static const char *lossless_priorities(const struct dcb *dcb)
{
	struct strings priorities = { 0 };

	for (int priority = 0; priority < PRIORITY_COUNT; priority++)
		if (dcb->pfc & 1 << priority)
			PUSH(priorities, fmt("%d", priority));
	return priorities.n ? strings_join(priorities, ",") : "none";
}

static struct host_verdict judge_pfc(const struct dcb *dcb, int dscp)
{
	/* Under PCP the priority is the service level, which NCCL leaves at 0. */
	int priority = dcb->trust == TRUST_PCP ? 0 : dcb_priority(dcb, dscp);
	const char *lossless = lossless_priorities(dcb);

	if (!dcb->pfc_known)
		return VERDICT(HOST_UNKNOWN, "the driver does not report PFC");
	if (!dcb->pfc && !dscp)
		return VERDICT(HOST_OK, "PFC is off, and no DSCP is chosen", NULL, lossless);
	if (!dcb->pfc)
		return VERDICT(HOST_WARNING, "PFC is off, so congestion drops packets",
			       fmt("unless the fabric is meant to be lossy, run "
				   "dcb pfc set dev %s prio-pfc %d:on",
				   dcb->device, priority > 0 ? priority : dscp >> 3),
			       lossless);
	if (priority == NO_PRIORITY)
		return VERDICT(HOST_UNKNOWN,
			       fmt("PFC is on for priority %s, but that of DSCP %d is unknown",
				   lossless, dscp),
			       NULL, lossless);
	if (dcb->pfc & 1 << priority)
		return VERDICT(HOST_OK, fmt("priority %d is lossless", priority), NULL, lossless);
	return VERDICT(HOST_WARNING,
		       fmt("DSCP %d travels on priority %d, but PFC is on only for %s", dscp,
			   priority, lossless),
		       "set dscp in snccl.conf to one that the card maps to a lossless priority",
		       lossless);
}

void host_judge_rails(const struct host_facts *facts, struct host_checks *checks)
{
	host_add(checks, "memlock", "", judge_memlock(facts));
	EACH(rail, facts->rails) {
		const struct port *port = rail->port;
		int dscp = dscp_of(port->forced_class == NO_CLASS ? facts->traffic_class :
								    port->forced_class);

		host_add(checks, "device-access", rail->name, judge_access(port));
		host_add(checks, "port-state", rail->name, judge_state(facts, port));
		if (port->link_layer != LINK_ROCE || port->access == ACCESS_HUNG)
			continue;
		host_add(checks, "class-override", rail->name,
			 judge_override(port, facts->traffic_class));
		host_add(checks, "dcb-trust", rail->name, judge_trust(&rail->dcb, dscp));
		host_add(checks, "pfc", rail->name, judge_pfc(&rail->dcb, dscp));
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/finding.h"

#include <assert.h>

static_assert(FINDING_COUNT <= 64, "a finding_set has a bit for each code");

/* clang-format off */
const struct finding_kind finding_kinds[FINDING_COUNT] = {
	[FINDING_PROFILE_REFUSED] = { "profile-refused",
		"The profile does not exist, or the partition does not allow it.",
		"\"snccl profiles\" describes them", false },
	[FINDING_POLICY_BROKEN] = { "policy-broken",
		"A policy file has an error. Its other lines apply, and nothing is detected.",
		"an admin can check the file with \"snccl lint\"", false },
	[FINDING_NODE_SILENT] = { "node-silent",
		"A node did not answer before the deadline.",
		"look for a slow Prolog, a firewall or a missing plugstack.conf line there", true },
	[FINDING_NODE_OFF] = { "node-off",
		"snccl is off or only observing on some of the step's nodes.",
		"give all nodes of a partition the same mode", true },
	[FINDING_AGENT_LOST] = { "agent-lost",
		"A node's agent died or broke off the agreement.",
		"see slurmd's log and the kernel's there", false },
	[FINDING_NO_COORDINATOR] = { "no-coordinator",
		"srun started no coordinator, or the nodes lost it.",
		"load snccl in plugstack.conf where srun runs, and let nodes reach its SrunPortRange", false },
	[FINDING_VERSION_MISMATCH] = { "version-mismatch",
		"srun and a node run releases of snccl that speak different protocols.",
		"finish the upgrade of snccl", false },
	[FINDING_ANSWER_IN_DOUBT] = { "answer-in-doubt",
		"A node lost the agreement after accepting it, so others may have settings that it lacks.",
		"start the step again", false },

	[FINDING_FABRIC_MISSING] = { "fabric-missing",
		"The profile or NCCL_NET needs a fabric, and a node has no working port of that kind.",
		"choose the profile of this cluster's fabric, or \"auto\"", true },
	[FINDING_TOO_FEW_RAILS] = { "too-few-rails",
		"The nodes share fewer rails than the policy's min-rails.",
		"have the ports repaired, or min-rails lowered", true },
	[FINDING_RAIL_DROPPED] = { "rail-dropped",
		"A rail is out on some nodes, so every node uses fewer.",
		"have the ports repaired", true },
	[FINDING_TCP_FALLBACK] = { "tcp-fallback",
		"A node has no working rail, so the whole step sends its data over TCP.",
		"have the ports repaired, or choose --nccl-profile=tcp", true },
	[FINDING_RAILS_UNMATCHED] = { "rails-unmatched",
		"Every node has working ports, but no rule matches them up.",
		"check the ports' addresses and routes with \"snccl show\", or name the rails with \"hcas\"", false },
	[FINDING_RAILS_UNEQUAL] = { "rails-unequal",
		"A given NCCL_IB_HCA leaves the nodes with different numbers or kinds of ports.",
		"unset NCCL_IB_HCA, and snccl chooses", false },
	[FINDING_RAILS_CROSSED] = { "rails-crossed",
		"Isolated rails are cabled to a node's ports in another order than on the others.",
		"have the cables put in the same order", true },
	[FINDING_GPUS_OFF_RAIL] = { "gpus-off-rail",
		"The step's GPUs sit on different isolated rails on different nodes.",
		"ask for whole nodes, or have the rails routed", false },
	[FINDING_GID_MISMATCH] = { "gid-mismatch",
		"NCCL will send from another GID than the one that reaches the other nodes.",
		"give each rail port one address, or set \"rdma-network\"", false },
	[FINDING_PKEY_MISSING] = { "pkey-missing",
		"The policy's partition key is not at one index on all of a node's rails.",
		"check the subnet manager's partitions", true },
	[FINDING_MTU_MISMATCH] = { "mtu-mismatch",
		"The MTU of the chosen ports or interfaces differs between nodes.",
		"set the same MTU on all nodes", true },
	[FINDING_ARP_FLUX] = { "arp-flux",
		"Rails share a subnet, without arp_ignore and source rules.",
		"set net.ipv4.conf.all.arp_ignore=1, and give each port an \"ip rule from ADDRESS\"", false },
	[FINDING_CLASS_FORCED] = { "class-forced",
		"sysfs forces another traffic class than NCCL_IB_TC.",
		"use the forced class, or have /sys/class/infiniband/*/tc/1/traffic_class cleared", false },
	[FINDING_NET_PLUGIN_MISSING] = { "net-plugin-missing",
		"No plugin of the policy's net-plugin list is on every node.",
		"install it on all nodes, or add its folder to LD_LIBRARY_PATH", true },

	[FINDING_NO_NETWORK] = { "no-network",
		"No IP network was shown to join all nodes.",
		"check addresses, routes and firewalls; NCCL listens on any TCP port", false },
	[FINDING_NETWORK_DEGRADED] = { "network-degraded",
		"A better IP network fails on a few nodes.",
		"check its link and firewall there", true },
	[FINDING_ROUTE_MISMATCH] = { "route-mismatch",
		"Traffic for the chosen network leaves by another interface, which no variable can change.",
		"add a narrower route through the chosen interface", false },
	[FINDING_NAMES_DIFFER] = { "names-differ",
		"Nodes need different values, and launchers such as mpirun copy the first node's.",
		"launch with srun, which gives each node its own", false },

	[FINDING_DRIVER_MISMATCH] = { "driver-mismatch",
		"The GPU driver's version or the rails' driver differs between nodes.",
		"install the same driver on all nodes", true },
	[FINDING_GPU_COUNT_MISMATCH] = { "gpu-count-mismatch",
		"The step has different numbers of GPUs on its nodes.",
		"ask for --gpus-per-node", false },
	[FINDING_MEMLOCK_LOW] = { "memlock-low",
		"The tasks' limit on locked memory is too low for RDMA.",
		"set LimitMEMLOCK=infinity for slurmd, and PropagateResourceLimitsExcept=MEMLOCK in slurm.conf", false },
	[FINDING_DEVICES_HIDDEN] = { "devices-hidden",
		"Tasks cannot open the chosen RDMA devices, as in a container without them.",
		"mount /dev/infiniband into the container", false },
	[FINDING_VERBS_MISSING] = { "verbs-missing",
		"The tasks' container seems to lack libibverbs or the ports' provider.",
		"install ibverbs-providers or libibverbs in the image", false },

	[FINDING_VALUE_MISMATCH] = { "value-mismatch",
		"A variable that all ranks must agree on differs between nodes.",
		"give all nodes the same policy file and /etc/nccl.conf", true },
	[FINDING_VALUE_HARMFUL] = { "value-harmful",
		"A variable is misspelt, or its value does harm or not what it seems to.",
		"unset it", false },
	[FINDING_VALUE_PINNED] = { "value-pinned",
		"The site pins a variable that the user set to something else.",
		"remove it from your script", false },
	[FINDING_VALUE_IGNORED] = { "value-ignored",
		"The site's ignore-user drops a variable that the user set.",
		"remove it from your script", false },
	[FINDING_FILTER_UNMATCHED] = { "filter-unmatched",
		"An item of NCCL_IB_HCA or NCCL_SOCKET_IFNAME matches nothing on a node.",
		"unset it, and snccl chooses", false },

	[FINDING_PRIORITY_MISSED] = { "priority-missed",
		"RoCE bytes left on another priority than their class's, or on none that is lossless.",
		"see whether the program changes NCCL_IB_TC, and run \"snccl check --local\" there", false },
	[FINDING_RAIL_IDLE] = { "rail-idle",
		"A rail carried next to nothing while the node's others carried the step's data.",
		"see whether every GPU has a rank, and test the rail with \"snccl check\"", false },
	[FINDING_DATA_OVER_TCP] = { "data-over-tcp",
		"The step's data went over TCP on a node that has working RDMA ports.",
		"run with NCCL_DEBUG=INFO, and \"snccl logs\" says why", false },
	[FINDING_SLOW_INTERFACE] = { "slow-interface",
		"The step's TCP data left by an interface with at most half the speed of another.",
		"check NCCL_SOCKET_IFNAME with --nccl-explain, and the route to the other nodes", false },
	[FINDING_REPORT_INCOMPLETE] = { "report-incomplete",
		"A node's counters are missing from --nccl-report.",
		"see slurmd's log there, and let nodes reach srun's SrunPortRange", false },

	[FINDING_PROVIDER_MISSING] = { "provider-missing",
		"No host has a verbs provider for its rails. The job's image may have one.",
		"have ibverbs-providers, or the maker's provider, installed on the hosts", false },
	[FINDING_RAIL_SLOW] = { "rail-slow",
		"So many of a node's rails are slow that dropping them would cost more than keeping them.",
		"have the links checked", true },
};
/* clang-format on */

enum finding_code finding_by_name(const char *name)
{
	enum finding_code code = 0;

	while (code < FINDING_COUNT && !text_equal(finding_kinds[code].name, name))
		code++;
	return code;
}

void findings_append(struct findings *to, struct findings more)
{
	EACH(finding, more)
		PUSH(*to, *finding);
}

finding_set findings_codes(struct findings findings)
{
	finding_set codes = 0;

	EACH(finding, findings)
		codes |= FINDING_BIT(finding->code);
	return codes;
}

bool findings_fatal(struct findings findings)
{
	EACH(finding, findings)
		if (finding->fatal)
			return true;
	return false;
}

void findings_judge(struct findings *findings, finding_set fatal, finding_set quiet)
{
	EACH(finding, *findings)
		if (!finding->fatal && fatal & FINDING_BIT(finding->code)) {
			finding->fatal = true;
			finding->effect = fmt(
				"%s%sthe policy lists this under \"fail\", so the step is refused",
				finding->effect ? finding->effect : "",
				finding->effect ? ", but " : "");
		}
	KEEP(finding, *findings, finding->fatal || !(quiet & FINDING_BIT(finding->code)));
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Values that are read as written, and still seldom do what was wanted. */
#include <fnmatch.h>

#include "nccl/filter.h"
#include "nccl/variable.h"

#define CONGESTION_DSCP 48

/* The first that matches counts. Values are extended shell patterns, in any case. */
static const struct trap {
	const char *name;
	const char *values;
	struct advice advice;
} traps[] = {
	/* clang-format off */
	{ "NCCL_IB_DISABLE", "1", { SEVERITY_UNKNOWN, FINDING_DEBUG_LEFTOVER,
	  "sends data over TCP, which is several times slower than RDMA",
	  .remedy = "remove it; where TCP is meant, use --nccl-profile=tcp" } },
	{ "NCCL_P2P_DISABLE", "1", { SEVERITY_UNKNOWN, FINDING_DEBUG_LEFTOVER,
	  "turns off NVLink and direct PCIe copies, which costs several-fold", .remedy = NULL } },
	{ "NCCL_P2P_LEVEL", "LOC|0", { SEVERITY_UNKNOWN, FINDING_DEBUG_LEFTOVER,
	  "turns off NVLink and direct PCIe copies, which costs several-fold", .remedy = NULL } },
	{ "NCCL_SHM_DISABLE", "1", { SEVERITY_UNKNOWN, FINDING_DEBUG_LEFTOVER,
	  "makes GPUs of one node that lack a direct path talk over the network", .remedy = NULL } },
	{ "NCCL_NET_GDR_LEVEL", "LOC|0", { SEVERITY_UNKNOWN, FINDING_DEBUG_LEFTOVER,
	  "turns GPUDirect RDMA off", .remedy = NULL } },
	{ "NCCL_DEBUG", "TRACE", { SEVERITY_UNKNOWN, FINDING_DEBUG_LEFTOVER,
	  "can log every call", .better_value = "WARN" } },
	{ "NCCL_DEBUG_SUBSYS", "?([!^]*,)@(ALL|COLL|CALL)?(,*)", { SEVERITY_NOTE, FINDING_DEBUG_LEFTOVER,
	  "logs every collective once NCCL_DEBUG is INFO", .better_value = "INIT,NET,GRAPH,ENV" } },
	{ "CUDA_LAUNCH_BLOCKING", "1", { SEVERITY_UNKNOWN, FINDING_DEBUG_LEFTOVER,
	  "keeps communication from overlapping with computation", .remedy = NULL } },

	{ "NCCL_NET_GDR_LEVEL", "NVL|NVB", { SEVERITY_WARNING, FINDING_MISUNDERSTOOD,
	  "turns GPUDirect RDMA off, as no port is that close to a GPU",
	  .remedy = "remove it, or use PIX, PXB, PHB or SYS" } },
	{ "NCCL_NET_GDR_LEVEL", "1", { SEVERITY_NOTE, FINDING_MISUNDERSTOOD,
	  "is not \"on\": it is PIX, which is stricter than the default", .better_value = "PIX" } },
	{ "NCCL_NET_GDR_LEVEL", "2", { SEVERITY_NOTE, FINDING_MISUNDERSTOOD,
	  "is the old number for PXB", .better_value = "PXB" } },
	{ "NCCL_NET_GDR_LEVEL", "3", { SEVERITY_NOTE, FINDING_MISUNDERSTOOD,
	  "is the old number for PHB", .better_value = "PHB" } },
	{ "NCCL_NET_GDR_LEVEL", "+([0-9])", { SEVERITY_NOTE, FINDING_MISUNDERSTOOD,
	  "is an old number for SYS, which allows GPUDirect even between CPU sockets", .better_value = "SYS" } },
	{ "NCCL_ALGO", "Tree,Ring|Ring,Tree", { SEVERITY_UNKNOWN, FINDING_MISUNDERSTOOD,
	  "sets no order and adds nothing: it only removes NVLS, CollNet and PAT", .remedy = NULL } },
	{ "NCCL_PROTO", "LL128", { SEVERITY_UNKNOWN, FINDING_NOT_PORTABLE,
	  "can corrupt data on hardware where NCCL would not choose it", .remedy = NULL } },
	{ "NCCL_CROSS_NIC", "1", { SEVERITY_NOTE, FINDING_MISUNDERSTOOD,
	  "lets rings cross between rails, which suits only a flat fabric",
	  .remedy = "to keep rails apart, set NCCL_CROSS_NIC=0" } },
	{ "NCCL_IB_TIMEOUT", "0", { SEVERITY_UNKNOWN, FINDING_MISUNDERSTOOD,
	  "never times out, so a dead link hangs the job", .better_value = "22" } },
	{ "NCCL_IB_TIMEOUT", "[1-9]|10", { SEVERITY_UNKNOWN, FINDING_MISUNDERSTOOD,
	  "is an exponent, not seconds, and asks for under 5 ms a try, so congestion can fail the job", .better_value = "22" } },
	{ "NCCL_IB_TIMEOUT", "3[2-9]|[4-9][0-9]|[1-9][0-9]+([0-9])", { SEVERITY_WARNING, FINDING_MISUNDERSTOOD,
	  "is an exponent, and above 31 never times out, so a dead link hangs the job", .better_value = "22" } },
	{ "NCCL_IB_PKEY", "0x[0-9a-f][0-9a-f]+([0-9a-f])|[1-9][0-9][0-9]+([0-9])", { SEVERITY_WARNING, FINDING_MISUNDERSTOOD,
	  "is taken for an index into the port's table, not for the key",
	  .remedy = "give the key as \"pkey\" in snccl's policy, which finds each node's index" } },
	{ "NCCL_NET", "TCP|Sockets|Ethernet", { SEVERITY_WARNING, FINDING_UNKNOWN_WORD,
	  "names no transport of NCCL's, so init fails", .better_value = "Socket" } },
	{ "NCCL_NET", "InfiniBand|RoCE|RDMA|Verbs", { SEVERITY_WARNING, FINDING_UNKNOWN_WORD,
	  "names no transport of NCCL's, so init fails", .better_value = "IB" } },
	{ "NCCL_DEBUG_FILE", "!(*%p*|/dev/*)", { SEVERITY_NOTE, FINDING_MISUNDERSTOOD,
	  "is overwritten by each process", .remedy = "put %h and %p in the name" } },
	{ "FI_PROVIDER", "srd", { SEVERITY_ERROR, FINDING_UNKNOWN_WORD,
	  "names EFA's wire protocol, not its provider", .better_value = "efa" } },

	{ "NCCL_IB_GID_INDEX", "[0-9]*", { SEVERITY_UNKNOWN, FINDING_NOT_PORTABLE,
	  "is not portable: the right index differs between nodes and ports, and moves with their addresses",
	  .remedy = "remove it; NCCL 2.21 and later choose by themselves, and --nccl-profile=gid-index serves older ones" } },
	{ "NCCL_IB_ADAPTIVE_ROUTING", "1", { SEVERITY_NOTE, FINDING_NOT_PORTABLE,
	  "is the default on InfiniBand, and on RoCE needs a fabric that is set up for it",
	  .remedy = "remove it, unless the fabric is such a one" } },
	{ "MASTER_PORT", "32[89]??|3[3-9]???|[45]????|60???", { SEVERITY_NOTE, FINDING_NOT_PORTABLE,
	  "is among the ports that Linux hands to other programs, and so is now and then taken",
	  .remedy = "use a port below 32768, or --nccl-profile=torch, which finds a free one" } },
	{ "NCCL_GRAPH_FILE", "*", { SEVERITY_UNKNOWN, FINDING_NOT_PORTABLE,
	  "forces rings that fit one number of GPUs and ports, so a job with fewer fails to start",
	  .remedy = "remove it, or set it only in jobs that take whole nodes of that kind" } },
	{ "NCCL_COMM_ID", "*", { SEVERITY_UNKNOWN, FINDING_NOT_PORTABLE,
	  "overrides NCCL_SOCKET_IFNAME, and fails on nodes outside that address's subnet",
	  .remedy = "remove it, unless the program has no other way to share NCCL's id" } },
	/* clang-format on */
};

static bool matches(const char *patterns, const char *text)
{
	return fnmatch(fmt("@(%s)", patterns), text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Sites use all sorts of classes, so only the DSCPs that guides give for RoCE count as slips. */
static bool class_trap(const struct known_variable *variable, const char *value,
		       struct advice *advice)
{
	long class = strtol(value, NULL, 0);

	if (class == 24 || class == 26 || class == 46)
		return conclude(advice, SEVERITY_WARNING, FINDING_DSCP_AS_CLASS,
				fmt("is DSCP %ld, not %ld", class / 4, class),
				fmt("%ld", class * 4),
				fmt("for DSCP %ld, set %s=%ld", class, variable->name, class * 4));
	if (class > 0 && class < 8)
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_DSCP_AS_CLASS,
				fmt("is DSCP %ld, not priority %ld", class / 4, class),
				.remedy = "use 4 times the DSCP that the switches map to it");
	if (class / 4 == CONGESTION_DSCP && text_equal(variable->name, "NCCL_IB_TC"))
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_CONGESTION_CLASS,
				"is DSCP 48, which most fabrics keep for congestion notifications",
				.remedy = "use the fabric's class for data, often 104 or 96");
	return false;
}

/* The one word that a list such as "Ring" or "^LL,LL128" leaves, or NULL. */
static const char *only_word(const struct known_variable *variable, const char *list)
{
	struct strings left = text_split(variable->words, " ");
	bool negated = *list == '^';
	const char *listed = strings_join(text_split(list + negated, ","), "|");

	KEEP(word, left, matches(listed, *word) != negated);
	return left.n == 1 ? left.at[0] : NULL;
}

static const char *cost_of_forcing(const char *word)
{
	if (text_equal(word, "Ring"))
		return "which removes Tree, NVLS, CollNet and PAT, and is slow on many nodes";
	if (text_equal(word, "Simple"))
		return "which is slower for small messages";
	if (text_equal(word, "LL"))
		return "which halves the bandwidth of large messages";
	if (text_equal(word, "LL128"))
		return "which can corrupt data on hardware where NCCL would not choose it";
	return "which only some collectives have, so the others can fail";
}

/* Whoever names a collective has most likely measured, and Simple is the safe protocol. */
static bool tuning_trap(const struct known_variable *variable, const char *value,
			struct advice *advice)
{
	struct strings parts = text_split(value, ";");

	EACH(part, parts) {
		const char *colon = strchr(*part, ':');
		const char *word = only_word(variable, colon ? colon + 1 : *part);

		if (word && strchr(value, ':'))
			return conclude(advice, SEVERITY_NOTE, FINDING_FORCED_TUNING,
					fmt("forces %s for every size of message", word),
					.remedy = "remove it, unless you have measured a gain");
		if (word)
			return conclude(
				advice,
				text_equal(word, "Simple") ? SEVERITY_NOTE : SEVERITY_UNKNOWN,
				FINDING_FORCED_TUNING,
				fmt("forces %s, %s", word, cost_of_forcing(word)),
				.remedy =
					"remove it, unless you have measured a gain or a net plugin needs it");
	}
	return false;
}

static const char *first_named(const struct filter *filter, const char *patterns)
{
	EACH(item, filter->items)
		if (matches(patterns, item->name))
			return item->name;
	return NULL;
}

/* A site may name its devices as it likes, so these are only suspect. */
static bool name_trap(const char *value, struct advice *advice)
{
	if (strchr(value, '#'))
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_BAD_LIST,
				"has a #, which is read as part of a name",
				.remedy = "give the comment a line of its own");
	if (strings_match(text_split("*MLX* *Mlx* *ETH* *Eth* *IB0* *BOND*", " "), value))
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_BAD_LIST,
				"has a name in capitals, and case counts",
				.remedy = "spell the names as \"snccl show\" lists them");
	return false;
}

static bool hca_trap(const char *value, struct advice *advice)
{
	struct filter filter = filter_parse(value, FILTER_MAX_HCAS);
	const char *interface = first_named(&filter, "ib[0-9]|eth[0-9]*|bond[0-9]|en[ops][0-9]*");
	const char *loose = filter.exact ? NULL : first_named(&filter, "*_1");

	if (interface)
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_WRONG_DEVICE,
				fmt("names %s, which looks like an interface", interface),
				.remedy = "name RDMA devices, as \"snccl show\" lists them");
	if (loose)
		return conclude(advice, SEVERITY_NOTE, FINDING_LOOSE_FILTER,
				fmt("also matches %s0 and up, on a node that has them", loose),
				fmt("%s=%s", filter.negated ? "^" : "", value + filter.negated));
	return false;
}

static bool interface_trap(const char *value, struct advice *advice)
{
	struct filter filter = filter_parse(value, FILTER_MAX_INTERFACES);
	const char *device = first_named(&filter, "mlx[45]_+([0-9])|bnxt_re*|ionic_*|irdma*");

	if (device && !filter.negated)
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_WRONG_DEVICE,
				fmt("names %s, which looks like an RDMA device", device),
				.remedy = "name interfaces here, and RDMA devices in NCCL_IB_HCA");
	if (!filter.items.n || !filter_admits(&filter, "lo", ANY_PORT))
		return false;
	if (filter.negated)
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_LOOPBACK,
				"admits lo, as a ^ list replaces NCCL's own exclusions",
				fmt("%s,lo", value));
	return conclude(advice, SEVERITY_UNKNOWN, FINDING_LOOPBACK,
			"admits lo, so a job of several nodes cannot start",
			.remedy = "remove it, unless the job has one node");
}

bool variable_trap(const struct known_variable *variable, const char *value, struct advice *advice)
{
	/* Extended patterns backtrack, and no trap is anywhere near this long. */
	bool brief = strlen(value) < 256;

	for (size_t i = 0; i < COUNT(traps) && brief; i++)
		if (text_equal(traps[i].name, variable->name) &&
		    matches(traps[i].values, text_trim(value))) {
			*advice = traps[i].advice;
			return true;
		}
	if (variable->kind == VALUE_TUNING)
		return brief && tuning_trap(variable, value, advice);
	if (variable->kind == VALUE_CLASS)
		return class_trap(variable, value, advice);
	if (variable->kind == VALUE_HCAS)
		return name_trap(value, advice) || hca_trap(value, advice);
	return variable->kind == VALUE_INTERFACES &&
	       (name_trap(value, advice) || interface_trap(value, advice));
}

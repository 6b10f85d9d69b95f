// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "nccl/variable.h"
#include "tests/unit/test.h"
#include "util/file.h"

static bool advise(const char *assignment, struct advice *advice)
{
	const char *equals = strchr(assignment, '=');

	return variable_advise(text_slice(assignment, equals - assignment), equals + 1, advice);
}

/* clang-format off */
static const char *const ordinary[] = {
	"NCCL_DEBUG=INFO", "NCCL_DEBUG=warn", "NCCL_DEBUG=OFF", "NCCL_DEBUG=", "NCCL_IB_HAC=", "NCCL_DEBUG_FILE=it's \"a\" $(log)",
	"NCCL_IB_TC=106", "NCCL_IB_TC=41", "NCCL_IB_TC=52", "NCCL_IB_TC=160", "NCCL_IB_TC=0", "NCCL_IB_TC=0x68",
	"NCCL_IB_TC=${tc}", "NCCL_IB_FIFO_TC=192", "NCCL_IB_GID_INDEX=3", "NCCL_IB_GID_INDEX=-1",
	"NCCL_SOCKET_IFNAME=rdma3", "NCCL_SOCKET_IFNAME=^lo,docker", "NCCL_SOCKET_IFNAME=lo",
	"NCCL_IB_HCA==mlx5_0,mlx5_4", "NCCL_IB_HCA=^=mlx5_1:1,", "NCCL_IB_DISABLE=1", "NCCL_IB_DISABLE=false",
	"NCCL_ALGO=ring;allreduce:tree", "NCCL_PROTO=^LL128", "NCCL_NET=AWS Libfabric",
	"NCCL_MIN_NCHANNELS=112", "NCCL_NET_GDR_LEVEL=5", "NCCL_IB_TIMEOUT=22\r", "NCCL_IB_PKEY=1",
	"NCCL_VERSION=2.27.3", "NCCL_HOME=/opt", "NCCL_ROOT=/opt", "RCCL_ROOT=/opt", "NCCL_HOST=a", "NCCL_PORT=1",
	"HCCL_SOCKET_IFNAME=eth0", "CCL_ROOT=/opt", "CCL_LOG_LEVEL=info", "AI_PROVIDER=a", "MY_NCCL_DEBUG=1",
	"NCCL_TEST=1", "NCCL_IB_MTU=4096", "NCCL_TIMEOUT=1800", "NCCL_ASYNC_ERROR_HANDLING=1",
	"NCCL_IB_CUDA_SUPPORT=1", "RCCL_IB_QPS_PER_P2P=1", "TORCH_NCCL_BLOCKING_WAIT=true",
	"UCX_RC_GID_INDEX=3", "HCCL_SOCKET_IFNAME=eth0", "RANKS=8", "OMPI_MCA_btl_tcp_if_include=10.0.0.0/8",
};

static const struct {
	const char *given, *code, *corrected;
	enum severity severity;
} mistakes[] = {
	{ "NCCL_IB_TC=26", "dscp-as-class", "NCCL_IB_TC=104", SEVERITY_WARNING },
	{ "APPTAINERENV_NCCL_IB_TC=26", "dscp-as-class", "APPTAINERENV_NCCL_IB_TC=104", SEVERITY_WARNING },
	{ "NCCL_IB_TC=256", "out-of-range", NULL, SEVERITY_ERROR },
	{ "NCCL_IB_TC=0104", "not-a-number", "NCCL_IB_TC=104", SEVERITY_ERROR },
	{ "NCCL_IB_HAC=mlx5", "misspelt-name", "NCCL_IB_HCA=mlx5", SEVERITY_ERROR },
	{ "NCCL_SOCKET_IF_NAME=eth0", "misspelt-name", "NCCL_SOCKET_IFNAME=eth0", SEVERITY_ERROR },
	{ "NCCL_MAX_P2P_CHANNELS=8", "misspelt-name", "NCCL_MAX_P2P_NCHANNELS=8", SEVERITY_ERROR },
	{ "NCCL_IB_RETRY_COUNT=7", "misspelt-name", "NCCL_IB_RETRY_CNT=7", SEVERITY_ERROR },
	{ "nccl_debug=INFO", "misspelt-name", "NCCL_DEBUG=INFO", SEVERITY_ERROR },
	{ "CCL_NET_GDR_LEVEL=PHB", "misspelt-name", "NCCL_NET_GDR_LEVEL=PHB", SEVERITY_WARNING },
	{ "NCC_IB_SL=1", "misspelt-name", "NCCL_IB_SL=1", SEVERITY_WARNING },
	{ "NCCLDEBUG=INFO", "misspelt-name", "NCCL_DEBUG=INFO", SEVERITY_WARNING },
	{ "GLO_SOCKET_IFNAME=ib0", "misspelt-name", "GLOO_SOCKET_IFNAME=ib0", SEVERITY_WARNING },
	{ "NCLL_DEBUG=INFO", "misspelt-name", "NCCL_DEBUG=INFO", SEVERITY_WARNING },
	{ "RCCL_SOCKET_IFNAME=eth0", "misspelt-name", "NCCL_SOCKET_IFNAME=eth0", SEVERITY_WARNING },
	{ "NCCL_IB_GDR_LEVEL=2", "retired-name", "NCCL_NET_GDR_LEVEL=2", SEVERITY_UNKNOWN },
	{ "NCCL_IB_HCA==a,=b", "bad-list", "NCCL_IB_HCA==a,b", SEVERITY_ERROR },
	{ "NCCL_IB_HCA==a, b", "bad-list", "NCCL_IB_HCA==a,b", SEVERITY_ERROR },
	{ "NCCL_IB_HCA==^a", "bad-list", "NCCL_IB_HCA=^=a", SEVERITY_ERROR },
	{ "NCCL_IB_HCA=mlx5_*", "bad-list", "NCCL_IB_HCA=mlx5_", SEVERITY_ERROR },
	{ "NCCL_IB_HCA=mlx5_1:1", "loose-filter", "NCCL_IB_HCA==mlx5_1:1", SEVERITY_NOTE },
	{ "NCCL_IB_HCA=MLX5_0", "bad-list", NULL, SEVERITY_UNKNOWN },
	{ "NCCL_SOCKET_IFNAME=eth0#fast", "bad-list", NULL, SEVERITY_UNKNOWN },
	{ "NCCL_IB_HCA=ib0", "wrong-device", NULL, SEVERITY_UNKNOWN },
	{ "NCCL_SOCKET_IFNAME=eth,^lo", "bad-list", NULL, SEVERITY_ERROR },
	{ "NCCL_SOCKET_IFNAME=a,b,c,d,e,f,g,h,i,j,k,m,n,o,p,q,r", "bad-list", NULL, SEVERITY_WARNING },
	{ "NCCL_SOCKET_IFNAME=^docker0", "loopback", "NCCL_SOCKET_IFNAME=^docker0,lo", SEVERITY_UNKNOWN },
	{ "NCCL_SOCKET_IFNAME=eth0\r", "stray-characters", "NCCL_SOCKET_IFNAME=eth0", SEVERITY_ERROR },
	{ "NCCL_SOCKET_IFNAME=\u201ceth0\u201d", "stray-characters", "NCCL_SOCKET_IFNAME=eth0", SEVERITY_ERROR },
	{ "GLOO_SOCKET_IFNAME==eth0", "bad-list", "GLOO_SOCKET_IFNAME=eth0", SEVERITY_ERROR },
	{ "GLOO_SOCKET_IFNAME=^lo", "bad-list", NULL, SEVERITY_ERROR },
	{ "NCCL_IB_DISABLE=true", "not-a-number", "NCCL_IB_DISABLE=1", SEVERITY_ERROR },
	{ "NCCL_IB_GID_INDEX=\"3\"", "not-a-number", "NCCL_IB_GID_INDEX=3", SEVERITY_ERROR },
	{ "NCCL_BUFFSIZE=8M", "not-a-number", "NCCL_BUFFSIZE=8388608", SEVERITY_ERROR },
	{ "NCCL_IB_RETRY_CNT=13", "out-of-range", "NCCL_IB_RETRY_CNT=7", SEVERITY_ERROR },
	{ "NCCL_IB_TIMEOUT=5", "misunderstood", "NCCL_IB_TIMEOUT=22", SEVERITY_UNKNOWN },
	{ "NCCL_IB_TIMEOUT=10", "misunderstood", "NCCL_IB_TIMEOUT=22", SEVERITY_UNKNOWN },
	{ "NCCL_IB_TIMEOUT=3600", "misunderstood", "NCCL_IB_TIMEOUT=22", SEVERITY_WARNING },
	{ "NCCL_IB_PKEY=0x8001", "misunderstood", NULL, SEVERITY_WARNING },
	{ "NCCL_IB_ADDR_RANGE=10.0.0.0/8,11.0.0.0/8", "bad-list", NULL, SEVERITY_ERROR },
	{ "NCCL_NET_GDR_LEVEL=phb", "unknown-word", "NCCL_NET_GDR_LEVEL=PHB", SEVERITY_ERROR },
	{ "NCCL_NET_GDR_LEVEL=NVL", "misunderstood", NULL, SEVERITY_WARNING },
	{ "NCCL_DEBUG=WARNING", "unknown-word", "NCCL_DEBUG=WARN", SEVERITY_ERROR },
	{ "NCCL_ALGO=Tree, Ring", "unknown-word", "NCCL_ALGO=Tree,Ring", SEVERITY_ERROR },
	{ "NCCL_ALGO=Tree;Ring", "bad-list", NULL, SEVERITY_ERROR },
	{ "NCCL_ALGO=alreduce:tree", "unknown-word", "NCCL_ALGO=AllReduce:tree", SEVERITY_ERROR },
	{ "FI_PROVIDER=srd", "unknown-word", "FI_PROVIDER=efa", SEVERITY_ERROR },
};
/* clang-format on */

TEST_LOOP(an_ordinary_setting_raises_no_alarm_at_launch, COUNT(ordinary))
{
	struct advice advice;

	ck_assert_msg(!advise(ordinary[_i], &advice) || advice.severity < SEVERITY_WARNING, "%s %s",
		      ordinary[_i], advice.problem);
}

TEST_LOOP(a_mistake_is_named_and_corrected, COUNT(mistakes))
{
	struct advice advice;

	ck_assert_msg(advise(mistakes[_i].given, &advice), "%s passes", mistakes[_i].given);
	const char *given = mistakes[_i].given;
	const char *equals = strchr(given, '=');
	const char *corrected = advice.better_name  ? fmt("%s%s", advice.better_name, equals) :
				advice.better_value ? fmt("%.*s=%s", (int)(equals - given), given,
							  advice.better_value) :
						      NULL;
	ck_assert_str_eq(finding_kinds[advice.code].name, mistakes[_i].code);
	ck_assert_pstr_eq(corrected, mistakes[_i].corrected);
	ck_assert_int_eq(advice.severity, mistakes[_i].severity);
	if (corrected && advise(corrected, &advice))
		ck_assert_int_lt(advice.severity, SEVERITY_WARNING);
}

TEST(a_dscp_given_as_a_class_gets_the_class_as_its_remedy)
{
	struct advice advice;

	ck_assert(variable_advise("NCCL_IB_TC", "26", &advice));
	ck_assert_str_eq(advice.problem, "is DSCP 6, not 26");
	ck_assert_str_eq(advice.remedy, "for DSCP 26, set NCCL_IB_TC=104");
}

TEST(no_name_is_listed_twice)
{
	struct strings names = { 0 };

	EACH(variable, known_variables)
		if (variable->name)
			PUSH(names, variable->name);
	EACH(other, variable_other_names)
		PUSH(names, *other);
	strings_sort(&names);
	for (size_t i = 1; i < names.n; i++)
		ck_assert_str_ne(names.at[i - 1], names.at[i]);
}

TEST(only_values_that_are_not_per_node_must_match)
{
	struct strings own = text_split("NCCL_IB_HCA NCCL_SOCKET_IFNAME NCCL_IB_GID_INDEX "
					"NCCL_IB_PKEY NCCL_IB_ADDR_RANGE NCCL_HOSTID "
					"NCCL_TOPO_FILE NCCL_DEBUG PATH",
					" ");

	EACH(name, own)
		ck_assert_msg(!variable_must_match(*name), "%s", *name);
	ck_assert(variable_must_match("NCCL_IB_QPS_PER_CONNECTION"));
	ck_assert(variable_must_match("NCCL_IB_TC"));
}

TEST(an_add_on_sets_each_variable_that_it_is_said_to)
{
	const char *error;

	EACH(variable, known_variables) {
		if (!variable->add_on)
			continue;

		const char *path = test_source(fmt("conf/profiles/%s.conf", variable->add_on));
		const char *profile = file_read(path, 1 << 20, NULL, &error);
		ck_assert_msg(profile, "%s", error);
		assert_contains(profile, fmt("\n%s ", variable->name));
	}
}

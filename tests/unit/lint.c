// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/lint/lint.h"

#include <string.h>

#include "tests/unit/test.h"

static struct findings findings_on(const char *path, const char *text, bool on_disk)
{
	struct lint_input input = { .path = path,
				    .bytes = text,
				    .size = strlen(text),
				    .profiles_folder = test_source("conf/profiles"),
				    .on_disk = on_disk };
	struct findings findings = { 0 };
	const char *error;

	ck_assert(lint(&input, &findings, &error));
	return findings;
}

/* "LINE CODE" for each warning and error, then the last corrected line. */
static const char *verdict(const char *path, const char *text)
{
	struct findings findings = findings_on(path, text, false);
	struct strings parts = { 0 };
	const char *corrected = NULL;

	KEEP(finding, findings, finding->severity > SEVERITY_NOTE);
	EACH(finding, findings) {
		PUSH(parts, fmt("%zu %s", finding->line.number, finding_kinds[finding->code].name));
		corrected = finding->line.text ? finding->line.text : corrected;
	}
	if (corrected)
		PUSH(parts, corrected);
	return strings_join(parts, "|");
}

/* clang-format off */
static const char *const scripts[][2] = {
	{ "export NCCL_IB_TC=26 # lossless", "1 dscp-as-class|export NCCL_IB_TC=104 # lossless" },
	{ "export A=1 NCCL_IB_TC=\"26\" NCCL_IB_HAC=$X", "1 dscp-as-class|1 misspelt-name|export A=1 NCCL_IB_TC=\"104\" NCCL_IB_HCA=$X" },
	{ "if true; then NCCL_P2P_DISABLE=1 ./train; fi", "1 debug-leftover" },
	{ "mpirun -np 2 \\\n  -x NCCL_DEBUG=INFO \\\n  -x NCCL_NET_GDR_LEVEL=phb \\\n  ./a", "3 unknown-word|  -x NCCL_NET_GDR_LEVEL=PHB \\" },
	{ "mpiexec -genv NCCL_IB_TC 26 ./a", "1 dscp-as-class|mpiexec -genv NCCL_IB_TC 104 ./a" },
	{ "docker run --env=FI_PROVIDER=srd image", "1 unknown-word|docker run --env=FI_PROVIDER=efa image" },
	{ "srun --export=ALL,X=26,NCCL_IB_TC=26,PATH ./a", "1 dscp-as-class|srun --export=ALL,X=26,NCCL_IB_TC=104,PATH ./a" },
	{ "srun --export ALL,NCCL_IB_HCA=mlx5_0,mlx5_2 ./a", "1 split-assignment" },
	{ "#!/bin/sh\n#SBATCH -J it's\n#SBATCH --export=NCCL_IB_TC=26\n", "3 dscp-as-class|#SBATCH --export=NCCL_IB_TC=104" },
	{ "set -e\n#SBATCH --nccl-profile=roce\n", "2 ignored-line" },
	{ "srun bash -c \"\n  export NCCL_IB_TC=\\\"26\\\"\n  ./a\"", "2 dscp-as-class|  export NCCL_IB_TC=\\\"104\\\"" },
	{ "ssh n1 'NCCL_IB_TC=26 ./a'", "1 dscp-as-class|ssh n1 'NCCL_IB_TC=104 ./a'" },
	{ "opts=\"-x NCCL_IB_TC=26 -x PATH\"", "1 dscp-as-class|opts=\"-x NCCL_IB_TC=104 -x PATH\"" },
	{ "ENV=(\n  NCCL_DEBUG=INFO\n  NCCL_IB_TC=26\n)", "3 dscp-as-class|  NCCL_IB_TC=104" },
	{ "sbatch <<EOF\nexport NCCL_IB_TC=26\nEOF\n", "2 dscp-as-class|export NCCL_IB_TC=104" },
	{ "cat >~/.nccl.conf <<-'E'\nexport NCCL_DEBUG=WARN\n\tE\nexport NCCL_IB_TC=26", "2 ignored-line|4 dscp-as-class|export NCCL_IB_TC=104" },
	{ "out=$(NCCL_IB_TC=26 srun ./a 2>&1)", "1 dscp-as-class|out=$(NCCL_IB_TC=104 srun ./a 2>&1)" },
	{ "echo \"took `NCCL_IB_HAC=a ./a`\"", "1 misspelt-name|echo \"took `NCCL_IB_HCA=a ./a`\"" },
	{ "x=\"$(f \"$(env NCCL_IB_TC=26 a)\")\"", "1 dscp-as-class|x=\"$(f \"$(env NCCL_IB_TC=104 a)\")\"" },
	{ "o=\"-x A=$(NCCL_IB_TC=26 a)\"", "1 dscp-as-class|o=\"-x A=$(NCCL_IB_TC=104 a)\"" },
	{ "diff <(NCCL_IB_TC=26 a) b", "1 dscp-as-class|diff <(NCCL_IB_TC=104 a) b" },
	{ "bash -euc 'FI_PROVIDER=srd a '$X", "1 unknown-word|bash -euc 'FI_PROVIDER=efa a '$X" },
	{ "bash <<< 'NCCL_IB_TC=26 a'", "1 dscp-as-class|bash <<< 'NCCL_IB_TC=104 a'" },
	{ "o+=\" -x NCCL_IB_TC=26\"", "1 dscp-as-class|o+=\" -x NCCL_IB_TC=104\"" },
	{ "o=--export=ALL,NCCL_IB_TC=26", "1 dscp-as-class|o=--export=ALL,NCCL_IB_TC=104" },
	{ "o=\"ALL,NCCL_DEBUG=INFO,NCCL_IB_TC=26\"", "1 dscp-as-class|o=\"ALL,NCCL_DEBUG=INFO,NCCL_IB_TC=104\"" },
	{ "NCCL_OPTS='NCCL_DEBUG=INFO NCCL_IB_TC=26'\nenv $NCCL_OPTS a", "1 dscp-as-class|NCCL_OPTS='NCCL_DEBUG=INFO NCCL_IB_TC=104'" },
	{ "o+=(\"-x NCCL_IB_TC=26\" -v)", "1 dscp-as-class|o+=(\"-x NCCL_IB_TC=104\" -v)" },
	{ "declare -A e=([NCCL_IB_TC]=26)", "1 dscp-as-class|declare -A e=([NCCL_IB_TC]=104)" },
	{ "run --args=\"-x NCCL_IB_TC=26 -v\"", "1 dscp-as-class|run --args=\"-x NCCL_IB_TC=104 -v\"" },
	{ "apptainer run --env NCCL_DEBUG=INFO,NCCL_IB_TC=26 i", "1 dscp-as-class|apptainer run --env NCCL_DEBUG=INFO,NCCL_IB_TC=104 i" },
	{ "docker run -eNCCL_IB_TC=26 i", "1 dscp-as-class|docker run -eNCCL_IB_TC=104 i" },
	{ "mpirun --mca mca_base_env_list 'NCCL_DEBUG=INFO;NCCL_IB_TC=26' a", "1 dscp-as-class|mpirun --mca mca_base_env_list 'NCCL_DEBUG=INFO;NCCL_IB_TC=104' a" },
	{ "cat <<E | sbatch\nNCCL_IB_TC=26 a\nE\n", "2 dscp-as-class|NCCL_IB_TC=104 a" },
	{ "cat >$JOB <<E\n#!/bin/bash\nNCCL_IB_TC=26 a\nE\n", "3 dscp-as-class|NCCL_IB_TC=104 a" },
	{ "bash <<'E'\necho \"a \\\" b\"\nx=\\$(NCCL_IB_TC=26 a)\nE\n", "3 dscp-as-class|x=\\$(NCCL_IB_TC=104 a)" },
	{ "cat >.deepspeed_env <<E\nNCCL_IB_TC=26\nE\n", "2 dscp-as-class|NCCL_IB_TC=104" },
	{ "o=$(cat <<E\n-x NCCL_IB_TC=26\nE\n)", "2 dscp-as-class|-x NCCL_IB_TC=104" },
	{ "echo 'export NCCL_IB_TC=26' >>env.sh", "1 dscp-as-class|echo 'export NCCL_IB_TC=104' >>env.sh" },
	{ "f() { local -x NCCL_IB_TC=26; a; }", "1 dscp-as-class|f() { local -x NCCL_IB_TC=104; a; }" },
	{ "f() { local NCCL_DEBUG=INFO; a; }", "1 not-exported" },
	{ "run 'NCCL_IB_TC=26 ./a'", "1 dscp-as-class|run 'NCCL_IB_TC=104 ./a'" },
	{ "NCCL_debug=INFO\nexport NCCL_debug", "1 misspelt-name|NCCL_DEBUG=INFO" },
	{ "export NCCL_ALGO=ring NCCL_PROTO=^LL128,Simple", "1 forced-tuning|1 forced-tuning" },
	{ "export NCCL_ALGO=NVLS NCCL_GRAPH_FILE=/etc/a.xml", "1 forced-tuning|1 not-portable" },
	{ "# FI_PROVIDER=efa\nexport NCCL_IB_DISABLE=1", "2 debug-leftover" },
	{ "export FI_PROVIDER=efa NCCL_NET=Socket NCCL_IB_DISABLE=1", "1 debug-leftover" },
	{ "NCCL_DEBUG=INFO\nsrun ./a", "1 not-exported|export NCCL_DEBUG=INFO" },
	{ "NCCL_IB_TC=26\nsrun ./a", "1 not-exported|1 dscp-as-class|export NCCL_IB_TC=104" },
	{ "export NCCL_DEBUG = INFO", "1 split-assignment|export NCCL_DEBUG=INFO" },
	{ "export NCCL_ALGO=ring;allreduce:tree", "1 split-assignment|1 forced-tuning" },
	{ "export NCCL_DEBUG= INFO", "1 split-assignment|export NCCL_DEBUG=INFO" },
	{ "export NCCL_NET=AWS Libfabric", "1 split-assignment|export NCCL_NET='AWS Libfabric'" },
	{ "export NCCL_IB_HCA=mlx5_0, mlx5_2, mlx5_3", "1 split-assignment|export NCCL_IB_HCA=mlx5_0,mlx5_2,mlx5_3" },
	{ "export NCCL_IB_HCA=\"=mlx5_0, mlx5_2\"", "1 bad-list|export NCCL_IB_HCA=\"=mlx5_0,mlx5_2\"" },
	{ "export NCCL_IB_GID_INDEX=3 NCCL_ALGO=Tree,Ring NCCL_IB_DISABLE=1", "1 not-portable|1 misunderstood|1 debug-leftover" },
	{ "export NCCL_SOCKET_NTHREADS=16\nexport NCCL_NSOCKS_PERTHREAD=8", "2 too-many-sockets" },
	{ "true\necho \"oops\nexport NCCL_IB_TC=26", "2 unchecked" },
	{ "#!/bin/sh\r\nmpirun \\\r\n -x NCCL_NET=IB -x NCCL_IB_TC=26\r\n", "1 line-ends|3 dscp-as-class| -x NCCL_NET=IB -x NCCL_IB_TC=104" },
	{ "\xef\xbb\xbf#!/bin/sh\n# caf\xe9\xc2\xa0NCCL_\n", "1 invisible-characters|#!/bin/sh" },
	{ "export\xc2\xa0\033[31mNCCL_IB_TC\033[m=26", "1 invisible-characters|1 dscp-as-class|export NCCL_IB_TC=104" },
};

static const char *const sound_scripts[] = {
	"# export NCCL_IB_TC=26\necho NCCL_IB_TC=26; grep -c 'NCCL_IB_TC=26' log",
	"export NCCL_IB_TC=$((26 * 4)) NCCL_IB_HCA=\"$(ls /sys | tr '\\n' , )\" NCCL_IB_SL=`cat f`",
	"export NCCL_IB_TC={{tc}} NCCL_DEBUG=${LEVEL:-WARN} NCCL_ALGO='ring;allreduce:tree'",
	"python - <<EOF\nNCCL_IB_TC=26 # it's Python\nEOF\n",
	"x=$(\n # it's a comment\n date)\n(( x << y ))\necho $'it\\'s' ${#x} $#",
	"NCCL_DEBUG=INFO\nNCCL_IB_SL=1\nNCCL_IB_TC=104\nexport NCCL_DEBUG\nmpirun -x NCCL_IB_SL a $NCCL_IB_TC",
	"NCCL_version=$(cat f)\nNCCL_VERSON=2\nNCCL_NET=ethernet\necho $NCCL_VERSON ${NCCL_NET}",
	"f() { local NCCL_debug=1 NCCL_ALGO=fast; declare -r NCCL_IB_TC=26; a $NCCL_ALGO $((NCCL_IB_TC * 4)); }",
	"srun bash -c 'NCCL_version=2; echo $NCCL_version'; make NCCL_DEBUG=1",
	"echo '$(NCCL_IB_TC=26 a)' \\`NCCL_IB_TC=26\\` $((NCCL_IB_TC=26))",
	"x=$(echo $'it\\'s')\nexport NCCL_DEBUG=INFO",
	"usage=$(cat <<E\nUsage:\nNCCL_IB_DISABLE=1 job.sh\nE\n)",
	"docker run --env='NCCL_NET=AWS Libfabric' -e \"NCCL_NET=AWS Libfabric\" i",
	"export NCCL_IB_DISABLE=1\nexport FI_PROVIDER=efa",
	"export NCCL_IB_DISABLE=1 NCCL_NET=\"AWS Libfabric\" NCCL_ALGO=Ring NCCL_PROTO=Simple",
	"export NCCL_IB_DISABLE=1 FI_CXI_RX_MATCH_MODE=hybrid",
	"module load aws-ofi-rccl\nexport NCCL_IB_DISABLE=1",
	"#SBATCH --nccl-profile=slingshot\nexport NCCL_IB_DISABLE=1",
	"NCCL_DEBUG_LEVEL=2\nlog \"NCCL_IB_DISABLE=1 would be slow\"",
	"set -ea\nNCCL_DEBUG=INFO\n./a",
	"NCCL_HOME=/opt/nccl\nnccl_debug=1\nNCCL_DEBUG= ./a",
	"[ \"$A\" = NCCL_IB_TC=26 ] || unset NCCL_IB_TC",
	"srun --export=ALL,NCCL_SOCKET_IFNAME=eth0,PATH,http_proxy ./a",
	"srun --export=\"ALL,'NCCL_IB_HCA=mlx5_0,mlx5_2'\" ./a",
	"case $x in a|b) export NCCL_DEBUG=INFO ;; esac 2>&1 >log",
};

static const char *const confs[][2] = {
	{ "# site\n\nNCCL_IB_HCA==mlx5_0,mlx5_2\nNCCL_NET=AWS Libfabric\nNCCL_IB_TC=104 \n", "" },
	{ "NCCL_IB_DISABLE=1\nNCCL_NET_PLUGIN=ofi\n", "" },
	{ "NCCL_TOPO_FILE=/a.xml\nNCCL_GRAPH_FILE=/b.xml\n", "2 not-portable" },
	{ "export NCCL_IB_TC=26\n", "1 ignored-line|1 dscp-as-class|NCCL_IB_TC=104" },
	{ "  NCCL_DEBUG=WARN\n", "1 ignored-line|NCCL_DEBUG=WARN" },
	{ "NCCL_DEBUG = WARN\n", "1 ignored-line|NCCL_DEBUG=WARN" },
	{ "NCCL_DEBUG WARN\n", "1 ignored-line" },
	{ "NCCL_IB_SL=\"3\"\n", "1 misread-value|NCCL_IB_SL=3" },
	{ "NCCL_SOCKET_IFNAME=eth0 # fast\n", "1 misread-value|NCCL_SOCKET_IFNAME=eth0" },
	{ "NCCL_SOCKET_IFNAME=eth0 \n", "1 misread-value|NCCL_SOCKET_IFNAME=eth0" },
	{ "NCCL_TOPO_FILE=$HOME/topo.xml\n", "1 misread-value" },
	{ "NCCL_IB_TC=96\nNCCL_IB_TC=104\n", "2 repeated-name" },
	{ "NCCL_NET=IB\r\nNCCL_DEBUG=WARN\r\n", "1 line-ends" },
	{ "\xef\xbb\xbfNCCL_DEBUG=WARN\n", "1 invisible-characters|NCCL_DEBUG=WARN" },
	{ "\xef\xbb\xbf# caf\xe9\nNCCL_DEBUG=WARN\n", "" },
};

/* The policy's line, and the corrected one if there is a good guess. */
static const char *const idle_items[][2] = {
	{ "exclude-hcas=mlx5_0#storage", "exclude-hcas = mlx5_0" },
	{ "hcas = mlx5_0, mlx5_1 // compute", "hcas = mlx5_0, mlx5_1" },
	{ "interfaces = eth0 (front end)", "interfaces = eth0" },
	{ "ignore-user = NCCL_IB_HCA#old", "ignore-user = NCCL_IB_HCA" },
	{ "net-plugin = spcx // ours", "net-plugin = spcx" },
	{ "hcas = mlx5_1, MLX5_0", "hcas = mlx5_1, mlx5_0" },
	{ "exclude-interfaces = Docker0", "exclude-interfaces = docker0" },
	{ "ignore-user = nccl_ib_*", "ignore-user = NCCL_IB_*" },
	{ "ignore-user = NCCL_IB_HAC", "ignore-user = NCCL_IB_HCA" },
	{ "net-plugin = SPCX", "net-plugin = spcx" },
	{ "hcas = mlx5", "hcas = mlx5*" },
	{ "exclude-interfaces = docker", "exclude-interfaces = docker*" },
	{ "hcas = mlx5_0|mlx5_1" }, { "hcas = mlx5_.*" }, { "hcas = mlx5_0-3" }, { "hcas = mlx5-0" },
	{ "hcas = [mlx5_0,mlx5_1]" }, { "hcas = mlx5_0:0" }, { "hcas = mlx5_0/1" }, { "hcas = ib0" },
	{ "hcas = all" }, { "interfaces = mlx5_0" }, { "interfaces = eth0 and eth1" },
	{ "interfaces = the-fast-network0" }, { "net-plugin = libnccl-net*.so" },
};
/* clang-format on */

TEST_LOOP(a_list_item_that_can_name_nothing_is_a_warning, COUNT(idle_items))
{
	struct findings findings =
		findings_on("snccl.conf", fmt("[site]\n%s\n", idle_items[_i][0]), false);

	ck_assert_msg(findings.n == 1 && findings.at->severity == SEVERITY_WARNING, "%s",
		      idle_items[_i][0]);
	ck_assert_pstr_eq(findings.at->line.text, idle_items[_i][1]);
}

TEST(real_names_pass_in_a_policy)
{
	ck_assert_str_eq(
		verdict("snccl.conf",
			"[site]\nhcas = mlx5_[0-3], mlx5_[!4]:1, mlx5_bond_*, roceP2p1s0f0, ibP257p0s0, "
			"bnxt_re0, rdmap16s27, GPU0_nic, mlx5_ib0, *:2 # all of ours\n"
			"interfaces = enP22p3s0f0np0, eth0.*, bond0.100, br-*, lo, fd00::/8, 10.0.0.1\n"
			"ignore-user = NCCL_IB_*, OMPI_MCA_btl, http_proxy, MY_OWN\n"
			"net-plugin = spcx, /opt/A+B/libnccl-net.so, none\n"
			"fabric = external\nNCCL_IB_DISABLE = 1\nNCCL_ALGO = Ring\n"),
		"");
}

static const char *const unserved[] = {
	"#SBATCH -N2\nsrun a",
	"#SBATCH --gpus=8 --nccl-profile=none\nsrun a",
	"#PBS -l nodes=2\nmpirun a",
	"mpirun -x NCCL_IB_HCA a",
	"pdsh -w n1 a",
	"srun docker run i",
	"srun apptainer exec --cleanenv i a",
	"srun env -i a",
	"a --ports $NCCL_IB_HCA",
};

TEST_LOOP(a_line_that_snccl_would_not_replace_is_not_called_needless, COUNT(unserved))
{
	const char *line = "export NCCL_IB_HCA==mlx5_0";

	ck_assert_uint_eq(
		findings_on("a.sh", fmt("#!/bin/sh\n%s\n%s", unserved[_i], line), false).n, 0);
	ck_assert_uint_eq(
		findings_on("a.sh", fmt("#SBATCH --gres=gpu:8\n%s\nmpirun a", line), false).n, 1);
}

TEST_LOOP(a_mistake_in_a_script_gets_its_line_and_its_correction, COUNT(scripts))
{
	ck_assert_str_eq(verdict("job.sh", scripts[_i][0]), scripts[_i][1]);
}

TEST_LOOP(a_sound_script_passes, COUNT(sound_scripts))
{
	ck_assert_str_eq(verdict("job.sh", sound_scripts[_i]), "");
}

TEST_LOOP(nccl_conf_is_judged_as_nccl_reads_it, COUNT(confs))
{
	ck_assert_str_eq(verdict("/etc/nccl.conf", confs[_i][0]), confs[_i][1]);
}

TEST(a_line_that_snccl_makes_needless_is_a_note_except_in_the_system_file)
{
	struct findings findings = findings_on("job.sh", "export NCCL_SOCKET_IFNAME=eth0", false);

	ck_assert_uint_eq(findings.n, 1);
	ck_assert_int_eq(findings.at[0].severity, SEVERITY_NOTE);
	ck_assert_int_eq(findings.at[0].code, FINDING_NEEDLESS);
	ck_assert_uint_eq(findings_on("/etc/nccl.conf", "NCCL_SOCKET_IFNAME=eth0", false).n, 0);
	ck_assert_uint_eq(findings_on("job.sh", "export NCCL_SOCKET_IFNAME=$IF", false).n, 0);
}

TEST(a_forced_value_is_seen_behind_a_default_and_an_unknown_path)
{
	const char *script =
		"export NCCL_ALGO=${NCCL_ALGO:-Ring}\nexport NCCL_GRAPH_FILE=$HOME/a.xml\n";
	struct findings findings = findings_on("job.sh", script, false);

	ck_assert_uint_eq(findings.n, 2);
	ck_assert_int_eq(findings.at[0].code, FINDING_FORCED_TUNING);
	ck_assert_int_eq(findings.at[1].code, FINDING_NOT_PORTABLE);
	ck_assert_str_eq(
		verdict("job.sh", "NCCL_version=2\n./log \"NCCL_version is $NCCL_version\"\n"), "");
}

TEST(a_misspelt_variable_that_nothing_uses_is_a_note)
{
	struct findings findings = findings_on("a.sh", "NCCL_SOCKET_IFNAM=ib0\nNCCL_RUNS=3", false);

	ck_assert(findings.n == 1 && findings.at->severity == SEVERITY_NOTE);
	assert_contains(findings.at->remedy, "export NCCL_SOCKET_IFNAME");
}

TEST(a_file_without_a_telling_name_goes_by_its_content)
{
	ck_assert_str_eq(verdict("stdin", "NCCL_DEBUG=WARN\n"), "");
	ck_assert_str_eq(verdict("stdin", "export NCCL_DEBUG=WARN\n"), "");
	ck_assert_str_eq(verdict("stdin", "[site]\nNCCL_DEBUG = WARN\ndscp = 104\n"),
			 "3 policy|dscp = 26");
}

TEST(a_policy_file_is_read_with_its_folder)
{
	const char *text = "[site]\ndscp = 26\n";
	const char *path = test_file("snccl.conf", text);
	const char *extra = test_file("snccl.conf.d/a.conf", "[site]\nNCCL_IB_HAC = mlx5\n");
	struct findings findings = findings_on(path, text, true);

	ck_assert_uint_eq(findings.n, 1);
	ck_assert_str_eq(findings.at[0].line.file, extra);
	ck_assert_uint_eq(findings.at[0].line.number, 2);
	assert_contains(findings.at[0].fact, "NCCL_IB_HCA");
}

TEST(a_policy_from_a_pipe_gets_the_same_findings_as_from_a_path)
{
	const char *text = "[site]\ndscp = 26\ndscp = 24\nNCCL_IB_HAC = mlx5\nprofile = rocee\n";
	const char *path = test_file("snccl.conf", text);
	struct findings saved = findings_on(path, text, true);
	struct findings piped = findings_on("stdin", text, false);

	ck_assert_uint_eq(saved.n, 3);
	ck_assert_uint_eq(piped.n, 3);
	for (size_t i = 0; i < saved.n; i++) {
		ck_assert(piped.at[i].line.number == saved.at[i].line.number &&
			  piped.at[i].severity == saved.at[i].severity);
		ck_assert_str_eq(piped.at[i].fact, saved.at[i].fact);
		ck_assert_pstr_eq(piped.at[i].line.text, saved.at[i].line.text);
	}
}

TEST(utf16_is_refused_with_its_cause)
{
	struct lint_input input = { .path = "nccl.conf", .bytes = "\xff\xfeN\0C\0", .size = 6 };
	struct findings findings = { 0 };
	const char *error;

	ck_assert(!lint(&input, &findings, &error));
	assert_contains(error, "UTF-16");
}

TEST(past_the_limit_on_findings_it_says_that_it_stopped)
{
	struct strings lines = { 0 };

	while (lines.n < (size_t)2 * LINT_MAX_FINDINGS)
		PUSH(lines, "export NCCL_IB_TC=26");

	struct findings findings = findings_on("job.sh", strings_join(lines, "\n"), false);
	ck_assert_uint_eq(findings.n, LINT_MAX_FINDINGS + 1);
	ck_assert_int_eq(LAST(findings)->code, FINDING_UNCHECKED);
}

TEST(past_the_limit_on_assignments_it_says_that_it_stopped)
{
	struct strings lines = { 0 };

	while (lines.n < LINT_MAX_ASSIGNMENTS)
		PUSH(lines, "A=1");
	ck_assert_str_eq(verdict("job.sh", strings_join(lines, "\n")), "");
	PUSH(lines, "A=1");
	ck_assert_str_eq(verdict("job.sh", strings_join(lines, "\n")), "0 unchecked");
}

TEST(any_jumble_of_shell_gives_findings_on_lines_that_exist)
{
	struct strings parts = text_split(
		"export~NCCL_IB_TC=26~NCCL_IB_HCA=a,~NCCL_ALGO~=~\"~'~`~$(~${~(~)~((~<<~E~>~\\~;~#~"
		"#SBATCH~--export=~-c~-genv~bash~nccl.conf~\033[~\xc2\xa0~,",
		"~");
	unsigned int seed = 1;

	for (int round = 0; round < 2000; round++) {
		struct strings words = { 0 };
		size_t lines = 1;

		while (words.n < 40) {
			static const char *const gaps[] = { "", "", " ", " ", "\n", "\r\n" };

			PUSH(words, parts.at[rand_r(&seed) % parts.n]);
			PUSH(words, gaps[rand_r(&seed) % COUNT(gaps)]);
			lines += strchr(*LAST(words), '\n') != NULL;
		}

		struct findings findings = findings_on(round % 4 ? "a.sh" : "nccl.conf",
						       strings_join(words, ""), false);
		EACH(finding, findings)
			ck_assert(finding->line.number >= 1 && finding->line.number <= lines);
	}
}

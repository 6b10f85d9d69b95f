// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/lint/lint.h"

#include <string.h>

#include "tests/unit/test.h"

static struct remarks remarks_on(const char *path, const char *text, bool on_disk)
{
	struct lint_input input = { .path = path,
				    .bytes = text,
				    .size = strlen(text),
				    .profiles_folder = test_source("conf/profiles"),
				    .on_disk = on_disk };
	struct remarks remarks = { 0 };
	const char *error;

	ck_assert(lint(&input, &remarks, &error));
	return remarks;
}

/* "LINE CODE" for each warning and error, then the last corrected line. */
static const char *verdict(const char *path, const char *text)
{
	struct remarks remarks = remarks_on(path, text, false);
	struct strings parts = { 0 };
	const char *corrected = NULL;

	KEEP(remark, remarks, remark->level > ADVICE_NOTE);
	EACH(remark, remarks) {
		PUSH(parts, fmt("%zu %s", remark->line, remark->code));
		corrected = remark->corrected ? remark->corrected : corrected;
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
	{ "NCCL_DEBUG=INFO\nsrun ./a", "1 not-exported|export NCCL_DEBUG=INFO" },
	{ "NCCL_IB_TC=26\nsrun ./a", "1 not-exported|1 dscp-as-class|export NCCL_IB_TC=104" },
	{ "export NCCL_DEBUG = INFO", "1 split-assignment|export NCCL_DEBUG=INFO" },
	{ "export NCCL_ALGO=ring;allreduce:tree", "1 split-assignment" },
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
	"set -ea\nNCCL_DEBUG=INFO\n./a",
	"NCCL_HOME=/opt/nccl\nnccl_debug=1\nNCCL_DEBUG= ./a",
	"[ \"$A\" = NCCL_IB_TC=26 ] || unset NCCL_IB_TC",
	"srun --export=ALL,NCCL_SOCKET_IFNAME=eth0,PATH,http_proxy ./a",
	"srun --export=\"ALL,'NCCL_IB_HCA=mlx5_0,mlx5_2'\" ./a",
	"case $x in a|b) export NCCL_DEBUG=INFO ;; esac 2>&1 >log",
};

static const char *const confs[][2] = {
	{ "# site\n\nNCCL_IB_HCA==mlx5_0,mlx5_2\nNCCL_NET=AWS Libfabric\nNCCL_IB_TC=104 \n", "" },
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
/* clang-format on */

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
	struct remarks remarks = remarks_on("job.sh", "export NCCL_SOCKET_IFNAME=eth0", false);

	ck_assert_uint_eq(remarks.n, 1);
	ck_assert_int_eq(remarks.at[0].level, ADVICE_NOTE);
	ck_assert_str_eq(remarks.at[0].code, "needless");
	ck_assert_uint_eq(remarks_on("/etc/nccl.conf", "NCCL_SOCKET_IFNAME=eth0", false).n, 0);
	ck_assert_uint_eq(remarks_on("job.sh", "export NCCL_SOCKET_IFNAME=$IF", false).n, 0);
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
	struct remarks remarks = remarks_on(path, text, true);

	ck_assert_uint_eq(remarks.n, 1);
	ck_assert_str_eq(remarks.at[0].file, extra);
	ck_assert_uint_eq(remarks.at[0].line, 2);
	assert_contains(remarks.at[0].problem, "NCCL_IB_HCA");
}

TEST(a_policy_from_a_pipe_gets_the_same_remarks_as_from_a_path)
{
	const char *text = "[site]\ndscp = 26\ndscp = 24\nNCCL_IB_HAC = mlx5\nprofile = rocee\n";
	const char *path = test_file("snccl.conf", text);
	struct remarks saved = remarks_on(path, text, true);
	struct remarks piped = remarks_on("stdin", text, false);

	ck_assert_uint_eq(saved.n, 3);
	ck_assert_uint_eq(piped.n, 3);
	for (size_t i = 0; i < saved.n; i++) {
		ck_assert(piped.at[i].line == saved.at[i].line &&
			  piped.at[i].level == saved.at[i].level);
		ck_assert_str_eq(piped.at[i].problem, saved.at[i].problem);
		ck_assert_pstr_eq(piped.at[i].corrected, saved.at[i].corrected);
	}
}

TEST(utf16_is_refused_with_its_cause)
{
	struct lint_input input = { .path = "nccl.conf", .bytes = "\xff\xfeN\0C\0", .size = 6 };
	struct remarks remarks = { 0 };
	const char *error;

	ck_assert(!lint(&input, &remarks, &error));
	assert_contains(error, "UTF-16");
}

TEST(past_the_limit_on_remarks_it_says_that_it_stopped)
{
	struct strings lines = { 0 };

	while (lines.n < (size_t)2 * LINT_MAX_REMARKS)
		PUSH(lines, "export NCCL_IB_TC=26");

	struct remarks remarks = remarks_on("job.sh", strings_join(lines, "\n"), false);
	ck_assert_uint_eq(remarks.n, LINT_MAX_REMARKS + 1);
	ck_assert_str_eq(LAST(remarks)->code, "unchecked");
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

TEST(any_jumble_of_shell_gives_remarks_on_lines_that_exist)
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

		struct remarks remarks = remarks_on(round % 4 ? "a.sh" : "nccl.conf",
						    strings_join(words, ""), false);
		EACH(remark, remarks)
			ck_assert(remark->line >= 1 && remark->line <= lines);
	}
}

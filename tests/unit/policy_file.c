// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "policy/section.h"
#include "tests/unit/policy_help.h"
#include "util/hostlist.h"

static const char *repeated(const char *format, int count)
{
	struct text text;
	FILE *out = text_open(&text);

	for (int i = 0; i < count; i++)
		for (const char *at = format; *at; at++)
			if (*at == '@' || *at == '+')
				fprintf(out, "%d", i + (*at == '+'));
			else
				fputc(*at, out);
	return text_close(&text);
}

static const char *const same_files[] = {
	"[site]\ndscp = 26\nNCCL_NET = AWS Libfabric\n",
	"\ufeff[site]\r\ndscp = 26\r\nNCCL_NET = AWS Libfabric\r\n",
	"[site]\rdscp = 26\rNCCL_NET = AWS Libfabric",
	"  [ SITE ]  # all\n\tDSCP=26\t; lossless\n  export NCCL_NET=\"AWS Libfabric\" # x\n",
	"[site]\n\u00a0dscp\u00a0=\u00a026\u200b\nNCCL_NET = \u201cAWS\u00a0Libfabric\u201d\n",
	"# caf\xe9\n; \"\n[site]\ndscp = '26'\n[site]\nEXPORT NCCL_NET = 'AWS Libfabric'\n",
};

TEST_LOOP(a_file_as_people_save_it_reads_like_a_clean_one, COUNT(same_files))
{
	struct policy policy = RESOLVE(same_files[_i], .node = "n1");

	ck_assert_uint_eq(policy.settings.n, 2);
	ck_assert_str_eq(value_in(policy, "NCCL_IB_TC"), "104");
	ck_assert_str_eq(value_in(policy, "NCCL_NET"), "AWS Libfabric");
}

static const char *const values[][3] = {
	{ "NCCL_ALGO = ring;allreduce:tree", "NCCL_ALGO", "ring;allreduce:tree" },
	{ "NCCL_DEBUG_FILE = it's `id` $(id) %s.log", "NCCL_DEBUG_FILE", "it's `id` $(id) %s.log" },
	{ "NCCL_IB_HCA==mlx5_0,mlx5_1", "NCCL_IB_HCA", "=mlx5_0,mlx5_1" },
	{ "NOTE = \" a # b \" # c", "NOTE", " a # b " },
	{ "NOTE=#1", "NOTE", "#1" },
	{ "NOTE = # nothing", "NOTE", "" },
	{ "NOTE = $HOME", "NOTE", "$HOME" },
	{ "OMPI_MCA_btl_tcp_if_include = eth0", "OMPI_MCA_btl_tcp_if_include", "eth0" },
	{ "NCCL_OF_A_VENDORS_PLUGIN = 1", "NCCL_OF_A_VENDORS_PLUGIN", "1" },
	{ "MODEL = large", "MODEL", "large" },
	{ "NCCL_IB_GID_INDEX = ${gid_index}", "NCCL_IB_GID_INDEX", "${gid_index}" },
};

TEST_LOOP(values_stay_as_written, COUNT(values))
{
	struct policy policy = RESOLVE(fmt("[site]\n%s\n", values[_i][0]), .node = "n1");

	ck_assert_str_eq(value_in(policy, values[_i][1]), values[_i][2]);
}

/* The line, a part of its error, and the corrected line. */
static const char *const mistakes[][3] = {
	{ "dscp = 104", "traffic class", "dscp = 26" },
	{ "pin NCCL_IB_HAC = mlx5_0", "NCCL_IB_HCA", "pin NCCL_IB_HCA = mlx5_0" },
	{ "NCCL_IB_HAC = ${hcas}", "NCCL_IB_HCA", "NCCL_IB_HCA = ${hcas}" },
	{ "NCCL_IB_TC = 300", "255", NULL },
	{ "nccl_debug = WARN", "NCCL_DEBUG", "NCCL_DEBUG = WARN" },
	{ "min_rails = 8", "min-rails", "min-rails = 8" },
	{ "MIN_RAILS = 8", "min-rails", "min-rails = 8" },
	{ "exclude-hca = mlx5_0", "exclude-hcas", "exclude-hcas = mlx5_0" },
	{ "colour = red", "the keys are", NULL },
	{ "A-B = 1", "no variable's name", NULL },
	{ "SLURM_NTASKS = 1", "Slurm", NULL },
	{ "SNCCL_CONFIG = /x", "snccl", NULL },
	{ "dscp: 26", "\"=\"", "dscp = 26" },
	{ "pinn NCCL_DEBUG = WARN", "\"pin\"", NULL },
	{ "= 1", "no name", NULL },
	{ "hcas += mlx5_0", "repeat", NULL },
	{ "mode = obsreve", "on, observe, off", "mode = observe" },
	{ "fabric = infiniband", "ib, roce", NULL },
	{ "rails = 8", "min-rails", "min-rails = 8" },
	{ "min-rate = 400000", "Gb/s", "min-rate = 400" },
	{ "min-rails = eight", "number", NULL },
	{ "roce-version = 3", "1 to 2", NULL },
	{ "pkey = 0x8000", "partition key", NULL },
	{ "rdma-network = 10.0.0.1", "network", NULL },
	{ "interfaces = 10.0.0/24", "network", NULL },
	{ "interfaces = ^docker", "exclude-", NULL },
	{ "hcas = mlx5_[8-11]", "one character", NULL },
	{ "hcas = mlx5_[10,11]", "one character", NULL },
	{ "hcas = mlx5_0;mlx5_1", "commas", NULL },
	{ "hcas = mlx5_0, \\", "repeated", NULL },
	{ "fail = rail-droped", "rail-dropped", NULL },
	{ "allow-profiles =", "nothing", NULL },
	{ "match = n1", "[nodes", NULL },
	{ "extends = roce", "profile", "profile = roce" },
	{ "prepend hcas = x", "variables", NULL },
	{ "prepend PATH = ${rank}", "whole value", NULL },
	{ "PATH = /opt/bin:$PATH", "prepend", "prepend PATH = /opt/bin" },
	{ "NOTE = ${ifnam}", "${ifname}", NULL },
	{ "NOTE = \"open", "not closed", NULL },
	{ "NOTE = \"a\"; OTHER=1", "closing quote", NULL },
	{ "NOTE = a\033[0m", "\\x1b", NULL },
	{ "export NOTE=1 NCCL_IB_TC=104", "line of its own", NULL },
	{ "export OMPI_MCA_pml=ucx OMPI_MCA_btl=^openib", "line of its own", NULL },
	{ "UCX_TLS=rc; export UCX_FOO=1", "line of its own", NULL },
	{ "NOTE = \"a\" \"b\"", "closing quote", NULL },
};

TEST_LOOP(a_broken_line_is_explained_and_left_out, COUNT(mistakes))
{
	const char *text = fmt("[site]\r\nA = 1\r\n%s\r\nB = 2\r\n", mistakes[_i][0]);
	const struct site *site = site_of(text);
	struct findings problems = site_lint(SHIPPED, test_file("snccl.conf", text));
	struct policy policy;
	const char *error;

	ck_assert_uint_eq(site_errors(site).n, 1);
	assert_contains(errors_of(site), "snccl.conf:3: ");
	assert_contains(errors_of(site), mistakes[_i][1]);
	ck_assert_pstr_eq(problems.at[0].line.text, mistakes[_i][2]);
	ck_assert_int_eq(site_resolve(site, &(struct policy_query){ 0 }, &policy, &error),
			 POLICY_OK);
	ck_assert_uint_eq(policy.settings.n, 2);
}

static const char *const broken_headers[][2] = {
	{ "[sites]", "[site]" },
	{ "[partition h100", "[partition h100]" },
	{ "partition h100", "[partition h100]" },
	{ "[node old]", "[nodes old]" },
	{ "[global]", "there are [site]" },
	{ "[partition]", "name is missing" },
	{ "[site main]", "no name" },
	{ "[site] dscp = 26", "line of its own" },
	{ "[profile ../x]", "no profile's name" },
	{ "[profile none]", "built in" },
	{ "[nodes gpu[1-4]]", "match = gpu[1-4]" },
};

TEST_LOOP(lines_under_a_broken_header_reach_no_other_section, COUNT(broken_headers))
{
	const struct site *site =
		site_of(fmt("[site]\n%s\nA = 1\n[site]\nB = 2\n", broken_headers[_i][0]));
	struct policy_query query = { .node = "gpu1", .partition = "h100" };
	struct policy policy;
	const char *error;

	ck_assert_uint_eq(site_errors(site).n, 1);
	assert_contains(errors_of(site), "snccl.conf:2: ");
	assert_contains(errors_of(site), broken_headers[_i][1]);
	site_resolve(site, &query, &policy, &error);
	ck_assert_str_eq(value_in(policy, "A"), "unset");
	ck_assert_str_eq(value_in(policy, "B"), "2");
}

TEST(lines_before_any_section_get_one_error)
{
	ck_assert_uint_eq(site_errors(site_of("A = 1\nB = 2\n")).n, 1);
	assert_contains(errors_of(site_of("\nA = 1\n")), "snccl.conf:2: lines before");
}

TEST(files_that_are_not_text_are_named_as_such)
{
	assert_contains(errors_of(site_parse(SHIPPED, "f", "\xff\xfe[\0s\0", 6)),
			"f:1: the file is saved as UTF-16");
	assert_contains(errors_of(site_parse(SHIPPED, "f", "[site]\n\0", 8)), "f:2: a NUL byte");
	assert_contains(errors_of(site_load(SHIPPED, test_folder())), "Is a directory");
}

TEST(a_line_holds_4096_bytes)
{
	const char *value = repeated("x", 4094);

	ck_assert_str_eq(value_in(RESOLVE(fmt("[site]\nA=%s\r\n", value), .node = "n1"), "A"),
			 value);
	assert_contains(errors_of(site_of(fmt("[site]\nA=%sx\n", value))),
			":2: the line is longer");
}

TEST(every_limit_is_named_when_it_is_passed)
{
	assert_contains(errors_of(site_load(SHIPPED, "/dev/zero")), "limit of 2048 KiB");
	assert_contains(errors_of(site_of(repeated("\n", 20001))), "limit of 20000 lines");
	assert_contains(errors_of(site_of(repeated("[partition p@]\n", 5000))),
			"limit of 4096 sections");
	ck_assert_uint_eq(site_errors(site_of(repeated("[x]\n", 5000))).n, 101);
	for (int i = 0; i < 257; i++)
		test_file(fmt("f.d/%d.conf", i), "");
	assert_contains(errors_of(site_load(SHIPPED, fmt("%s/f", test_folder()))),
			"limit of 256 files");
}

TEST(extends_goes_32_deep)
{
	const char *link = "[profile p@]\nextends = p+\n";
	const char *deep = fmt("%s[profile p32]\nA = 1\n", repeated(link, 32));

	ck_assert_str_eq(value_in(RESOLVE(deep, .named_profiles = "p0"), "A"), "1");
	assert_contains(errors_of(site_of(fmt("%s[profile p33]\n", repeated(link, 33)))),
			"limit of 32");
	assert_contains(errors_of(site_of(fmt("%s[profile top]\nextends = p0\n", deep))),
			"limit of 32");
}

TEST(drop_ins_are_read_in_order_even_without_the_main_file)
{
	test_file("f.d/20-b.conf", "[site]\nA = b\nhcas = b\n[profile p]\nB = 2\n");
	test_file("f.d/10-a.conf", "[site]\nA = a\nhcas = a\n[profile p]\nC = 3\n");
	test_file("f.d/30-c.conf.rpmsave", "[site]\nA = c\n");
	test_file("f.d/.40-d.conf", "broken");

	struct policy policy = resolve_site(site_load(SHIPPED, fmt("%s/f", test_folder())),
					    (struct policy_query){ .named_profiles = "p" });
	ck_assert_str_eq(value_in(policy, "A"), "b");
	ck_assert_str_eq(value_in(policy, "B"), "2");
	ck_assert_str_eq(value_in(policy, "C"), "3");
	assert_list(policy.hcas, "b");
}

TEST(lint_knows_the_profiles_of_a_drop_ins_neighbours)
{
	const char *main_file = test_file("f", "[profile base]\ndscp = 99\n");
	const char *draft =
		test_file("f.d/a.new", "[profile p]\nextends = base\n[site]\nprofile = bsae\n");
	struct findings problems = site_lint(SHIPPED, draft);

	ck_assert_uint_eq(problems.n, 1);
	ck_assert(problems.at[0].severity == SEVERITY_WARNING && problems.at[0].line.number == 4);
	ck_assert_str_eq(problems.at[0].line.file, draft);
	assert_contains(problems.at[0].fact, "did you mean base?");
	ck_assert_int_eq(site_lint(SHIPPED, main_file).at[0].line.number, 2);
	ck_assert(findings_fatal(site_lint(SHIPPED, fmt("%s.missing", main_file))));
}

static const char *const doubts[][2] = {
	{ "NCCL_IB_TC = 26", "104" },
	{ "NOTE = $job", "${facts}" },
	{ "pkey = 8012", "0x1f4c" },
	{ "exclude-hcas =", "clears nothing" },
	{ "DSPC = 26", "dscp" },
	{ "dscp = 26\nNCCL_IB_TC = 96", "line 3" },
	{ "allow-profiles = roce*, tpc", "tcp" },
};

TEST_LOOP(doubtful_lines_are_warnings_only_for_lint, COUNT(doubts))
{
	const char *text = fmt("[site]\n%s\n", doubts[_i][0]);
	struct findings problems = site_lint(SHIPPED, test_file("f", text));

	ck_assert_str_eq(errors_of(site_of(text)), "");
	ck_assert_uint_eq(problems.n, 1);
	assert_contains(problems.at[0].fact, doubts[_i][1]);
}

TEST(a_policy_is_told_from_scripts_and_nccl_conf)
{
	ck_assert(site_looks_like_policy("\ufeff# ours\r\n [Site] # x=1\r\n"));
	ck_assert(site_looks_like_policy("[partiton gpu]\n"));
	ck_assert(!site_looks_like_policy("NCCL_IB_TC=104\n"));
	ck_assert(!site_looks_like_policy("[ site = \"$1\" ] && exit\n"));
	ck_assert(!site_looks_like_policy("#!/bin/sh\ncat <<E\n[site]\nE\n"));
}

static const char *random_text(unsigned int *seed, const char *const *pieces, size_t count,
			       int most)
{
	struct strings text = { 0 };

	for (int i = rand_r(seed) % most; i >= 0; i--)
		PUSH(text, pieces[rand_r(seed) % count]);
	return strings_join(text, "");
}

TEST(matching_a_host_agrees_with_expanding_the_list)
{
	static const char *const parts[] = { "n",   "1", "0", "[1-12]", "[08-11,3]",
					     "[0]", "[", "]", "[2-1]",	"[1,]" };
	static const char *const letters[] = { "n", "0", "1", "3", "9" };
	unsigned int seed = 1;

	for (int round = 0; round < 1000; round++) {
		const char *pattern = random_text(&seed, parts, COUNT(parts), 3);
		struct strings hosts = { 0 };
		const char *error;
		bool valid = hostlist_expand(pattern, &hosts, &error);

		ck_assert_msg(hostlist_check(pattern, &error) == valid, "%s", pattern);
		for (int i = 0; valid && i < 20; i++) {
			const char *host = i % 2 ? hosts.at[rand_r(&seed) % hosts.n] :
						   random_text(&seed, letters, COUNT(letters), 4);

			ck_assert_msg(hostlist_includes(pattern, host) == strings_have(hosts, host),
				      "%s in %s", host, pattern);
		}
	}
}

TEST(any_text_gives_a_policy_and_printable_errors)
{
	static const char *const parts[] = {
		"\n[site]\n",
		"\n[profile a]\n",
		"\n[profile roce]\n",
		"\n[nodes x]\n",
		"\nextends = ",
		"\nmatch = ",
		"\nprofile=",
		"\npin ",
		"\nfabric=tcp",
		"\nA=",
		"prepend ",
		"a",
		"roce",
		"roce-dscp26",
		"none",
		",",
		"\"",
		"\u201d",
		"[",
		"]",
		"1",
		"-",
		"${",
		"$A",
		"\r",
		"\xff",
		" #",
	};
	unsigned int seed = 2;

	for (int round = 0; round < 1000; round++) {
		const struct site *site = site_of(random_text(&seed, parts, COUNT(parts), 40));
		struct policy_query query = { .node = "a1", .named_profiles = "a,roce" };
		struct strings errors = site_errors(site);
		struct policy policy;
		const char *error;

		site_resolve(site, &query, &policy, &error);
		ck_assert(strings_have(policy.profiles, "roce"));
		EACH(message, errors)
			ck_assert_str_eq(*message, text_printable(*message));
	}
}

TEST(the_policy_of_release_0_1_reads_as_it_did)
{
	struct policy policy =
		resolve_site(site_load(SHIPPED, test_source("tests/fixtures/0.1/snccl.conf")),
			     (struct policy_query){ .node = "gpu064", .partition = "h100" });

	assert_list(policy.profiles, "lossless facts");
	ck_assert(policy.mode == MODE_OBSERVE && policy.fabric == FABRIC_ROCE);
	assert_list(policy.hcas, "mlx5_*");
	assert_list(policy.exclude_hcas, "mlx5_bond_* mlx5_[67]");
	assert_list(policy.interfaces, "bond0 10.1.0.0/16");
	assert_list(policy.exclude_interfaces, "docker* 192.168.0.0/16");
	assert_list(policy.net_plugins, "spcx libnccl-net.so");
	assert_list(policy.ignore_user, "NCCL_IB_HCA NCCL_P2P_*");
	ck_assert_str_eq(address_cidr(policy.rdma_network), "10.2.0.0/16");
	ck_assert(policy.roce_version == 2 && policy.pkey == 0x8012);
	ck_assert(policy.min_rate == 200 && policy.min_rails == 8 &&
		  policy.rails == RAILS_ISOLATED);
	ck_assert_str_eq(strings_join(finding_set_names(&policy.fail), ","), "tcp-fallback");
	ck_assert_str_eq(strings_join(finding_set_names(&policy.quiet), ","), "mtu-mismatch");
	ck_assert_str_eq(value_in(policy, "NCCL_IB_TC"), "104");
	ck_assert_str_eq(value_in(policy, "NCCL_DEBUG"), "VERSION");
	ck_assert_uint_eq(policy.settings.n, 11);
}

static const char *const shell_lines[][2] = {
	{ "export NOTE=efa;", "efa" },
	{ "NOTE=efa; # why", "efa" },
	{ "NOTE = efa;", "efa;" },
	{ "NOTE=?.lua;;", "?.lua;;" },
	{ "NOTE='a B=1;'", "a B=1;" },
	{ "NOTE = -x B=1", "-x B=1" },
	{ "NOTE=AWS Libfabric", "AWS Libfabric" },
};

TEST_LOOP(only_a_line_in_a_shells_style_is_read_as_one, COUNT(shell_lines))
{
	struct statement statement;
	const char *error;

	ck_assert(line_parse(shell_lines[_i][0], &statement, &error));
	ck_assert_str_eq(statement.value, shell_lines[_i][1]);
}

TEST(a_line_that_stands_in_for_a_fact_without_a_value_is_no_repeat)
{
	const char *path = test_file("snccl.conf", "[site]\nA = ${ifname}\nA = ${subnet}\n");

	ck_assert_uint_eq(site_lint(SHIPPED, path).n, 0);
}

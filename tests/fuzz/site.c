// SPDX-License-Identifier: GPL-2.0-or-later
/* What a site and its users write or save, on its way into a plan. */
#include "policy/section.h"

#include <string.h>

#include "nccl/filter.h"
#include "nccl/node.h"
#include "tests/fuzz/fuzz.h"
#include "util/hostlist.h"

/* Two nodes show every rule that these inputs reach, and leave time for more inputs. */
static void plan_example(size_t pick, const struct policy *policy, struct settings user_settings)
{
	struct inventories cluster = examples.at[pick % examples.n];

	cluster.at += cluster.n - 2;
	cluster.n = 2;
	plan_fully(nodes_of(cluster, policy, user_settings), cluster.n);
}

/* The last comment is also what the user gave to --nccl-profile. */
static void run_policy(const char *text, size_t size)
{
	const struct site *site = site_parse(PROFILES, "snccl.conf", text, size);
	const char *last = strrchr(text, '#');
	struct policy_query query = { "gpu01", "h100", NULL, last ? last + 1 : NULL,
				      size % 5 == 0 };
	struct strings errors = site_errors(site);
	struct policy policy;
	const char *error;

	EACH(each, errors)
		MUST(is_printable(*each));

	enum policy_outcome outcome = site_resolve(site, &query, &policy, &error);
	if (query.named_profiles) {
		MUST(site_may_accept(site, query.named_profiles, &error) || outcome != POLICY_OK);
		profile_lines(site, profile_find(site, query.named_profiles));
	}
	plan_example(size, &policy, (struct settings){ 0 });
}

static void sow_policy(void)
{
	seed_files("conf/snccl.conf");
	seed_files("conf/profiles/*.conf");
	seed_files("tests/fixtures/*/snccl.conf");
	seed("[site]\ndscp = 26\npin NCCL_IB_TIMEOUT = 22\nignore-user = NCCL_P2P_*\n"
	     "[partition h100]\nprofile = a\nallow-profiles = a, tcp, torch\n"
	     "[nodes old]\nmatch = gpu[01-64]\ninterfaces = bond0, 10.1.0.0/16\nhcas = mlx5_*\n"
	     "[profile a]\nextends = roce\nmin-rails = 2\nprepend P = /a:/b\nF = ${job}\n#a,torch");
}

static void run_inventory(const char *text, size_t size)
{
	struct inventories read = { 0 };
	struct inventories again = { 0 };
	struct text written;
	const char *error;

	if (!inventories_parse("nodes.json", text, size, &read, &error))
		return;
	inventory_print(inventory_json(read.at), text_open(&written));
	text = text_close(&written);
	MUST(inventories_parse("again.json", text, strlen(text), &again, &error));
	plan_fully(nodes_of(read, &usual_policy, (struct settings){ 0 }), read.n);
}

static void sow_inventory(void)
{
	seed_files("tests/fixtures/*/inventories.json");
	EACH(cluster, examples) {
		struct text text;
		FILE *out = text_open(&text);

		inventory_print(inventory_json(cluster->at), out);
		inventory_print(inventory_json(LAST(*cluster)), out);
		seed(text_close(&text));
	}
}

static void run_nccl_conf(const char *text, size_t size)
{
	struct settings settings = { 0 };

	nccl_conf_read(as_file(text, size), size % 2 ? LAYER_SYSTEM_FILE : LAYER_USER_FILE,
		       &settings);
	plan_example(size / 2, &usual_policy, settings);
}

static void sow_nccl_conf(void)
{
	seed("# ours\nNCCL_IB_HCA==mlx5_0:1,mlx5_1\nNCCL_SOCKET_IFNAME=^lo,docker\nNCCL_IB_TC=26\n");
	seed("NCCL_IB_GID_INDEX=3\nNCCL_IB_ADDR_RANGE=10.0.0.0/8\nNCCL_IB_ADDR_FAMILY=AF_INET6\n"
	     "NCCL_IB_ROCE_VERSION_NUM=1\r\nNCCL_CROSS_NIC=1\nNCCL_IB_PKEY=1\n");
	seed("NCCL_NET=IB\nNCCL_IB_DISABLE=1\nNCCL_SOCKET_FAMILY=AF_INET6\nNCCL_ALGO=Tree,Ring\n"
	     "NCCL_DEBUG_SUBSYS=INIT,NET\nNCCL_NET_GDR_LEVEL=phb\nNCCL_BUFFSIZE=4M\n");
}

static void run_filter(const char *text, size_t size)
{
	struct filter filter = filter_parse(text, FILTER_MAX_HCAS);
	struct settings settings = { 0 };

	MUST(filter.items.n <= FILTER_MAX_HCAS);
	EACH(item, filter.items)
		MUST(filter_admits(&filter, item->name, item->port) != filter.negated);
	PUSH(settings, (struct setting){ size % 2 ? "NCCL_IB_HCA" : "NCCL_SOCKET_IFNAME", text,
					 "your environment", LAYER_USER_ENVIRONMENT, false });
	plan_example(size / 2, &usual_policy, settings);
}

static void sow_filter(void)
{
	seed("=mlx5_0:1,mlx5_1:1:0:1");
	seed("^=lo,docker0");
	seed("eth,ib,bond0");
	seed("mlx5_1");
}

static void run_hostlist(const char *text, size_t size)
{
	struct strings hosts = { 0 };
	struct strings again = { 0 };
	const char *error;
	bool one_item = !strpbrk(text, ", \t") && hostlist_check(text, &error);

	(void)size;
	if (one_item)
		hostlist_includes(text, "gpu01");
	/* Folding the longest lists would leave no time for others. */
	if (!hostlist_expand(text, &hosts, &error) || hosts.n > 500)
		return;
	hostlist_brief(hosts);
	MUST(hostlist_expand(hostlist_fold(hosts), &again, &error));
	EACH(host, hosts)
		MUST(strings_have(again, *host) && (!one_item || hostlist_includes(text, *host)));
	EACH(host, again)
		MUST(strings_have(hosts, *host));
}

static void sow_hostlist(void)
{
	seed("gpu[01-16,31],login1");
	seed("r[1-2]n[08-11]-ib.example");
	seed("n9,n10,n010,n");
}

const struct target site_targets[] = {
	{ "policy", run_policy, sow_policy },
	{ "inventory", run_inventory, sow_inventory },
	{ "nccl-conf", run_nccl_conf, sow_nccl_conf },
	{ "filter", run_filter, sow_filter },
	{ "hostlist", run_hostlist, sow_hostlist },
	{ 0 },
};

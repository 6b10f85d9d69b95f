// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/packet.h"

#include <string.h>

#include "coordinator/coordinator.h"
#include "decide/compare.h"
#include "model/told.h"
#include "tests/unit/test.h"

/* A node that has these devices, and this value of one variable. */
static struct review node_with(const char *node, const char *devices, const char *name,
			       const char *value)
{
	struct review review = { .node = node, .votes = true };

	review.contribution.reports = text_equal(node, "n1");
	review.contribution.ports = review.contribution.interfaces = text_split(devices, " ");
	review.contribution.no_rails =
		ports_admitted(review.contribution.ports, fmt("^%s", value ? value : "-"));
	if (value)
		PUSH(review.contribution.hardware, (struct named_value){ name, value, false });
	return review;
}

static const struct {
	const char *name;
	const char *devices[2];
	const char *values[2];
	const char *portable;
} copies[] = {
	{ "NCCL_IB_HCA", { "a:1 s:1", "a:1 s:1" }, { "=a:1", "=a:1" }, "=a:1" },
	{ "NCCL_IB_HCA", { "a:1 s:1", "b:1 s:1" }, { "=a:1", "=b:1" }, "=a:1,b:1" },
	{ "NCCL_IB_HCA", { "a:1 s:1", "b:1 t:1" }, { "^s", "b" }, "=a:1,b:1" },
	{ "NCCL_IB_HCA", { "a:1 a:2", "a:1 a:2" }, { "=a:1", "=a:2" }, NULL },
	{ "NCCL_IB_HCA", { "a:1 b:1", "a:1 b:1" }, { "=a:1", "=b:1" }, NULL },
	{ "NCCL_IB_HCA", { "a:1 s:1", "b:1" }, { "=a:1", NULL }, "=a:1,b:1" },
	{ "NCCL_SOCKET_IFNAME", { "lo eth0", "lo ens5" }, { "eth0", "ens5" }, "eth0,ens5" },
	{ "NCCL_SOCKET_IFNAME", { "eth1", "eth1 eth10" }, { "eth1", "=eth1" }, "=eth1" },
	{ "NCCL_SOCKET_IFNAME", { "eth0", "eth0 ens5" }, { "=eth0", "=ens5" }, NULL },
	{ "NCCL_SOCKET_IFNAME", { "eth0", "ens5" }, { "=eth0", NULL }, NULL },
	{ "GLOO_SOCKET_IFNAME", { "eth0", "ens5" }, { "eth0", "ens5" }, NULL },
	{ "NCCL_IB_GID_INDEX", { "", "" }, { NULL, "3" }, NULL },
};

TEST_LOOP(a_script_gets_a_value_only_if_it_is_right_on_every_node, COUNT(copies))
{
	struct review nodes[2];
	struct findings findings = { 0 };

	for (size_t i = 0; i < 2; i++)
		nodes[i] = node_with(fmt("n%zu", i + 1), copies[_i].devices[i], copies[_i].name,
				     copies[_i].values[i]);

	struct named_values values = portable_values((struct reviews){ { nodes, 2 } }, &findings);
	ck_assert_uint_eq(values.n, 1);
	ck_assert_pstr_eq(values.at->value, copies[_i].portable);
	ck_assert_uint_eq(findings.n, !copies[_i].portable);
}

TEST(where_nodes_keep_different_rails_the_script_gets_its_own_with_a_warning)
{
	struct review nodes[] = { node_with("n1", "a:1 b:1 c:1", "NCCL_IB_HCA", "=a:1,b:1"),
				  node_with("n2", "a:1 c:1", "NCCL_IB_HCA", "=a:1,c:1") };
	struct findings findings = { 0 };

	ck_assert_str_eq(portable_values((struct reviews){ { nodes, 2 } }, &findings).at->value,
			 "=a:1,b:1");
	ck_assert(findings_codes(findings).has[FINDING_NAMES_DIFFER]);
}

TEST(a_list_too_long_for_nccl_names_the_other_ports_instead)
{
	struct reviews nodes = { 0 };
	struct findings findings = { 0 };

	for (int i = 0; i < 33; i++)
		PUSH(nodes, node_with(fmt("n%d", i), fmt("rail%d:1 storage:1", i), "NCCL_IB_HCA",
				      fmt("=rail%d:1", i)));
	ck_assert_str_eq(portable_values(nodes, &findings).at->value, "^=storage:1");
}

TEST(a_script_on_a_node_without_gpus_gets_the_others_ports)
{
	struct review nodes[] = { node_with("n1", "x:1", "", NULL),
				  node_with("n2", "a:1 x:1", "NCCL_IB_HCA", "=a:1") };
	struct findings findings = { 0 };

	nodes[0].votes = false;
	ck_assert_str_eq(portable_values((struct reviews){ { nodes, 2 } }, &findings).at->value,
			 "=a:1");
}

TEST(a_script_keeps_the_value_that_the_policy_spells_out_for_its_node)
{
	struct review nodes[] = { node_with("n1", "a:1 b:1", "NCCL_IB_HCA", "=a"),
				  node_with("n2", "a:1 b:1", "NCCL_IB_HCA", "=b") };
	struct findings findings = { 0 };

	nodes[0].contribution.hardware.at->stated = true;
	ck_assert_str_eq(portable_values((struct reviews){ { nodes, 2 } }, &findings).at->value,
			 "=a");
	assert_contains(findings.at->effect, "copies");
}

static struct findings port_down(const char *node, const char *fact)
{
	struct findings findings = { 0 };

	FIND(&findings, FINDING_RAIL_DROPPED, node, fact);
	return findings;
}

TEST(only_the_same_warning_about_the_same_node_counts_as_told)
{
	const char *told = told_text(told_text(NULL, port_down("n1", "a is down")),
				     port_down(NULL, "b is down"));
	struct findings error = port_down("n1", "a is down");

	error.at->severity = SEVERITY_ERROR;
	ck_assert_uint_eq(told_filter(told, port_down("n1", "a is down")).n, 0);
	ck_assert_uint_eq(told_filter(told, port_down(NULL, "b is down")).n, 0);
	ck_assert_uint_eq(told_filter(told, port_down("n1", "c is down")).n, 1);
	ck_assert_uint_eq(told_filter(told, error).n, 1);
	ck_assert_uint_eq(told_filter(told, port_down("n2", "a is down")).n, 1);
}

TEST(what_has_been_told_stays_small)
{
	struct findings findings = { 0 };

	for (int i = 0; i < 4096; i++)
		findings_append(&findings, port_down(fmt("n%d", i), "a is down"));
	ck_assert_uint_lt(strlen(told_text(NULL, findings)), 32);
	EACH(finding, findings)
		finding->fact = finding->node;
	ck_assert_uint_le(strlen(told_text(NULL, findings)), 8192);
}

/* Of nodes that have so many kinds of port between them. */
static const char *agreement_of(size_t count, size_t kinds)
{
	struct choice *choices = NEW_N(struct choice, count);
	struct reviews reviews = { 0 };

	for (size_t i = 0; i < count; i++) {
		const char *device = fmt("mlx5_%zu", i % kinds);

		PUSH(reviews, node_with(fmt("n%zu", i), fmt("%s:1", device), "", NULL));
		PUSH(choices[i].ports, (struct chosen_port){ .device = device, .number = 1 });
		choices[i].rails_reason = "it's 100% _text_ + @ [$x]";
	}
	return share_agreement_text(reviews, choices, port_down("n7", "a is down"));
}

TEST(the_agreement_of_a_large_job_fits_in_a_variable)
{
	const char *text = agreement_of(4096, 2);
	struct job_agreement agreement;

	ck_assert_ptr_null(strpbrk(text, " \t'\"$[]()*?;~"));
	ck_assert(job_agreement_decode(text, &agreement));
	ck_assert(job_agreement_decode(job_agreement_encode(agreement), &agreement));
	ck_assert_uint_eq(agreement.groups.n, 2);

	const struct node_group *group = job_agreement_group(&agreement, "n4095");
	ck_assert_str_eq(choice_ports(&group->choice), "mlx5_1:1");
	ck_assert_str_eq(group->choice.rails_reason, "it's 100% _text_ + @ [$x]");
	ck_assert_ptr_null(job_agreement_group(&agreement, "n4096"));
	assert_contains(agreement.told, "=n7;");

	ck_assert(!job_agreement_decode(text_slice(text, strlen(text) / 2), &agreement));
	ck_assert_ptr_null(agreement_of(4096, 4096));
}

TEST(a_refusal_is_passed_on_with_its_reason_and_a_failure_is_not)
{
	struct review node = node_with("n1", "", "", NULL);
	struct reviews reviews = { { &node, 1 } };
	struct findings findings = port_down("n2", "a is down");
	struct job_agreement agreement;

	ck_assert_ptr_null(share_agreement_text(reviews, NULL, findings));
	findings.at->severity = SEVERITY_ERROR;
	ck_assert(job_agreement_decode(share_agreement_text(reviews, NULL, findings), &agreement));
	ck_assert_str_eq(agreement.refusal, "n2: a is down (rail-dropped)");
}

/* Expanded, these lists would take tens of gigabytes. */
TEST(a_forged_agreement_cannot_name_more_hosts_than_one_list_may)
{
	struct job_agreement agreement = { 0 };

	for (int i = 0; i < 1000; i++)
		PUSH(agreement.groups, (struct node_group){ .nodes = "x[1-131072]" });
	PUSH(agreement.groups, (struct node_group){ .nodes = "n1" });
	ck_assert_ptr_null(job_agreement_group(&agreement, "n1"));
}

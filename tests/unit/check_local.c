// SPDX-License-Identifier: GPL-2.0-or-later
/* Which ports one node holds to be its rails, with no peer to compare with. */
#include <string.h>

#include "tests/unit/test.h"
#include "tools/check/check.h"

#define GPUS 8

static struct pci place(size_t slot, int device, bool flat)
{
	struct pci pci = { fmt("0000:%zx%d:00.0", slot + 1, device + 3),
			   .root = fmt("pci0000:%zx0", flat ? 0 : slot + 1), .numa = NO_NUMA };

	if (!flat)
		pci.bridges =
			text_split(fmt("root%zu up%zu down%zu%d", slot, slot, slot, device), " ");
	return pci;
}

/*
 * A letter for each InfiniBand card, of which the first eight are beside the GPUs: A is active, s
 * is slow, h hangs, and the rest are down. Of those, l has lost a link and k has been a rail.
 */
static struct inventory inventory_of(const char *cards, bool flat)
{
	struct inventory inventory = { "n1", .gpu_driver = "", .external_fabric = "" };

	for (int i = 0; i < GPUS; i++)
		PUSH(inventory.gpus, (struct gpu){ i, .pci = place(i, 0, flat) });
	for (size_t i = 0; cards[i]; i++) {
		bool up = strchr("As", cards[i]);

		PUSH(inventory.ports,
		     (struct port){ fmt("ib%zu", i), 1, place(i, 1, flat), "", "mlx5_core", "", "",
				    "", .link_layer = LINK_INFINIBAND,
				    .state = up ? PORT_ACTIVE : PORT_DOWN,
				    .access = cards[i] == 'h' ? ACCESS_HUNG : ACCESS_OK,
				    .rate = up * (cards[i] == 's' ? 100 : 400),
				    .lost_link = cards[i] == 'l', .forced_class = NO_CLASS });
	}
	return inventory;
}

static const char *sick_ports(const char *cards, bool flat, bool for_all_jobs, struct policy policy)
{
	struct inventory inventory = inventory_of(cards, flat);
	struct local local = { .query = { &inventory, .for_all_jobs = for_all_jobs } };
	struct strings sick = { 0 };

	for (size_t i = 0; cards[i]; i++)
		if (cards[i] == 'k')
			PUSH(local.known_rails, fmt("ib%zu:1", i));
	local_add_rails(&local, &policy, (const char *[]){ NULL });
	EACH(port, local.query.ports)
		if ((*port)->state == PORT_DOWN && (*port)->access == ACCESS_OK)
			PUSH(sick, (*port)->device);
	EACH(finding, local.findings)
		PUSH(sick, finding->fact);
	return strings_join(sick, " ");
}

static const struct {
	const char *cards;
	bool flat;
	struct policy policy;
	const char *for_health;
	const char *for_check; /* NULL if it is the same */
} nodes[] = {
	{ "AAAAA.AA", .for_health = "ib5" },
	{ "AAAAA.AA", .flat = true, .for_health = "ib5" },
	{ "AAAAAAAA.l", .for_health = "" },
	{ "AAAAAAAA.l", .flat = true, .for_health = "" },
	{ "A.A.A.A.", .for_health = "", .for_check = "ib1 ib3 ib5 ib7" },
	{ "A.l.A.A.", .for_health = "ib2", .for_check = "ib1 ib2 ib3 ib5 ib7" },
	{ "AAAAkkkk", .flat = true, .for_health = "ib4 ib5 ib6 ib7" },
	{ "..", .flat = true, .for_health = "" },
	{ "ll", .for_health = "ib0 ib1" },
	{ "AAAAAAAAs", .policy.min_rate = 200, .for_health = "" },
	{ "AAAAAAAs", .policy.min_rate = 200, .for_health = "ib7:1 is below min-rate" },
	{ "AAAAAAAs", .flat = true, .policy.min_rate = 200,
	  .for_health = "ib7:1 is below min-rate" },
	{ "AAAAAAAh", .policy.min_rails = 8, .for_health = "",
	  .for_check = "7 rails work, and min-rails is 8" },
	{ "AAAAAAAh", .flat = true, .policy.min_rails = 8, .for_health = "",
	  .for_check = "7 rails work, and min-rails is 8" },
};

TEST_LOOP(a_roce_port_without_an_address_is_sick_only_if_it_was_a_rail, 2)
{
	struct inventory inventory = inventory_of("AAAA", false);
	struct local local = { .query = { &inventory, .for_all_jobs = true } };

	EACH(port, inventory.ports) {
		const char *address = port == LAST(inventory.ports) ?
					      "fe80::1/64" :
					      fmt("10.%td.0.1/24", port - inventory.ports.at);

		port->link_layer = LINK_ROCE;
		PUSH(port->gids, (struct gid){ 1, 2, test_address(address), "" });
	}
	if (_i)
		PUSH(local.known_rails, "ib3:1");
	local_add_rails(&local, &(struct policy){ 0 }, (const char *[]){ NULL });
	ck_assert_pstr_eq(local.findings.n ? local.findings.at->fact : NULL,
			  _i ? "ib3:1 has lost its IP address" : NULL);
}

TEST_LOOP(only_a_port_that_must_be_a_rail_makes_a_node_sick, COUNT(nodes))
{
	const char *for_check = nodes[_i].for_check ? nodes[_i].for_check : nodes[_i].for_health;

	ck_assert_str_eq(sick_ports(nodes[_i].cards, nodes[_i].flat, true, nodes[_i].policy),
			 nodes[_i].for_health);
	ck_assert_str_eq(sick_ports(nodes[_i].cards, nodes[_i].flat, false, nodes[_i].policy),
			 for_check);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/inventory/inventory.h"

#include <string.h>
#include <sys/param.h>

#include "tests/unit/test.h"
#include "util/file.h"

#define FIXTURE "tests/fixtures/0.1/inventories.json"

static const char *fixture(void)
{
	const char *error;

	return file_read(test_source(FIXTURE), 1 << 20, NULL, &error);
}

static struct inventories parse(const char *text)
{
	struct inventories all = { 0 };
	const char *error = "";

	ck_assert_msg(inventories_parse("a.json", text, strlen(text), &all, &error), "%s", error);
	return all;
}

static const char *refusal(const char *text, size_t size)
{
	struct inventories all = { 0 };
	const char *error = NULL;

	ck_assert(!inventories_parse("a.json", text, size, &all, &error));
	assert_contains(error, "a.json:");
	return error;
}

static const char *written(struct inventories all)
{
	struct text text;
	FILE *out = text_open(&text);

	EACH(inventory, all)
		inventory_print(inventory_json(inventory), out);
	return text_close(&text);
}

/* The fixture with the first occurrence of a part changed. */
static const char *changed(const char *part, const char *to)
{
	const char *text = fixture();
	const char *at = strstr(text, part);

	ck_assert_ptr_nonnull(at);
	return fmt("%s%s%s", text_slice(text, at - text), to, at + strlen(part));
}

TEST(the_first_releases_inventories_keep_their_meaning)
{
	struct inventories all = parse(fixture());
	const struct inventory *roce = &all.at[0];
	const struct inventory *ib = &all.at[1];
	const struct port *port = inventory_port(roce, "bnxt_re0", 1);
	const struct interface *vlan = inventory_interface(roce, "ens1.7");

	ck_assert_int_eq(roce->memlock, 65536);
	ck_assert(port_usable(port) && port->link_layer == LINK_ROCE && port->rate == 400);
	ck_assert_int_eq(port->forced_class, 0);
	ck_assert_str_eq(port->physical_function, "0000:14:00.0");
	ck_assert_str_eq(port->pci.bridges.at[1], "0000:11:00.0");
	ck_assert_str_eq(address_cidr(port_gid(port, 5)->address), "10.100.0.1/31");
	ck_assert_int_eq(port_gid(port, 5)->version, 2);
	ck_assert_int_eq(roce->ports.at[1].access, ACCESS_HUNG);
	ck_assert_int_eq(roce->ports.at[1].forced_class, NO_CLASS);
	ck_assert_str_eq(roce->ports.at[1].driver, "");
	ck_assert(vlan->carrier && vlan->hardware && vlan->default_route && vlan->source_rule);
	ck_assert(vlan->arp_ignore == 2 && vlan->speed == 400000 && vlan->mtu == 9000);
	ck_assert(!inventory_interface(roce, "docker0")->carrier);
	ck_assert(roce->gpus.at[0].index == 1 && roce->gpus.at[0].vendor == GPU_AMD);
	ck_assert_int_eq(ib->memlock, MEMLOCK_UNLIMITED);
	ck_assert_str_eq(ib->external_fabric, "efa");
	ck_assert_int_eq(ib->ports.at[0].state, PORT_INIT);
	ck_assert_int_eq(ib->ports.at[0].pkeys.at[2], 0x8005);
}

TEST(the_first_releases_inventories_know_no_numa_node_and_no_route)
{
	const struct inventory *node = parse(fixture()).at;

	ck_assert(node->ports.at->pci.numa == NO_NUMA && node->gpus.at->pci.numa == NO_NUMA);
	ck_assert_str_eq(node->ports.at->interface, "");
	ck_assert(!node->routing.rules.n && !node->routing.gap);
	ck_assert_uint_eq(inventory_step_gpu_count(node), 2);
}

TEST(inventories_with_places_bonds_and_routes_keep_their_meaning)
{
	const char *error;
	const char *text = file_read(test_source("tests/fixtures/0.2/inventories.json"), 1 << 20,
				     NULL, &error);
	struct inventories all = parse(text);
	const struct inventory *node = all.at;
	const struct port *port = node->ports.at;
	struct address own = test_address("10.100.1.1");

	ck_assert_str_eq(written(all), text);
	ck_assert_int_eq(pci_distance(&port->pci, &node->gpus.at[0].pci), DISTANCE_SWITCH);
	ck_assert_int_eq(pci_distance(&port->pci, &node->gpus.at[1].pci), DISTANCE_BEYOND);
	ck_assert_str_eq(strings_join(port->members, " "), "ens1 ens2");
	ck_assert(node->ports.at[1].switch_management && node->step_gpus.at[0] == 1);
	ck_assert_str_eq(address_host(node->slurm_address), "10.0.0.1");
	ck_assert(routing_through(&node->routing, "bond0", own, test_address("10.100.2.1")));
	ck_assert(!routing_through(&node->routing, "bond0", own, test_address("10.100.9.1")));
	ck_assert(!routing_through(&node->routing, "bond0", own, test_address("10.101.2.1")));
	ck_assert_int_eq(all.at[1].routing.gap, ROUTING_TOO_LARGE);
}

TEST(writing_loses_nothing)
{
	ck_assert_str_eq(written(parse(fixture())), fixture());
}

TEST(a_name_that_is_not_utf8_is_saved_as_text)
{
	struct inventories all = parse(fixture());

	all.at[0].interfaces.at[0].name = "caf\xe9\"";
	ck_assert_str_eq(parse(written(all)).at[0].interfaces.at[0].name, "caf\\xe9\"");
}

TEST(the_shipped_examples_can_be_read)
{
	struct strings names = text_split("ib-two-models roce-healthy roce-rail-down", " ");
	struct inventories all = { 0 };
	const char *error;

	EACH(name, names)
		ck_assert(inventories_read(test_source(fmt("conf/examples/%s.json", *name)), &all,
					   &error));
	ck_assert_uint_eq(all.n, 10);
	ck_assert_int_eq(inventory_port(&all.at[8], "mlx5_5", 1)->state, PORT_DOWN);
}

static const char *const harmless[][2] = {
	{ "{", "\xef\xbb\xbf \r\n{" },
	{ "\n", "\r\n\r\n\xef\xbb\xbf" },
	{ "\"roce\"", "\" RoCE \"" },
	{ "\"unlimited\"", "\"Unlimited\"" },
	{ "\"roce1\"", "\"roce1 \", \"later\": {\"field\": [\"caf\xc3\xa9\"]}" },
	{ "0000:10:1b.0", "0000:10:1B.0" },
	{ "\"0x8005\"", "32773" },
	{ "65536", "65536.0" },
	{ "\"rate\":400", "\"rate\":400.0" },
	{ "\"driver\":\"rxe\"", "\"driver\":\"rxe\",\"firmware\":null" },
	{ "\"port\":2,", "\"port\":2,\"rate\":40," },
};

TEST_LOOP(a_file_as_people_save_it_reads_the_same, COUNT(harmless))
{
	ck_assert_str_eq(written(parse(changed(harmless[_i][0], harmless[_i][1]))), fixture());
}

TEST(a_list_reads_like_a_sequence)
{
	ck_assert_str_eq(written(parse(fmt("[%s]", changed("\n", ",")))), fixture());
}

TEST(ports_are_put_in_pci_order)
{
	struct inventories all = parse(changed("0000:24:00.0", "0000:02:00.0"));

	ck_assert_str_eq(all.at[0].ports.at[0].device, "bnxt_re1");
}

static const char *const harmful[][3] = {
	{ "{", "CA 'mlx5_0'", ":1: not the JSON" },
	{ "{", "```json\r\n{", "prints: \"```json\"" },
	{ "{", "0: {", "--label" },
	{ "\"version\":1", "\"version\":2", "version 2 is newer" },
	{ "\"version\":1", "\"release\":1", "no \"version\"" },
	{ "\"ib1\"", "\"a b\"", ":2: \"node\" is \"a b\"" },
	{ "\"rate\":400", "\"rate\":\"400\"", "ports[0]: \"rate\" must be a whole number" },
	{ "\"rate\":400", "\"rate\":1e300", "\"rate\" must be a whole number" },
	{ "\"rate\":400", "\"rate\":400,\"rate\":200", "duplicate" },
	{ "\"active\"", "\"up\"", "not one of down, init, active" },
	{ "\"state\":\"down\",", "", "ports[1]: \"state\" is missing" },
	{ "bnxt_re1", "bnxt_re0", "repeats bnxt_re0 port 1" },
	{ "docker0", "a\\nb", "interfaces[1]: \"name\"" },
	{ "\"carrier\":true", "\"carrier\":\"yes\"", "true or false" },
	{ "172.17.0.1/16", "172.17.0.1/33", "no IP address" },
	{ "0000:23:00.0", "23:00.0", "gpus[1]: \"pci\"" },
	{ "[0,1,\"fe80::1/64\",\"ens1\"]", "7", "\"gids\" must hold lists" },
	{ "\"interfaces\":[]", "\"interfaces\":[1]", "list of objects" },
	{ "\"gpus\":", "\"routes\":[{\"exits\":[]}],\"gpus\":", "routes[0]: \"to\" is missing" },
	{ "\"gpus\":", "\"step_gpus\":[64],\"gpus\":", "from 0 to 63" },
	{ "65536", "-5", "\"memlock\"" },
	{ ",\"node\"", ",,\"node\"", "not valid JSON" },
};

TEST_LOOP(a_refusal_names_the_cause, COUNT(harmful))
{
	const char *text = changed(harmful[_i][0], harmful[_i][1]);

	assert_contains(refusal(text, strlen(text)), harmful[_i][2]);
}

TEST(a_file_cut_anywhere_is_said_to_be_cut_short)
{
	const char *text = fmt("[%s]", changed("\n", ","));

	for (size_t size = 1; size < strlen(text); size++)
		assert_contains(refusal(text, size), "cut short");
	assert_contains(refusal("", 0), "holds no inventory");
}

TEST(utf16_is_named)
{
	assert_contains(refusal("\xff\xfe{\0", 4), "UTF-16");
	assert_contains(refusal("\0{\0\"", 4), "UTF-16");
}

TEST(output_that_srun_has_mixed_is_named)
{
	const char *text = fmt("%s%s", text_slice(fixture(), 1024), fixture());

	assert_contains(refusal(text, strlen(text)), "srun -o %N.json");
}

TEST(input_past_a_limit_is_refused)
{
	struct strings keys = { 0 };

	while (keys.n <= 4096)
		PUSH(keys, "1");

	const char *text = changed("\"0xffff\"", strings_join(keys, ","));
	assert_contains(refusal(text, strlen(text)), "at most 4096 items");
	text = changed("\"memlock\"", fmt("%*s\"memlock\"", 5 << 20, ""));
	assert_contains(refusal(text, strlen(text)), "limit of 4 MiB");
}

TEST(a_text_of_any_length_is_saved_so_that_it_can_be_read)
{
	static const char *const letters[] = { "a", "\x7f", "\xff", "\u00e9", "\u20ac" };
	struct inventories all = parse(fixture());

	for (size_t i = 0; i < COUNT(letters); i++) {
		const char *text = "x";

		while (strlen(text) < 300) {
			all.at->ports.at->firmware = text = fmt("%s%s", text, letters[i]);

			const char *read = parse(written(all)).at->ports.at->firmware;
			ck_assert_ptr_nonnull(text_after(text_printable(text), read));
			ck_assert_uint_ge(strlen(read), MIN(strlen(text), 253));
		}
	}
}

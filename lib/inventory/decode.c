// SPDX-License-Identifier: GPL-2.0-or-later
#include "inventory/decode.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "inventory/saved.h"
#include "inventory/words.h"
#include "model/pci.h"
#include "util/hostlist.h"

#define MOST_ITEMS 4096 /* in any one list */
#define MOST_RATE 1000000

/* Keeps the first error, so that the code below can read like the format. */
struct decoder {
	const char *list; /* the top-level list being read, or NULL */
	size_t position;
	const char *error;
};

/* Each of these takes the value, which is NULL where it is left out, and its name for errors. */
#define FIELD(object, key) json_object_get((object), (key)), (key)

static void refuse(struct decoder *decoder, const char *key, const char *cause)
{
	if (decoder->error)
		return;
	decoder->error = decoder->list ? fmt("%s[%zu]: \"%s\" %s", decoder->list, decoder->position,
					     key, cause) :
					 fmt("\"%s\" %s", key, cause);
}

static bool absent(const json_t *value)
{
	return !value || json_is_null(value);
}

static void require(struct decoder *decoder, const json_t *value, const char *key)
{
	if (absent(value))
		refuse(decoder, key, "is missing");
}

static const char *text(struct decoder *decoder, const json_t *value, const char *key)
{
	if (json_is_string(value) && json_string_length(value) <= LONGEST_TEXT)
		return text_trim(json_string_value(value));
	if (!absent(value))
		refuse(decoder, key, fmt("must be a string of at most %d bytes", LONGEST_TEXT));
	return "";
}

static int number(struct decoder *decoder, const json_t *value, const char *key, int lowest,
		  int highest)
{
	double found = json_number_value(value);

	if (json_is_number(value) && found >= lowest && found <= highest && found == (int)found)
		return (int)found;
	if (!absent(value))
		refuse(decoder, key, fmt("must be a whole number from %d to %d", lowest, highest));
	return lowest;
}

static bool flag(struct decoder *decoder, const json_t *value, const char *key)
{
	if (!absent(value) && !json_is_boolean(value))
		refuse(decoder, key, "must be true or false");
	return json_is_true(value);
}

/* The word's place in the list. Left out, it is the first. */
static int word(struct decoder *decoder, const json_t *value, const char *key,
		const char *const *words)
{
	const char *found = text(decoder, value, key);
	struct strings known = { 0 };

	if (absent(value))
		return 0;
	for (int i = 0; words[i]; i++)
		if (strcasecmp(found, words[i]) == 0)
			return i;
	for (int i = 0; words[i]; i++)
		if (*words[i])
			PUSH(known, words[i]);
	refuse(decoder, key, fmt("is \"%s\", not one of %s", found, strings_join(known, ", ")));
	return 0;
}

static const json_t *list(struct decoder *decoder, const json_t *value, const char *key)
{
	if (json_is_array(value) && json_array_size(value) <= MOST_ITEMS)
		return value;
	if (!absent(value))
		refuse(decoder, key, fmt("must be a list of at most %d items", MOST_ITEMS));
	return NULL;
}

/* Any name that the kernel allows, so that whatever "snccl show" saved can be read. */
static const char *name(struct decoder *decoder, const json_t *value, const char *key)
{
	const char *found = text(decoder, value, key);

	require(decoder, value, key);
	for (const char *at = found; *at; at++)
		if ((unsigned char)*at <= ' ' || *at == '/' || *at == 0x7f)
			refuse(decoder, key, fmt("is \"%s\", which is no device's name", found));
	if (!*found)
		refuse(decoder, key, "is empty");
	return found;
}

static struct address address(struct decoder *decoder, const json_t *value, const char *key)
{
	const char *found = text(decoder, value, key);
	struct address parsed = { 0 };

	if (!address_parse(found, &parsed))
		refuse(decoder, key, fmt("holds \"%s\", which is no IP address", found));
	return parsed;
}

static const char *pci_address(struct decoder *decoder, const json_t *value, const char *key)
{
	char *found = (char *)text(decoder, value, key);

	for (char *at = found; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (*found && !pci_address_valid(found))
		refuse(decoder, key,
		       fmt("holds \"%s\", not a PCI address like 0000:1a:00.0", found));
	return found;
}

static struct pci decode_pci(struct decoder *decoder, const json_t *object)
{
	struct pci pci = { .address = pci_address(decoder, FIELD(object, "pci")) };
	const json_t *bridges = list(decoder, FIELD(object, "bridges"));

	for (size_t i = 0; i < json_array_size(bridges); i++)
		PUSH(pci.bridges, pci_address(decoder, json_array_get(bridges, i), "bridges"));
	bridges = list(decoder, FIELD(object, "inner_bridges"));
	for (size_t i = 0; i < json_array_size(bridges); i++)
		PUSH(pci.inner, pci_address(decoder, json_array_get(bridges, i), "inner_bridges"));
	pci.root = text(decoder, FIELD(object, "host_bridge"));
	pci.numa = number(decoder, FIELD(object, "numa"), NO_NUMA, INT_MAX);
	pci.id = strtoul(text(decoder, FIELD(object, "pci_id")), NULL, 16);
	return pci;
}

static struct gid decode_gid(struct decoder *decoder, const json_t *row)
{
	struct gid gid;

	if (json_array_size(row) < 4)
		refuse(decoder, "gids", "must hold lists of index, version, address and interface");
	gid.index = number(decoder, json_array_get(row, 0), "gids: index", 0, UINT16_MAX);
	gid.version = number(decoder, json_array_get(row, 1), "gids: version", 1, 2);
	gid.address = address(decoder, json_array_get(row, 2), "gids");
	gid.interface = text(decoder, json_array_get(row, 3), "gids: interface");
	return gid;
}

static int decode_pkey(struct decoder *decoder, const json_t *value)
{
	long key = 0;

	if (!json_is_string(value))
		return number(decoder, value, "pkeys", 0, UINT16_MAX);
	if (!text_to_long(text(decoder, value, "pkeys"), 0, UINT16_MAX, &key))
		refuse(decoder, "pkeys", "must hold keys from \"0x0000\" to \"0xffff\"");
	return (int)key;
}

static int by_index(const void *a, const void *b)
{
	return ORDER(((const struct gid *)a)->index, ((const struct gid *)b)->index);
}

static void add_port(struct decoder *decoder, const json_t *object, struct inventory *inventory)
{
	const json_t *gids = list(decoder, FIELD(object, "gids"));
	const json_t *pkeys = list(decoder, FIELD(object, "pkeys"));
	const json_t *members = list(decoder, FIELD(object, "members"));
	struct port port = { .device = name(decoder, FIELD(object, "device")) };

	require(decoder, FIELD(object, "link_layer"));
	require(decoder, FIELD(object, "state"));
	port.number = number(decoder, FIELD(object, "port"), 1, UINT16_MAX);
	port.link_layer = word(decoder, FIELD(object, "link_layer"), link_layer_words);
	port.state = word(decoder, FIELD(object, "state"), port_state_words);
	port.access = word(decoder, FIELD(object, "access"), port_access_words);
	port.rate = number(decoder, FIELD(object, "rate"), 0, MOST_RATE);
	port.mtu = number(decoder, FIELD(object, "mtu"), 0, UINT16_MAX);
	port.pci = decode_pci(decoder, object);
	port.physical_function = pci_address(decoder, FIELD(object, "physical_function"));
	port.driver = text(decoder, FIELD(object, "driver"));
	port.firmware = text(decoder, FIELD(object, "firmware"));
	port.device_file = text(decoder, FIELD(object, "device_file"));
	port.interface = text(decoder, FIELD(object, "interface"));
	port.switch_management = flag(decoder, FIELD(object, "switch_management"));
	for (size_t i = 0; i < json_array_size(members); i++)
		PUSH(port.members, text(decoder, json_array_get(members, i), "members"));
	port.forced_class = number(decoder, FIELD(object, "forced_class"), NO_CLASS, UINT8_MAX);
	for (size_t i = 0; i < json_array_size(gids); i++)
		PUSH(port.gids, decode_gid(decoder, json_array_get(gids, i)));
	for (size_t i = 0; i < json_array_size(pkeys); i++)
		PUSH(port.pkeys, decode_pkey(decoder, json_array_get(pkeys, i)));
	SORT(port.gids, by_index);
	if (port.state == PORT_DOWN)
		port.rate = 0;
	if (inventory_port(inventory, port.device, port.number))
		refuse(decoder, "device", fmt("repeats %s port %d", port.device, port.number));
	PUSH(inventory->ports, port);
}

static void add_interface(struct decoder *decoder, const json_t *object,
			  struct inventory *inventory)
{
	const json_t *addresses = list(decoder, FIELD(object, "addresses"));
	struct interface interface = { .name = name(decoder, FIELD(object, "name")) };

	interface.carrier = flag(decoder, FIELD(object, "carrier"));
	interface.hardware = flag(decoder, FIELD(object, "hardware"));
	interface.default_route = flag(decoder, FIELD(object, "default_route"));
	interface.source_rule = flag(decoder, FIELD(object, "source_rule"));
	interface.arp_ignore = number(decoder, FIELD(object, "arp_ignore"), 0, INT_MAX);
	interface.speed = number(decoder, FIELD(object, "speed"), 0, INT_MAX);
	interface.mtu = number(decoder, FIELD(object, "mtu"), 0, INT_MAX);
	for (size_t i = 0; i < json_array_size(addresses); i++)
		PUSH(interface.addresses,
		     address(decoder, json_array_get(addresses, i), "addresses"));
	if (inventory_interface(inventory, interface.name))
		refuse(decoder, "name", fmt("repeats %s", interface.name));
	PUSH(inventory->interfaces, interface);
}

static void add_gpu(struct decoder *decoder, const json_t *object, struct inventory *inventory)
{
	struct gpu gpu = { .pci = decode_pci(decoder, object) };

	require(decoder, FIELD(object, "index"));
	require(decoder, FIELD(object, "vendor"));
	gpu.index = number(decoder, FIELD(object, "index"), 0, MOST_ITEMS - 1);
	gpu.vendor = word(decoder, FIELD(object, "vendor"), gpu_vendor_words);
	PUSH(inventory->gpus, gpu);
}

static void add_each(struct decoder *decoder, const json_t *value, const char *key,
		     void (*add)(struct decoder *, const json_t *, struct inventory *),
		     struct inventory *inventory)
{
	const json_t *items = list(decoder, value, key);

	require(decoder, value, key);
	for (size_t i = 0; i < json_array_size(items) && !decoder->error; i++) {
		if (!json_is_object(json_array_get(items, i)))
			refuse(decoder, key, "must be a list of objects");
		decoder->list = key;
		decoder->position = i;
		add(decoder, json_array_get(items, i), inventory);
		decoder->list = NULL;
	}
}

static int64_t decode_memlock(struct decoder *decoder, const json_t *value, const char *key)
{
	double bytes = json_number_value(value);

	if (json_is_integer(value) && bytes >= 0)
		return json_integer_value(value);
	if (json_is_real(value) && bytes >= 0 && bytes < (double)INT64_MAX)
		return (int64_t)bytes;
	if (!absent(value) &&
	    (!json_is_string(value) || strcasecmp(text(decoder, value, key), UNLIMITED_WORD) != 0))
		refuse(decoder, key, "must be a number of bytes or \"" UNLIMITED_WORD "\"");
	return MEMLOCK_UNLIMITED;
}

bool inventory_decode(const json_t *object, struct inventory *inventory, const char **error)
{
	static const char *const fabrics[] = { "", "efa", "slingshot", NULL };
	struct decoder state = { 0 };
	struct decoder *decoder = &state;

	if (absent(json_object_get(object, "version")))
		return failure(error, "no \"version\", so not what \"snccl show --json\" prints");
	int version = number(decoder, FIELD(object, "version"), 1, INT_MAX);
	if (version > INVENTORY_VERSION)
		return failure(error, "version %d is newer than this snccl reads (%d); upgrade it",
			       version, INVENTORY_VERSION);

	*inventory = (struct inventory){ .node = text(decoder, FIELD(object, "node")) };
	require(decoder, FIELD(object, "node"));
	if (!hostlist_valid_name(inventory->node))
		refuse(decoder, "node", fmt("is \"%s\", which is no host name", inventory->node));
	inventory->memlock = decode_memlock(decoder, FIELD(object, "memlock"));
	inventory->gpu_driver = text(decoder, FIELD(object, "gpu_driver"));
	inventory->external_fabric =
		fabrics[word(decoder, FIELD(object, "external_fabric"), fabrics)];
	inventory->interfaces_left_out =
		number(decoder, FIELD(object, "interfaces_left_out"), 0, INT_MAX);
	add_each(decoder, FIELD(object, "ports"), add_port, inventory);
	add_each(decoder, FIELD(object, "interfaces"), add_interface, inventory);
	add_each(decoder, FIELD(object, "gpus"), add_gpu, inventory);
	inventory_sort(inventory);
	return !state.error || failure(error, "%s", state.error);
}

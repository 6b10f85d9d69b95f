// SPDX-License-Identifier: GPL-2.0-or-later
/* One function describes each struct for both directions, so writer and reader cannot drift apart.
 */
#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

#include "tools/inventory/inventory.h"
#include "util/hostlist.h"

/* Readers pass over fields that they do not know, so adding one needs no new version. */
#define INVENTORY_VERSION 1
#define LONGEST_TEXT 255
#define MOST_ITEMS 4096

enum need {
	OPTIONAL, /* left out when it is empty, false or as usual, which halves the time to read */
	WRITTEN,  /* always, but a reader does without it */
	REQUIRED,
};

/* An object, or a list whose values are taken in turn. */
struct walk {
	json_t *json;
	const char **error; /* the reader's first; NULL when writing */
	const struct walk *outer;
	const char *key; /* of a list */
	size_t taken;
};

static void refuse(const struct walk *walk, const char *key, const char *cause)
{
	if (*walk->error)
		return;
	*walk->error = fmt("\"%s\" %s", key, cause);
	for (walk = walk->outer; walk; walk = walk->outer)
		if (walk->key)
			*walk->error = fmt("%s[%zu]: %s", walk->key, walk->taken - 1, *walk->error);
}

/* Gives the field to a reader, unless it is left out or null. A list's item is always given. */
static json_t *get(struct walk *walk, const char *key, enum need need)
{
	if (!walk->error)
		return NULL;

	json_t *json = json_is_array(walk->json) ? json_array_get(walk->json, walk->taken++) :
						   json_object_get(walk->json, key);
	if (walk->key || (json && !json_is_null(json)))
		return json;
	if (need == REQUIRED)
		refuse(walk, key, "is missing");
	return NULL;
}

static bool writes(const struct walk *walk, enum need need, bool unusual)
{
	return !walk->error && (need != OPTIONAL || unusual);
}

static json_t *put(const struct walk *walk, const char *key, json_t *json)
{
	if (json_is_array(walk->json))
		json_array_append_new(walk->json, mem_checked(json));
	else
		json_object_set_new(walk->json, key, mem_checked(json));
	return json;
}

/* A driver may say more than the reader takes, and escapes add to it. No letter is split. */
static json_t *bounded(const char *text)
{
	const char *printable = text_printable(text ? text : "");
	size_t length = strnlen(printable, LONGEST_TEXT);

	while ((printable[length] & 0xc0) == 0x80)
		length--;
	return json_stringn(printable, length);
}

/* True if it has read one. */
static bool text(struct walk *walk, const char *key, enum need need, const char **value)
{
	json_t *json = get(walk, key, need);
	bool valid = json_is_string(json) && json_string_length(json) <= LONGEST_TEXT;

	if (walk->error)
		*value = valid ? text_trim(json_string_value(json)) : "";
	if (json && !valid)
		refuse(walk, key, fmt("must be a string of at most %d bytes", LONGEST_TEXT));
	if (writes(walk, need, *value && **value))
		put(walk, key, bounded(*value));
	return valid;
}

/* Any name that the kernel allows, so that whatever "snccl show" saved can be read. */
static void name(struct walk *walk, const char *key, enum need need, const char **value)
{
	if (!text(walk, key, need, value))
		return;
	if (!**value)
		refuse(walk, key, "is empty");
	for (const char *at = *value; *at; at++)
		if ((unsigned char)*at <= ' ' || *at == '/' || *at == 0x7f)
			refuse(walk, key, fmt("is \"%s\", which is no device's name", *value));
}

static void pci_address(struct walk *walk, const char *key, enum need need, const char **value)
{
	if (!text(walk, key, need, value))
		return;
	for (char *at = (char *)*value; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	if (**value && !pci_address_valid(*value))
		refuse(walk, key, fmt("holds \"%s\", not a PCI address like 0000:1a:00.0", *value));
}

static void address(struct walk *walk, const char *key, enum need need, struct address *value)
{
	const char *cidr = writes(walk, need, value->family) ? address_cidr(*value) : "";

	if (text(walk, key, need, &cidr) && !address_parse(cidr, value))
		refuse(walk, key, fmt("holds \"%s\", which is no IP address", cidr));
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* An enum, with a word for each value. The first is the usual one. */
static void word(struct walk *walk, const char *key, enum need need, unsigned *value,
		 const char *const *words)
{
	const char *found = writes(walk, need, *value) ? words[*value] : "";
	struct strings known = { 0 };

	if (!text(walk, key, need, &found))
		return;
	for (*value = 0; words[*value]; ++*value)
		if (strcasecmp(found, words[*value]) == 0)
			return;
	for (*value = 0; *words; words++)
		if (**words)
			PUSH(known, *words);
	refuse(walk, key, fmt("is \"%s\", not one of %s", found, strings_join(known, ", ")));
}

static void flag(struct walk *walk, const char *key, bool *value)
{
	json_t *json = get(walk, key, OPTIONAL);

	if (json_is_boolean(json))
		*value = json_is_true(json);
	else if (json)
		refuse(walk, key, "must be true or false");
	if (writes(walk, OPTIONAL, *value))
		put(walk, key, json_true());
}

static int64_t whole(const struct walk *walk, const char *key, const json_t *json, int64_t lowest,
		     int64_t highest)
{
	double found = json_number_value(json);

	if (json_is_number(json) && found >= (double)lowest && found <= (double)highest &&
	    found == (double)(int64_t)found)
		return (int64_t)found;
	refuse(walk, key,
	       fmt("must be a whole number from %" PRId64 " to %" PRId64, lowest, highest));
	return lowest;
}

/* An int, or a uint32_t if it can be higher than that. */
static void number(struct walk *walk, const char *key, enum need need, void *member, int lowest,
		   uint32_t highest, int usual)
{
	json_t *json = get(walk, key, need);
	int *value = member;

	if (walk->error)
		*value = json ? (int)whole(walk, key, json, lowest, highest) : usual;
	if (writes(walk, need, *value != usual))
		put(walk, key, json_integer(lowest < 0 ? *value : (int64_t)(uint32_t)*value));
}

/* The same, written as "0xffff". */
static void hex(struct walk *walk, const char *key, enum need need, void *member, uint32_t highest)
{
	json_t *json = get(walk, key, need);
	uint32_t *value = member;
	long found = 0;

	if (json && !json_is_string(json))
		found = whole(walk, key, json, 0, highest);
	else if (json && !text_to_long(text_trim(json_string_value(json)), 0, highest, &found))
		refuse(walk, key, fmt("must be from \"0x0000\" to \"0x%x\"", highest));
	if (json)
		*value = found;
	if (writes(walk, need, *value))
		put(walk, key, json_sprintf("0x%04x", *value));
}

static void bytes(struct walk *walk, const char *key, int64_t *value)
{
	json_t *json = get(walk, key, WRITTEN);
	double found = json_number_value(json);

	if (!walk->error)
		put(walk, key,
		    *value == MEMLOCK_UNLIMITED ? json_string("unlimited") : json_integer(*value));
	else if (json_is_integer(json) && found >= 0)
		*value = json_integer_value(json);
	else if (json_is_real(json) && found >= 0 && found < (double)INT64_MAX)
		*value = (int64_t)found;
	else if (!json || (json_is_string(json) &&
			   strcasecmp(text_trim(json_string_value(json)), "unlimited") == 0))
		*value = MEMLOCK_UNLIMITED;
	else
		refuse(walk, key, "must be a number of bytes or \"unlimited\"");
}

/* A reader gives the vector as many zeroed items as the list has. */
static struct walk list_in(struct walk *walk, const char *key, enum need need, void *vector,
			   size_t item_size, size_t most)
{
	json_t *json = get(walk, key, need);
	VEC(char) items;

	memcpy(&items, vector, sizeof(items));
	if (json && (!json_is_array(json) || json_array_size(json) > most))
		refuse(walk, key, fmt("must be a list of at most %zu items", most));
	if (json && !*walk->error) {
		items.n = json_array_size(json);
		items.at = vec_of(items.n, item_size);
		memcpy(vector, &items, sizeof(items));
	}
	if (writes(walk, need, items.n))
		json = put(walk, key, json_array());
	return (struct walk){ json, walk->error, walk, .key = key };
}

/* Calls a function like those above, with any further arguments, for each item of a vector. */
#define LIST(owner, key, need, vec, most, field, ...)                                           \
	do {                                                                                    \
		struct walk list_ = list_in(owner, key, need, &(vec), sizeof(*(vec).at), most); \
		EACH(item_, vec)                                                                \
			field(&list_, key, REQUIRED, item_, ##__VA_ARGS__);                     \
	} while (0)

static struct walk object_in(struct walk *walk, const char *key, enum need need)
{
	json_t *json = walk->error ? get(walk, key, need) : put(walk, key, json_object());

	if (!json_is_object(json))
		refuse(walk, key, "must be a list of objects");
	return (struct walk){ json, walk->error, .outer = walk };
}

/* For LIST: an object, whose fields the last argument walks. */
#define OBJECT(list, key, need, item, fields) \
	fields((struct walk[]){ object_in(list, key, need) }, item)

static void pci_fields(struct walk *walk, struct pci *pci)
{
	pci_address(walk, "pci", OPTIONAL, &pci->address);
	LIST(walk, "bridges", OPTIONAL, pci->bridges, MOST_ITEMS, pci_address);
	LIST(walk, "inner_bridges", OPTIONAL, pci->inner, MOST_ITEMS, pci_address);
	text(walk, "host_bridge", OPTIONAL, &pci->root);
	number(walk, "numa", OPTIONAL, &pci->numa, NO_NUMA, INT_MAX, NO_NUMA);
	hex(walk, "pci_id", OPTIONAL, &pci->id, UINT32_MAX);
}

static void gid_row(struct walk *list, const char *key, enum need need, struct gid *gid)
{
	struct walk row = { list->error ? get(list, key, need) : put(list, key, json_array()),
			    list->error, .outer = list };

	if (list->error && json_array_size(row.json) < 4)
		refuse(list, key, "must hold lists of index, version, address, interface");
	number(&row, "index", WRITTEN, &gid->index, 0, UINT16_MAX, 0);
	number(&row, "version", WRITTEN, &gid->version, 1, 2, 1);
	address(&row, "address", REQUIRED, &gid->address);
	text(&row, "interface", WRITTEN, &gid->interface);
}

static void port_fields(struct walk *walk, struct port *port)
{
	name(walk, "device", REQUIRED, &port->device);
	number(walk, "port", WRITTEN, &port->number, 1, UINT16_MAX, 1);
	word(walk, "link_layer", REQUIRED, &port->link_layer, WORDS("other", "infiniband", "roce"));
	word(walk, "state", REQUIRED, &port->state, WORDS("down", "init", "active"));
	word(walk, "access", OPTIONAL, &port->access, WORDS("ok", "denied", "no-provider", "hung"));
	number(walk, "rate", OPTIONAL, &port->rate, 0, MOST_RATE, 0);
	flag(walk, "lost_link", &port->lost_link);
	number(walk, "mtu", OPTIONAL, &port->mtu, 0, UINT16_MAX, 0);
	pci_fields(walk, &port->pci);
	pci_address(walk, "physical_function", OPTIONAL, &port->physical_function);
	text(walk, "driver", OPTIONAL, &port->driver);
	text(walk, "firmware", OPTIONAL, &port->firmware);
	text(walk, "device_file", OPTIONAL, &port->device_file);
	text(walk, "interface", OPTIONAL, &port->interface);
	LIST(walk, "members", OPTIONAL, port->members, MOST_ITEMS, name);
	flag(walk, "switch_management", &port->switch_management);
	number(walk, "forced_class", OPTIONAL, &port->forced_class, NO_CLASS, UINT8_MAX, NO_CLASS);
	LIST(walk, "gids", OPTIONAL, port->gids, MOST_ITEMS, gid_row);
	LIST(walk, "pkeys", OPTIONAL, port->pkeys, MOST_ITEMS, hex, UINT16_MAX);
}

static void interface_fields(struct walk *walk, struct interface *interface)
{
	name(walk, "name", REQUIRED, &interface->name);
	flag(walk, "carrier", &interface->carrier);
	flag(walk, "hardware", &interface->hardware);
	flag(walk, "default_route", &interface->default_route);
	flag(walk, "source_rule", &interface->source_rule);
	number(walk, "arp_ignore", OPTIONAL, &interface->arp_ignore, 0, INT_MAX, 0);
	flag(walk, "arp_by_route", &interface->arp_by_route);
	number(walk, "speed", OPTIONAL, &interface->speed, 0, INT_MAX, 0);
	number(walk, "mtu", OPTIONAL, &interface->mtu, 0, INT_MAX, 0);
	LIST(walk, "addresses", OPTIONAL, interface->addresses, MOST_ITEMS, address);
}

static void gpu_fields(struct walk *walk, struct gpu *gpu)
{
	number(walk, "index", REQUIRED, &gpu->index, 0, MOST_ITEMS - 1, 0);
	word(walk, "vendor", REQUIRED, &gpu->vendor, WORDS("nvidia", "amd"));
	pci_fields(walk, &gpu->pci);
}

static void rule_fields(struct walk *walk, struct routing_rule *rule)
{
	number(walk, "priority", WRITTEN, &rule->priority, 0, UINT32_MAX, 0);
	flag(walk, "not", &rule->inverted);
	address(walk, "from", REQUIRED, &rule->from);
	address(walk, "to", OPTIONAL, &rule->to);
	text(walk, "oif", OPTIONAL, &rule->oif);
	word(walk, "action", OPTIONAL, &rule->action, WORDS("lookup", "goto", "drop"));
	number(walk, "target", OPTIONAL, &rule->target, 0, UINT32_MAX, 0);
	number(walk, "shortest_prefix", OPTIONAL, &rule->shortest_prefix, 0, INT_MAX, 0);
}

static void route_fields(struct walk *walk, struct route_entry *route)
{
	address(walk, "to", REQUIRED, &route->to);
	address(walk, "from", OPTIONAL, &route->from);
	number(walk, "table", OPTIONAL, &route->table, 0, UINT32_MAX, MAIN_TABLE);
	number(walk, "metric", OPTIONAL, &route->metric, 0, UINT32_MAX, 0);
	word(walk, "type", OPTIONAL, &route->type, WORDS("unicast", "local", "drop", "throw"));
	LIST(walk, "exits", OPTIONAL, route->exits, MOST_ITEMS, name);
}

static void node_fields(struct walk *walk, struct inventory *node)
{
	const char *const *fabrics = WORDS("", "efa", "slingshot");
	unsigned fabric = 0;

	while (fabrics[fabric] && !text_equal(node->external_fabric, fabrics[fabric]))
		fabric++;
	fabric = fabrics[fabric] ? fabric : 0;
	text(walk, "node", REQUIRED, &node->node);
	bytes(walk, "memlock", &node->memlock);
	text(walk, "gpu_driver", OPTIONAL, &node->gpu_driver);
	word(walk, "external_fabric", OPTIONAL, &fabric, fabrics);
	node->external_fabric = fabrics[fabric];
	number(walk, "interfaces_left_out", OPTIONAL, &node->interfaces_left_out, 0, INT_MAX, 0);
	LIST(walk, "ports", REQUIRED, node->ports, MOST_ITEMS, OBJECT, port_fields);
	LIST(walk, "interfaces", REQUIRED, node->interfaces, MOST_ITEMS, OBJECT, interface_fields);
	LIST(walk, "gpus", REQUIRED, node->gpus, MOST_ITEMS, OBJECT, gpu_fields);
	LIST(walk, "step_gpus", OPTIONAL, node->step_gpus, MOST_ITEMS, number, 0, HIGHEST_GPU_INDEX,
	     0);
	address(walk, "slurm_address", OPTIONAL, &node->slurm_address);
	LIST(walk, "rules", OPTIONAL, node->routing.rules, MOST_RULES, OBJECT, rule_fields);
	LIST(walk, "routes", OPTIONAL, node->routing.routes, MOST_ROUTES, OBJECT, route_fields);
	word(walk, "routes_left_out", OPTIONAL, &node->routing.gap,
	     WORDS("", "too-many", "no-answer"));
}

json_t *inventory_json(const struct inventory *inventory)
{
	struct walk walk = { .json = json_pack("{si}", "version", INVENTORY_VERSION) };
	struct inventory copy = *inventory;

	node_fields(&walk, &copy);
	return walk.json;
}

void inventory_print(json_t *inventory, FILE *out)
{
	size_t layout = isatty(fileno(out)) ? JSON_INDENT(2) : JSON_COMPACT;

	fputs(fmt("%s\n", json_dumped(inventory, layout)), out);
}

static int by_index(const void *a, const void *b)
{
	return ORDER(((const struct gid *)a)->index, ((const struct gid *)b)->index);
}

bool inventory_decode(json_t *object, struct inventory *inventory, const char **error)
{
	struct walk walk = { object, .error = error };
	int version;

	*inventory = (struct inventory){ 0 };
	*error = NULL;
	number(&walk, "version", OPTIONAL, &version, 1, INT_MAX, 0);
	if (!version)
		return failure(error, "no \"version\", so not what \"snccl show --json\" prints");
	if (version > INVENTORY_VERSION)
		return failure(error, "version %d is newer than this snccl reads (%d); upgrade it",
			       version, INVENTORY_VERSION);
	node_fields(&walk, inventory);
	if (*error)
		return false;
	if (!hostlist_valid_name(inventory->node))
		return failure(error, "\"node\" is \"%s\", which is no host name", inventory->node);
	EACH(port, inventory->ports) {
		if (inventory_port(inventory, port->device, port->number) != port)
			return failure(error, "\"ports\" repeats %s port %d", port->device,
				       port->number);
		SORT(port->gids, by_index);
		if (port->state == PORT_DOWN)
			port->rate = 0;
	}
	EACH(interface, inventory->interfaces)
		if (inventory_interface(inventory, interface->name) != interface)
			return failure(error, "\"interfaces\" repeats %s", interface->name);
	inventory_sort(inventory);
	return true;
}

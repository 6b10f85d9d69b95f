// SPDX-License-Identifier: GPL-2.0-or-later
/* Which interfaces of different nodes might be one network. Only the trials can tell for sure. */
#include "decide/network/networks.h"

#define NO_KEY SIZE_MAX

/* In Mb/s, for IPoIB that tells none: the slowest InfiniBand that is still in use. */
#define LEAST_IPOIB_SPEED 40000

/* Each gives an interface a key. Interfaces with the same key on most nodes form a candidate. */
enum grouping {
	BY_SUBNET,
	BY_WIDEST_SUBNET, /* nodes of one network may have different masks */
	BY_NAME,
	BY_SLURM,
	BY_DEFAULT_ROUTE,
	BY_OVERRIDE,
	BY_POLICY, /* one entry of "interfaces" names them all */
	BY_SPEED,  /* the hardware that is left over, where subnets and names all differ */
	GROUPINGS,
};

struct key {
	struct address subnet;
	uint8_t grouping;
	uint8_t family;
	uint8_t place; /* among the node's interfaces in that subnet, which come fastest first */
	char name[16]; /* the longest that Linux allows */
};

struct sighting {
	const struct offer *offer;
	const struct offered_interface *interface;
	size_t host; /* its address among the hosts */
	size_t key;  /* in the current grouping */
};

struct matcher {
	struct networks *networks;
	struct node_counter subnets;
	struct addresses masks; /* one subnet of each family and length */
	VEC(struct sighting) sightings;
	struct node_counter places;
};

static struct address widest_subnet(const struct matcher *matcher, struct address address)
{
	EACH(mask, matcher->masks) {
		struct address wider = address;

		wider.prefix = mask->prefix;
		if (mask->family == address.family && wider.prefix < address.prefix &&
		    nodes_in_subnet(&matcher->subnets, wider))
			address = wider;
	}
	return address;
}

/* Where an entry of the policy has a network already, joining its interfaces would mix several. */
static bool is_served(const struct networks *networks, int preference)
{
	EACH(network, networks->all)
		if (!network->absent && network->preference == preference)
			return true;
	return false;
}

static bool is_left_over(const struct networks *networks, const struct sighting *seen)
{
	size_t node = seen->offer - networks->offers.at;

	EACH(network, networks->all)
		if (!network->absent && network->members[node].interface == seen->interface)
			return false;
	return seen->interface->hardware && !seen->interface->preference &&
	       !seen->offer->interface_overridden;
}

/* A node's interfaces whose keys are otherwise the same take one place after another. */
static bool take_place(struct matcher *matcher, const struct sighting *seen, struct key *key)
{
	size_t number = counter_add(&matcher->places, seen->offer, key, offsetof(struct key, name));

	key->place = (uint8_t)(matcher->places.counts.at[number].run - 1);
	return true;
}

static bool key_of(struct matcher *matcher, enum grouping grouping, const struct sighting *seen,
		   struct key *key)
{
	const struct offered_interface *interface = seen->interface;

	*key = (struct key){ .grouping = grouping, .family = interface->address.family };
	switch (grouping) {
	case BY_SUBNET:
		key->subnet = address_subnet(interface->address);
		return take_place(matcher, seen, key);
	case BY_WIDEST_SUBNET:
		key->subnet = address_subnet(widest_subnet(matcher, interface->address));
		return take_place(matcher, seen, key);
	case BY_NAME:
		memcpy(key->name, interface->name, strnlen(interface->name, sizeof(key->name) - 1));
		return true;
	case BY_SLURM:
		return interface->slurm;
	case BY_DEFAULT_ROUTE:
		return interface->default_route;
	case BY_OVERRIDE:
		return seen->offer->interface_overridden && !interface->further;
	case BY_SPEED:
		return is_left_over(matcher->networks, seen) && take_place(matcher, seen, key);
	default:
		key->place = (uint8_t)interface->preference;
		return interface->preference &&
		       !is_served(matcher->networks, interface->preference);
	}
}

static const char *label_of(const struct key *key)
{
	static const char *const labels[] = {
		[BY_SLURM] = "Slurm's network",
		[BY_DEFAULT_ROUTE] = "the default route's network",
		[BY_OVERRIDE] = "the network of NCCL_SOCKET_IFNAME",
		[BY_POLICY] = "the network of the policy's interfaces",
		[BY_SPEED] = "a routed network",
	};

	if (key->subnet.family)
		return address_cidr(key->subnet);
	return key->grouping == BY_NAME ? fmt("the network of %s", key->name) :
					  labels[key->grouping];
}

static void sum_up(struct network *network, size_t nodes)
{
	size_t slurm = 0;

	network->preference = 1; /* to a node with no list, all come first */
	network->speed = INT32_MAX;
	network->hardware = network->ipoib = true;
	for (size_t i = 0; i < nodes; i++) {
		const struct offered_interface *interface = network->members[i].interface;

		if (!interface || !interface->carrier) {
			network->absent++;
			continue;
		}

		bool ipoib = interface->hardware && text_after(interface->name, "ib");
		int speed = ipoib && !interface->speed ? LEAST_IPOIB_SPEED : interface->speed;
		network->preference = MAX(network->preference, interface->preference);
		network->speed = MIN(network->speed, speed);
		network->ipoib &= ipoib;
		network->hardware &= interface->hardware;
		network->further |= interface->further;
		network->has_ipv4 |= interface->has_ipv4;
		slurm += interface->slurm;
	}
	network->ipoib &= !network->absent;
	network->slurm = slurm * 2 >= nodes;
	network->unproven = nodes;
}

/* Whether each interface of the part is one of the whole's, in whichever family. */
static bool lies_on(const struct network *part, const struct network *whole, size_t nodes)
{
	for (size_t i = 0; i < nodes; i++) {
		const struct offered_interface *own = part->members[i].interface;
		const struct offered_interface *other = whole->members[i].interface;

		if (own && own != other && (!other || !text_equal(own->name, other->name)))
			return false;
	}
	return true;
}

/* Whether a stronger rule has found it already. */
static bool is_repeat(const struct networks *networks, const struct network *network)
{
	EACH(known, networks->all)
		if (known->family == network->family && lies_on(network, known, networks->offers.n))
			return true;
	return false;
}

static void group(struct matcher *matcher, enum grouping grouping)
{
	struct networks *networks = matcher->networks;
	struct offers offers = networks->offers;
	struct node_counter keys = { 0 };
	struct key key;

	EACH(seen, matcher->sightings) {
		seen->key = NO_KEY;
		if (key_of(matcher, grouping, seen, &key) &&
		    networks->hosts.counts.at[seen->host].nodes == 1)
			seen->key = counter_add(&keys, seen->offer, &key,
						offsetof(struct key, name) + strlen(key.name) + 1);
	}

	struct member **members = NEW_N(struct member *, keys.counts.n);
	EACH(seen, matcher->sightings) {
		if (seen->key == NO_KEY || keys.counts.at[seen->key].nodes * 2 <= offers.n)
			continue;
		if (!members[seen->key])
			members[seen->key] = NEW_N(struct member, offers.n);

		struct member *member = &members[seen->key][seen->offer - offers.at];
		if (!member->interface)
			member->interface = seen->interface;
	}
	for (size_t i = 0; i < keys.counts.n; i++) {
		const struct key *held = keys.index.keys.at[i].bytes;
		struct network network = { .subnet = held->subnet,
					   .family = held->family,
					   .members = members[i],
					   .guessed = grouping == BY_SPEED };

		if (!members[i] || is_repeat(networks, &network))
			continue;
		network.label = label_of(held);
		sum_up(&network, offers.n);
		if (network.absent < (network.guessed ? 1 : offers.n))
			PUSH(networks->all, network);
	}
}

/* Only matters past MAX_NETWORKS, where container bridges must not crowd out the hardware. */
static int by_promise(const void *left, const void *right)
{
	const struct network *a = left;
	const struct network *b = right;
	int order = ORDER(b->slurm, a->slurm);

	if (!order)
		order = ORDER(b->hardware, a->hardware);
	if (!order)
		order = ORDER(b->speed, a->speed);
	return order ? order : strverscmp(a->label, b->label);
}

static void note_interface(struct matcher *matcher, const struct offer *offer,
			   const struct offered_interface *interface)
{
	struct address address = interface->address;

	PUSH(matcher->sightings,
	     (struct sighting){ offer, interface,
				.host = counter_add_subnet(&matcher->networks->hosts, offer,
							   address_alone(address)) });
	counter_add_subnet(&matcher->subnets, offer, address);
	EACH(mask, matcher->masks)
		if (mask->family == address.family && mask->prefix == address.prefix)
			return;
	PUSH(matcher->masks, address);
}

static void note_overlaps(struct networks *networks, size_t node)
{
	const struct offered_interface *first = networks->offers.at[node].interfaces.at;
	uint64_t holders[OFFER_MAX_INTERFACES] = { 0 };

	EACH(network, networks->all)
		if (network->members[node].interface)
			holders[network->members[node].interface - first] |= network->bit;
	EACH(network, networks->all)
		if (network->members[node].interface)
			network->overlaps |= holders[network->members[node].interface - first];
}

static void find_twin(struct networks *networks, struct network *network)
{
	if (network->family != 6 || network->absent || !network->has_ipv4)
		return;
	EACH(other, networks->all)
		if (other->family == 4 &&
		    (!network->twin || other->absent < network->twin->absent) &&
		    lies_on(other, network, networks->offers.n))
			network->twin = other;
}

void networks_open(struct networks *networks, struct offers offers)
{
	struct matcher matcher = { .networks = networks };

	networks->offers = offers;
	EACH(offer, offers)
		EACH(interface, offer->interfaces)
			note_interface(&matcher, offer, interface);
	for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
		group(&matcher, grouping);
	SORT(networks->all, by_promise);
	networks->all.n = MIN(networks->all.n, MAX_NETWORKS);
	EACH(network, networks->all)
		network->bit = (uint64_t)1 << (network - networks->all.at);
	for (size_t node = 0; node < offers.n; node++)
		note_overlaps(networks, node);
	EACH(network, networks->all) {
		find_twin(networks, network);
		if (network->slurm)
			networks->slurm_speed = MAX(networks->slurm_speed, network->speed);
	}
}

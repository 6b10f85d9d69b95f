// SPDX-License-Identifier: GPL-2.0-or-later
/* IP addresses and prefixes as plain values, which can be copied and compared. */
#pragma once

#include <netinet/in.h>

#include "util/text.h"

struct address {
	uint8_t family;	   /* 4 or 6; 0 for no address */
	uint8_t prefix;	   /* the length of its subnet, in bits */
	uint8_t bytes[16]; /* IPv4 takes the first four, and the rest are zero */
};

struct addresses {
	VEC(struct address);
};

/* "10.0.0.1/24" or "fd00::1". Without a length, the prefix is the whole address. */
bool address_parse(const char *text, struct address *address);

/* From 4 or 16 bytes in network order. An IPv4-mapped address, as in a GID, becomes IPv4. */
struct address address_from_bytes(int family, const void *bytes);

char *address_host(struct address address); /* "10.0.0.1" */
char *address_cidr(struct address address); /* "10.0.0.1/24" */

/* The narrowest subnet that holds both. They are of one family, or the first is none. */
struct address address_cover(struct address a, struct address b);

/* The subnet that holds nothing but this host. */
struct address address_alone(struct address address);

bool address_same_host(struct address a, struct address b);

/* A total order: by family, bytes, then prefix. */
int address_compare(struct address a, struct address b);

/* Neither loopback nor link-local, so another node could reach it through a route. */
bool address_routable(struct address address);

/* "AF_INET" for 4 and "AF_INET6" for 6, and back. Any other name, or NULL, gives 0. */
const char *address_family_name(int family);
int address_family_named(const char *name);

/* For bind() and connect(), with the size of the whole union. */
union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

union socket_address address_with_port(struct address address, int port);

/* A socket's own end. The port may be NULL. */
struct address address_of_socket(int fd, int *port);

/* The rest is inline, since a large step compares millions of addresses. */

/* The upper (0) or lower (1) 64 bits, as a number. */
static inline uint64_t address_half(const struct address *address, size_t half)
{
	uint64_t bits;

	memcpy(&bits, address->bytes + half * sizeof(bits), sizeof(bits));
	return be64toh(bits);
}

static inline uint64_t prefix_mask(int prefix, size_t half)
{
	int ones = half ? prefix - 64 : prefix;

	return ones <= 0 ? 0 : UINT64_MAX << (64 - MIN(ones, 64));
}

/* The address with its host bits cleared. */
static inline struct address address_subnet(struct address address)
{
	const uint64_t halves[] = {
		htobe64(address_half(&address, 0) & prefix_mask(address.prefix, 0)),
		htobe64(address_half(&address, 1) & prefix_mask(address.prefix, 1))
	};

	memcpy(address.bytes, halves, sizeof(halves));
	return address;
}

static inline bool address_within(struct address address, struct address subnet)
{
	return address.family == subnet.family &&
	       !((address_half(&address, 0) ^ address_half(&subnet, 0)) &
		 prefix_mask(subnet.prefix, 0)) &&
	       !((address_half(&address, 1) ^ address_half(&subnet, 1)) &
		 prefix_mask(subnet.prefix, 1));
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/address.h"

#include <arpa/inet.h>

static int bits_of(int family)
{
	return family == 4 ? 32 : 128;
}

bool address_parse(const char *text, struct address *address)
{
	char host[INET6_ADDRSTRLEN] = "";
	size_t length = strchrnul(text, '/') - text;
	struct address parsed = { .family = memchr(text, ':', length) ? 6 : 4 };
	long prefix = bits_of(parsed.family);

	if (length >= sizeof(host))
		return false;
	memcpy(host, text, length);
	if (inet_pton(parsed.family == 4 ? AF_INET : AF_INET6, host, parsed.bytes) != 1 ||
	    (text[length] && !text_to_long(text + length + 1, 0, prefix, &prefix)))
		return false;
	parsed.prefix = prefix;
	*address = parsed;
	return true;
}

struct address address_from_bytes(int family, const void *bytes)
{
	static const uint8_t mapped[12] = { [10] = 0xff, [11] = 0xff };

	if (family == 6 && memcmp(bytes, mapped, sizeof(mapped)) == 0) {
		family = 4;
		bytes = (const uint8_t *)bytes + sizeof(mapped);
	}

	struct address address = { .family = family, .prefix = bits_of(family) };
	memcpy(address.bytes, bytes, address.prefix / 8);
	return address;
}

char *address_host(struct address address)
{
	char host[INET6_ADDRSTRLEN];

	inet_ntop(address.family == 4 ? AF_INET : AF_INET6, address.bytes, host, sizeof(host));
	return text_copy(host);
}

char *address_cidr(struct address address)
{
	return fmt("%s/%d", address_host(address), address.prefix);
}

struct address address_alone(struct address address)
{
	address.prefix = bits_of(address.family);
	return address;
}

bool address_same_host(struct address a, struct address b)
{
	return a.family == b.family && memcmp(a.bytes, b.bytes, sizeof(a.bytes)) == 0;
}

struct address address_cover(struct address a, struct address b)
{
	a = a.family ? a : b;
	a.prefix = MIN(a.prefix, b.prefix);
	while (a.prefix && !address_within(b, a))
		a.prefix--;
	return address_subnet(a);
}

int address_compare(struct address a, struct address b)
{
	int order = ORDER(a.family, b.family) ?: memcmp(a.bytes, b.bytes, sizeof(a.bytes));

	return order ?: ORDER(a.prefix, b.prefix);
}

bool address_routable(struct address address)
{
	static const struct address local[] = {
		{ 4, 8, { 0 } },   { 4, 8, { 127 } },	      { 4, 16, { 169, 254 } },
		{ 6, 127, { 0 } }, { 6, 10, { 0xfe, 0x80 } },
	};

	for (size_t i = 0; i < COUNT(local); i++)
		if (address_within(address, local[i]))
			return false;
	return address.family != 0;
}

const char *address_family_name(int family)
{
	return family == 4 ? "AF_INET" : "AF_INET6";
}

int address_family_named(const char *name)
{
	if (text_equal(name, "AF_INET"))
		return 4;
	return text_equal(name, "AF_INET6") ? 6 : 0;
}

union socket_address address_with_port(struct address address, int port)
{
	/* Both families keep the port in the same place. */
	union socket_address end = { .v6 = { address.family == 4 ? AF_INET : AF_INET6,
					     htons(port) } };

	memcpy(address.family == 4 ? (void *)&end.v4.sin_addr : (void *)&end.v6.sin6_addr,
	       address.bytes, bits_of(address.family) / 8);
	return end;
}

struct address address_of_socket(int fd, int *port)
{
	union socket_address own = { .v6 = { 0 } };

	getsockname(fd, &own.any, &(socklen_t){ sizeof(own) });
	if (port)
		*port = ntohs(own.v6.sin6_port);
	return own.any.sa_family == AF_INET ? address_from_bytes(4, &own.v4.sin_addr) :
					      address_from_bytes(6, &own.v6.sin6_addr);
}

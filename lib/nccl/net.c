// SPDX-License-Identifier: GPL-2.0-or-later
#include "nccl/net.h"

#include <string.h>

#include "util/text.h"

bool nccl_net_is_external(const char *name)
{
	static const char *const words[] = { "libfabric", "ofi", "fastsocket", "tcpx", "fastrak" };

	for (size_t i = 0; i < COUNT(words); i++)
		for (const char *at = name; at && (at = strcasestr(at, words[i])); at++)
			/* "profile" in a plugin's path is not "ofi". */
			if (at == name || !strchr("rR", at[-1]))
				return true;
	return false;
}

bool nccl_comm_id_address(const char *comm_id, struct address *address)
{
	if (!comm_id)
		return false;

	bool bracketed = *comm_id == '[';
	const char *host = comm_id + bracketed;
	host = text_slice(host, strcspn(host, bracketed ? "%]" : ":"));
	return address_parse(text_equal(host, "localhost") ? "127.0.0.1" : host, address);
}

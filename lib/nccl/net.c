// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known about the networks that NCCL_NET can name, and about NCCL_COMM_ID. */
#include <ctype.h>
#include <fnmatch.h>

#include "nccl/usage.h"

bool nccl_net_is_external(const char *name)
{
	/* "profile" in a plugin's path is not "ofi". */
	return name && fnmatch("*[!r]@(libfabric|ofi|fastsocket|tcpx|fastrak)*", fmt(" %s", name),
			       FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* In lower case, without comments, quotes and spaces around "=". A space goes before each word. */
static const char *plain_words(const char *text)
{
	char *plain = NEW_N(char, strlen(text) + 2);
	char *out = plain;

	*out++ = ' ';
	for (const char *at = text; *at; at++) {
		bool word_starts = at == text || isspace((unsigned char)at[-1]);

		if (word_starts &&
		    ((*at == '#' && !text_after(at, "#SBATCH")) || text_after(at, "unset ")))
			at += strcspn(at, "\n") - 1;
		else if (*at == '=' && out > plain + 1 && out[-1] == ' ')
			out[-1] = '=';
		else if (!isspace((unsigned char)*at) && !strchr("\"',;(", *at))
			*out++ = (char)tolower((unsigned char)*at);
		else if (out[-1] != ' ' && (out[-1] != '=' || *at == '\n'))
			*out++ = ' ';
	}
	return plain;
}

static bool holds_any(const char *text, const char *parts)
{
	for (char *rest = text_copy(parts); rest;)
		if (strstr(text, strsep(&rest, "|")))
			return true;
	return false;
}

bool nccl_text_names_plugin(const char *text)
{
	static const char shuts_out[] = "nccl_net=socket|nccl_net_plugin=none";
	static const char plugins[] =
		" fi_| cxi_|disable_rdzv_get|env_fi_|libfabric|ofi_nccl|nccl_ofi|ofi-nccl|ofi-rccl|nccl-ofi|nccl_net=ofi|"
		"/amazon/efa|ifname=hsn|ifname==hsn|profile=efa|profile=slingshot|extends=efa|"
		"extends=slingshot|fabric=external|"
		"nccl_net_plugin=|ccl-net|nccl_net=ucx|nccl_net=ibext|nccl_net=gib|nccl_net=rccl-anp|"
		"nccl-plugin|sharp_plugin|fastsocket|tcpx|fastrak|net-plugin=";
	const char *plain = plain_words(text);

	return !holds_any(plain, shuts_out) && holds_any(plain, plugins);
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

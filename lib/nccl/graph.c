// SPDX-License-Identifier: GPL-2.0-or-later
#include "nccl/graph.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "util/text.h"

static bool is_element(const char *tag, const char *name)
{
	const char *rest = text_after(tag + 1, name);

	return rest && !isalnum((unsigned char)*rest);
}

/* Where NVLink joins several nodes, the upper bits of a device's number tell them apart. */
static bool is_on_first_node(const char *tag)
{
	const char *number = memmem(tag, strcspn(tag + 1, "<>"), "dev=", strlen("dev="));

	return number &&
	       strtoull(number + strnlen(number, strlen("dev=\"")), NULL, 16) <= UINT32_MAX;
}

int nccl_graph_gpus(const char *xml)
{
	int most = 0;
	int in_channel = 0;

	for (const char *tag = xml; tag && (tag = strchr(tag, '<'));) {
		if (is_element(tag, "channel"))
			in_channel = 0;
		else if (is_element(tag, "gpu"))
			in_channel += is_on_first_node(tag);
		most = MAX(most, in_channel);
		tag = text_after(tag, "<!--") ? strstr(tag, "-->") : tag + 1;
	}
	return most;
}

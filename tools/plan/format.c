// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/plan/format.h"

static const struct format formats[] = {
	{ "table", write_table, true },	   { "sh", write_sh, false },
	{ "sbatch", write_sbatch, false }, { "nccl.conf", write_nccl_conf, false },
	{ "python", write_python, false }, { "json", write_json, true },
};

const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < COUNT(formats); i++)
		if (text_equal(formats[i].name, name))
			return &formats[i];
	return NULL;
}

struct strings format_names(void)
{
	struct strings names = { 0 };

	for (size_t i = 0; i < COUNT(formats); i++)
		PUSH(names, formats[i].name);
	return names;
}

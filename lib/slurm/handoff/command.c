// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/handoff/handoff.h"

#include <fnmatch.h>

#define SEPARATORS " \t\n;&|()'\""

/* Those of Open MPI 4 and 5, MPICH, Intel MPI and MVAPICH. */
#define DAEMONS "@(orted|prted|hydra_pmi_proxy|hydra_bstrap_proxy|pmi_proxy|mpispawn)"

#define LONG_FLAGS                                                                              \
	"--@(exclusive|exact|overlap|overcommit|oversubscribe|contiguous|pty|label|unbuffered|" \
	"quiet|verbose|immediate|kill-on-bad-exit|preserve-env|no-*|nccl-explain|nccl-report)"

static bool matches(const char *pattern, const char *word)
{
	return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

bool command_starts_daemons(int count, char *const *words)
{
	bool after_ray = false;

	for (int i = 0; i < count; i++)
		for (const char *at = words[i]; *(at += strspn(at, SEPARATORS));) {
			size_t length = strcspn(at, SEPARATORS);
			const char *slash = memrchr(at, '/', length);
			const char *start = slash ? slash + 1 : at;
			char name[32];

			at += length;
			snprintf(name, sizeof(name), "%.*s", (int)(at - start), start);
			if (matches(DAEMONS, name) || (after_ray && strcmp(name, "start") == 0))
				return true;
			after_ray = strcmp(name, "ray") == 0;
		}
	return false;
}

bool option_takes_value(const char *word)
{
	if (matches("--?*", word))
		return !strchr(word, '=') && !matches(LONG_FLAGS, word);
	return matches("-[!EHIKOQXZklsuv]", word);
}

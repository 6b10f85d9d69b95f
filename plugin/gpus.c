// SPDX-License-Identifier: GPL-2.0-or-later
/* What the plugin must know of GPUs, where Slurm does not say. */
#include <glob.h>
#include <string.h>

#include "plugin/plugin.h"
#include "util/pci_kind.h"

int gpus_on_node(void)
{
	glob_t devices;
	int count = 0;

	glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		enum pci_kind kind = pci_kind_of(devices.gl_pathv[i]);

		count += kind == PCI_NVIDIA_GPU || kind == PCI_AMD_GPU;
	}
	globfree(&devices);
	return count;
}

/* 0 if Slurm has set no list. */
static int count_visible(spank_t spank)
{
	static const char *const lists[] = { "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES" };

	for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++) {
		const char *list = job_variable(spank, lists[i]);
		int count = 1;

		if (!list || !*list)
			continue;
		for (; (list = strchr(list, ',')); list++)
			count++;
		return count;
	}
	return 0;
}

/* Tasks that see the same GPUs take them in turn. Under --gpus-per-task=1, each sees only one. */
int gpu_of_task(spank_t spank)
{
	int visible = count_visible(spank);
	int local_rank = 0;

	spank_get_item(spank, S_TASK_ID, &local_rank);
	return visible ? local_rank % visible : local_rank;
}

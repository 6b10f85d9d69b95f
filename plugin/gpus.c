// SPDX-License-Identifier: GPL-2.0-or-later
/* What the plugin must know of GPUs, where Slurm does not say. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/plugin.h"

#define VENDOR_NVIDIA 0x10de
#define VENDOR_AMD 0x1002
#define CLASS_DISPLAY 0x03
#define CLASS_ACCELERATOR 0x12
#define AMD_CONSOLE_DISPLAY 0x515e

static long attribute(const char *device, const char *name)
{
	char text[128];

	snprintf(text, sizeof(text), "%s/%s", device, name);

	FILE *file = fopen(text, "re");
	if (!file)
		return 0;

	long number = fgets(text, sizeof(text), file) ? strtol(text, NULL, 0) : 0;
	fclose(file);
	return number;
}

static bool is_gpu(const char *device)
{
	long vendor = attribute(device, "vendor");
	long class =
		vendor == VENDOR_NVIDIA || vendor == VENDOR_AMD ? attribute(device, "class") : 0;

	return (class >> 16 == CLASS_DISPLAY || class >> 16 == CLASS_ACCELERATOR) &&
	       attribute(device, "device") != AMD_CONSOLE_DISPLAY;
}

/* The kernel answers these from memory, so a sick device cannot hold slurmstepd up. */
int gpus_on_node(void)
{
	glob_t devices;
	int count = 0;

	if (glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &devices) == 0)
		for (size_t i = 0; i < devices.gl_pathc; i++)
			count += is_gpu(devices.gl_pathv[i]);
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

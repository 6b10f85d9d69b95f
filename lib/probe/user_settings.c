// SPDX-License-Identifier: GPL-2.0-or-later
/* The claims on variables that do not come from snccl: the user's, and NCCL's own files. */
#include <limits.h>
#include <unistd.h>

#include "nccl/node.h"
#include "nccl/variable.h"
#include "probe/software.h"
#include "probe/sysfs.h"
#include "util/environment.h"
#include "util/user.h"

/* The agent is outside the job's memory limit. Past this many, only known names are looked at. */
#define MAX_UNKNOWN_CLAIMS 1024

/* It nearly always names the folder that HOME does, so a slow one is not waited for. */
#define NAME_SERVICE_MS 250

static bool is_of_interest(const struct policy *policy, const char *name, size_t taken)
{
	if (!variable_name_valid(name) || text_after(name, "SLURM") || text_after(name, "SNCCL_"))
		return false;
	EACH(setting, policy->settings)
		if (text_equal(setting->name, name))
			return true;
	EACH(prefix, policy->export_prefixes)
		if (text_after(name, *prefix) && taken < MAX_UNKNOWN_CLAIMS)
			return true;
	return (taken < MAX_UNKNOWN_CLAIMS || variable_known(name)) &&
	       (variable_is_nccls(name) || strings_match(policy->ignore_user, name));
}

struct settings user_settings_in(const struct policy *policy, const char *const *environment)
{
	struct settings settings = { 0 };

	for (; *environment; environment++) {
		const char *equals = strchr(*environment, '=');
		const char *name = equals ? text_slice(*environment, equals - *environment) : NULL;

		if (name && is_of_interest(policy, name, settings.n))
			PUSH(settings, (struct setting){ name, equals + 1, "your environment",
							 LAYER_USER_ENVIRONMENT, false });
	}
	return settings;
}

static const char *from_working_folder(const char *path, const char *const *environment)
{
	const char *folder = environment_get(environment, "PWD");

	if (!folder)
		folder = environment_get(environment, "SLURM_SUBMIT_DIR");
	return *path == '/' || !folder ? path : fmt("%s/%s", folder, path);
}

/* NCCL goes by HOME from 2.30.3 on, and by the user database before that. Weakest first. */
static struct strings home_folders(const char *const *environment)
{
	const char *home = environment_get(environment, "HOME");
	const struct user *user = user_find(home ? NAME_SERVICE_MS : INT_MAX);
	struct strings folders = { 0 };

	if (user)
		PUSH(folders, user->home);
	if (home)
		strings_add_once(&folders, home);
	return folders;
}

/* The library is "nccl" or "rccl". */
static struct settings from_own_files(const char *library, struct strings homes)
{
	struct settings lines = { 0 };

	nccl_conf_read(fmt("/etc/%s.conf", library), LAYER_SYSTEM_FILE, &lines);
	EACH(home, homes)
		nccl_conf_read(fmt("%s/.%s.conf", *home, library), LAYER_USER_FILE, &lines);
	return lines;
}

/* Each library reads only the files that are named after it. With no GPU in sight, both count. */
static struct settings from_files(struct strings homes)
{
	struct settings nccl = from_own_files("nccl", homes);
	struct settings rccl = from_own_files("rccl", homes);
	struct inventory found = { 0 };

	/* Where NVIDIA's driver is loaded, the bus need not be searched. */
	if ((!nccl.n && !rccl.n) || access("/sys/module/nvidia", F_OK) == 0)
		return nccl;
	gpus_read("", (struct strings){ 0 }, &found, 0);
	EACH(gpu, found.gpus)
		if (gpu->vendor == GPU_NVIDIA)
			return nccl;
	if (!found.gpus.n)
		EACH(line, nccl)
			PUSH(rccl, *line);
	return rccl;
}

struct settings user_settings_read(const struct policy *policy, const char *const *environment)
{
	struct node node = { .policy = policy,
			     .user_settings = user_settings_in(policy, environment) };
	const char *named = node_value(&node, "NCCL_CONF_FILE");
	struct settings lines =
		from_files(named ? (struct strings){ 0 } : home_folders(environment));

	if (named)
		nccl_conf_read(from_working_folder(named, environment), LAYER_USER_FILE, &lines);
	EACH(line, lines)
		if (is_of_interest(policy, line->name, node.user_settings.n))
			PUSH(node.user_settings, *line);
	return node.user_settings;
}

int user_graph_gpus(const struct node *node, const char *const *environment)
{
	const char *path = node_value(node, "NCCL_GRAPH_FILE");

	return path ? nccl_graph_gpus(
			      nccl_file_read(from_working_folder(path, environment), NULL)) :
		      0;
}

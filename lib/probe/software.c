// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/software.h"

#include <glob.h>
#include <sys/stat.h>

#define MAX_NET_PLUGINS 14 /* that NCCL takes from its list */

/* The folders that exist and match the shell pattern, sorted as people count. */
static struct strings folders_matching(const char *pattern)
{
	struct strings folders = { 0 };
	struct stat status;
	glob_t found = { 0 };

	if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (stat(found.gl_pathv[i], &status) == 0 && S_ISDIR(status.st_mode))
				PUSH(folders, text_copy(found.gl_pathv[i]));
	globfree(&found);
	strings_sort(&folders);
	return folders;
}

static const char *expanded(const char *value)
{
	struct strings items = text_split(value, ":");

	EACH(item, items)
		if (strpbrk(*item, "*?["))
			*item = strings_join(folders_matching(*item), ":");
	KEEP(item, items, **item);
	return strings_join(items, ":");
}

void software_expand_folders(struct policy *policy)
{
	EACH(setting, policy->settings)
		if (setting->prepend)
			setting->value = expanded(setting->value);
}

/* A name is that of a library, or a suffix to the name of the default one. */
static bool has_net_plugin(const char *name, const char *prefix, const char *library_path)
{
	return probe_library(name, library_path) ||
	       (!strchr(name, '/') && probe_library(fmt("%s-%s.so", prefix, name), library_path));
}

/* NCCL takes the first plugin of its list that it finds, unless held to its own transports. */
static const char *loaded_net_plugin(const struct node *node, struct variables variables,
				     const char *library_path)
{
	const struct variable *named = variable_named(variables, "NCCL_NET_PLUGIN");
	const char *net = variable_value(variables, "NCCL_NET");
	const char *prefix = "libnccl-net";

	EACH(gpu, node->inventory->gpus)
		if (gpu->vendor == GPU_AMD)
			prefix = "librccl-net";
	if (net && (strcasecmp(net, "IB") == 0 || strcasecmp(net, "Socket") == 0))
		return NULL;
	if (!named || !named->value)
		return probe_library(fmt("%s.so", prefix), library_path) ? fmt("%s.so", prefix) :
									   NULL;

	struct strings names = text_split(named->value, ",");
	for (size_t i = 0; i < MIN(names.n, MAX_NET_PLUGINS); i++)
		if (has_net_plugin(names.at[i], prefix, library_path))
			return text_printable(fmt("%.200s", names.at[i]));
	return NULL;
}

void software_find_net_plugins(struct node *node, const char *library_path)
{
	struct variables variables =
		NODE_VARIABLES(node, "LD_LIBRARY_PATH", "NCCL_NET", "NCCL_NET_PLUGIN");
	const struct variable *path = variable_named(variables, "LD_LIBRARY_PATH");

	if (path)
		library_path = variable_whole(path);
	EACH(plugin, node->policy->net_plugins)
		if (text_equal(*plugin, "none") ||
		    has_net_plugin(*plugin, "libnccl-net", library_path) ||
		    has_net_plugin(*plugin, "librccl-net", library_path))
			PUSH(node->net_plugins, *plugin);
	if (!node->alone &&
	    (!node->policy->net_plugins.n || variable_value(variables, "NCCL_NET_PLUGIN")))
		node->loaded_net_plugin = loaded_net_plugin(node, variables, library_path);
}

static const char *provider_of(const char *driver)
{
	static const char *const providers[][2] = {
		{ "mlx5", "mlx5" },   { "mlx4", "mlx4" },   { "bnxt", "bnxt_re" },
		{ "ionic", "ionic" }, { "irdma", "irdma" }, { "ice", "irdma" },
		{ "rxe", "rxe" },
	};

	for (size_t i = 0; i < COUNT(providers); i++)
		if (text_after(driver, providers[i][0]))
			return providers[i][1];
	return "*";
}

/* The host's own place comes first, so a task outside any container looks no further. */
static void add_file(struct strings *files, const char *own_folder, const char *name,
		     const char *other_folders)
{
	struct strings folders = text_split(other_folders, " ");
	const char *patterns = fmt("%s/%s", own_folder, name);
	glob_t matches;
	bool here = glob(patterns, GLOB_NOSORT, NULL, &matches) == 0;

	globfree(&matches);
	EACH(folder, folders)
		patterns = fmt("%s\t%s/%s", patterns, *folder, name);
	if (here)
		PUSH(*files, patterns);
}

struct strings software_verbs_files(const char *driver)
{
	static const char libraries[] =
		"/usr/lib* /usr/lib/*-linux-gnu /usr/local/lib* /opt/*/lib*";
	static const char settings[] = "/usr/local/etc /opt/*/etc";
	const char *provider = provider_of(driver);
	const char *folder = library_folder("libibverbs.so.1");
	struct strings files = { 0 };

	if (!folder)
		return files;
	add_file(&files, folder, "libibverbs.so.1", libraries);
	add_file(&files, folder, fmt("libibverbs/lib%s-rdmav*.so", provider), libraries);
	add_file(&files, "/etc", fmt("libibverbs.d/%s.driver", provider), settings);
	return files;
}

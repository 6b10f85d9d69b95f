// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/user_settings.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "env/node.h"
#include "handoff/record.h"
#include "nccl/conf.h"
#include "nccl/variable.h"

/* The agent is outside the job's memory limit. Past this many, only known names are looked at. */
#define MAX_UNKNOWN_CLAIMS 1024

static bool is_of_interest(const struct policy *policy, const char *name, size_t taken)
{
	if (!variable_name_valid(name) || text_after(name, "SLURM") || text_after(name, "SNCCL_"))
		return false;
	EACH(setting, policy->settings)
		if (text_equal(setting->name, name))
			return true;
	return (taken < MAX_UNKNOWN_CLAIMS || variable_known(name)) &&
	       (variable_is_nccls(name) || strings_match(policy->ignore_user, name));
}

static struct settings from_environment(const struct policy *policy, const char *const *environment)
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

static void add_file(const struct policy *policy, const char *path, enum layer layer,
		     struct settings *settings)
{
	struct settings lines = { 0 };

	nccl_conf_read(path, layer, &lines);
	EACH(line, lines)
		if (is_of_interest(policy, line->name, settings->n))
			PUSH(*settings, *line);
}

/* Slurm does not tell a plugin the tasks' working folder, so this misses srun --chdir. */
static const char *from_working_folder(const char *path, const char *const *environment)
{
	const char *folder = environment_get(environment, "PWD");

	if (!folder)
		folder = environment_get(environment, "SLURM_SUBMIT_DIR");
	return *path == '/' || !folder ? path : fmt("%s/%s", folder, path);
}

/* NCCL asks the user database, whatever HOME says. But nss_slurm answers only tasks. */
static const char *home_folder(const char *const *environment)
{
	const struct passwd *user = getpwuid(getuid());

	return user ? user->pw_dir : environment_get(environment, "HOME");
}

struct settings outside_settings(const struct policy *policy, const char *const *environment)
{
	struct node node = { .policy = policy, .outside = from_environment(policy, environment) };
	const char *named = variable_value(node_variables(&node, NULL), "NCCL_CONF_FILE");
	const char *home = named ? NULL : home_folder(environment);

	add_file(policy, "/etc/rccl.conf", LAYER_SYSTEM_FILE, &node.outside);
	add_file(policy, "/etc/nccl.conf", LAYER_SYSTEM_FILE, &node.outside);
	if (named)
		add_file(policy, from_working_folder(named, environment), LAYER_USER_FILE,
			 &node.outside);
	if (home) {
		add_file(policy, fmt("%s/.rccl.conf", home), LAYER_USER_FILE, &node.outside);
		add_file(policy, fmt("%s/.nccl.conf", home), LAYER_USER_FILE, &node.outside);
	}
	return node.outside;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the files, and makes the checks that need all of them. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paths.h"
#include "policy/section.h"

#define SUFFIX ".conf"

const char *site_default_config(void)
{
	const char *path = getenv("SNCCL_CONFIG");

	return path && *path ? path : SNCCL_CONFIG;
}

static void refuse(struct site *site, const char *path, const char *cause)
{
	site_report(site, (struct file_line){ .file = path }, SEVERITY_ERROR, cause);
}

static int by_bytes(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The names of a folder's *.conf, in an order that no locale changes. */
static struct strings list_files(struct site *site, const char *path, bool optional)
{
	struct strings names = { 0 };
	DIR *folder = opendir(path);

	if (!folder) {
		if (!optional || (errno != ENOENT && errno != ENOTDIR))
			refuse(site, path, strerror(errno));
		return names;
	}
	for (struct dirent *entry; names.n <= POLICY_MAX_FILES && (entry = readdir(folder));)
		if (fnmatch("*" SUFFIX, entry->d_name, FNM_PERIOD) == 0)
			PUSH(names, text_copy(entry->d_name));
	closedir(folder);
	if (names.n > POLICY_MAX_FILES) {
		refuse(site, path,
		       fmt("it holds more than the limit of %d files", POLICY_MAX_FILES));
		names.n = 0;
	}
	SORT(names, by_bytes);
	return names;
}

/* A step needs one or two of the shipped profiles, so only their names are read here. */
static struct site *site_new(const char *profiles_folder)
{
	struct site *site = NEW(struct site);
	struct strings files = list_files(site, profiles_folder, false);

	site->shipped = NEW(struct site);
	EACH(file, files)
		section_open(site->shipped,
			     (struct section){ SECTION_PROFILE,
					       text_slice(*file, strlen(*file) - strlen(SUFFIX)),
					       .line.file = fmt("%s/%s", profiles_folder, *file),
					       .shipped = true, .unread = true });
	return site;
}

static struct site *site_finish(struct site *site)
{
	EACH(section, site->sections) {
		const char *name = (*section)->name;

		if ((*section)->kind == SECTION_NODES && !section_rule(*section, KEY_MATCH))
			site_report(
				site, (*section)->line, SEVERITY_ERROR,
				fmt("this section applies to no node; it needs a valid line such as \"match = %.80s\"",
				    strpbrk(name, "0123456789") ? name : "gpu[01-16]"));
	}
	profiles_check(site);
	return site;
}

/* The draft is a file of FILE.d that is read whatever its name ends in, or NULL. */
static struct site *load(const char *profiles_folder, const char *config, const char *draft)
{
	struct site *site = site_new(profiles_folder);
	const char *folder = fmt("%s.d", config);
	struct strings files = list_files(site, folder, true);

	if (draft)
		strings_add_once(&files, draft);
	site->has_file = document_read(site, config, true) || files.n;
	EACH(file, files)
		document_read(site, fmt("%s/%s", folder, *file), false);
	return site_finish(site);
}

struct site *site_load(const char *profiles_folder, const char *config)
{
	return load(profiles_folder, config, NULL);
}

struct site *site_parse(const char *profiles_folder, const char *path, const char *bytes,
			size_t size)
{
	struct site *site = site_new(profiles_folder);

	site->has_file = true;
	document_parse(site, path, bytes, size);
	return site_finish(site);
}

struct findings site_lint(const char *profiles_folder, const char *path)
{
	char folder[PATH_MAX];
	bool in_folder = realpath(dirname(text_copy(path)), folder) && !fnmatch("*.d", folder, 0);
	const char *config = in_folder ? text_slice(folder, strlen(folder) - strlen(".d")) : path;
	const char *draft = in_folder ? basename(text_copy(path)) : NULL;
	struct site *site = load(profiles_folder, config, draft);

	if (!site->has_file)
		refuse(site, path, strerror(ENOENT));

	struct findings problems = site_review(site);
	if (draft) {
		KEEP(problem, problems,
		     text_equal(problem->line.file, fmt("%s.d/%s", config, draft)));
		EACH(problem, problems)
			problem->line.file = path;
	}
	return problems;
}

const char *site_text(const struct site *site)
{
	return strings_join(site->said, "\n");
}

static bool is_newer(const char *path, int64_t then)
{
	struct stat status;

	return stat(path, &status) == 0 &&
	       status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec > then;
}

bool site_changed_since(const char *config, int64_t then)
{
	const char *folder = fmt("%s.d", config);
	struct strings files = list_files(NEW(struct site), folder, true);

	/* Removing a file changes its folder. */
	if (is_newer(access(config, F_OK) ? dirname(text_copy(config)) : config, then))
		return true;
	EACH(file, files)
		if (is_newer(fmt("%s/%s", folder, *file), then))
			return true;
	return is_newer(folder, then);
}

struct strings site_record_folders(const struct site *site)
{
	struct strings folders = { 0 };

	EACH(section, site->sections)
		EACH(rule, (*section)->rules)
			if (rule->key == KEY_RECORD && strchr(rule->said.value, '/'))
				PUSH(folders, rule->said.value);
	return folders;
}

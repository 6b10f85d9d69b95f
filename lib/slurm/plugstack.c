// SPDX-License-Identifier: GPL-2.0-or-later
#include "slurm/plugstack.h"

#include <ctype.h>
#include <glob.h>
#include <unistd.h>

#include "paths.h"
#include "slurm/handoff/handoff.h"
#include "util/file.h"
#include "util/text.h"

#define LARGEST_FILE ((size_t)64 << 20)
/* It ends files that include each other. */
#define MOST_FILES 1000
#define BLANKS " \t\r"

struct reader {
	const char *slurm_conf;
	const char *cluster;
	const char *plugstack_conf;
	struct strings files; /* those read so far */
	struct strings words; /* of the plugin's line */
};

const char *slurm_conf_path(void)
{
	/* The last is where a configless slurmd keeps its copies, of plugstack.conf too. */
	const char *const usual[] = {
		fmt("%.*s/slurm.conf", (int)(strrchr(SNCCL_CONFIG, '/') - SNCCL_CONFIG),
		    SNCCL_CONFIG),
		"/etc/slurm/slurm.conf",
		"/run/slurm/conf/slurm.conf",
	};

	if (getenv("SLURM_CONF"))
		return getenv("SLURM_CONF");
	for (size_t i = 0; i < COUNT(usual); i++)
		if (!access(usual[i], R_OK))
			return usual[i];
	return NULL;
}

static const char *beside(const char *file, const char *name)
{
	const char *slash = strrchr(file, '/');

	return *name == '/' || !slash ? name : fmt("%.*s/%s", (int)(slash - file), file, name);
}

/* Without their comments. There are none if the file has been read already, or cannot be. */
static struct strings lines_of(struct reader *reader, const char *path)
{
	bool fresh = !strings_have(reader->files, path) && reader->files.n < MOST_FILES;
	const char *error;
	const char *text = fresh ? file_read(path, LARGEST_FILE, NULL, &error) : NULL;
	struct strings lines = text_split(text ? text : "", "\n");

	PUSH(reader->files, path);
	EACH(line, lines)
		*line = text_slice(*line, strcspn(*line, "#"));
	return lines;
}

/* Keys are of any case, may share a line, and may have blanks around "=" and a quoted value. */
static void take_key(const char *line, const char *key, const char **value)
{
	for (const char *at = line; (at = strcasestr(at, key)); at++) {
		const char *rest = at + strlen(key) + strspn(at + strlen(key), BLANKS);

		if (*rest != '=' || (at > line && !isblank(at[-1])))
			continue;
		rest += 1 + strspn(rest + 1, BLANKS);
		*value = *rest == '"' ? text_slice(rest + 1, strcspn(rest + 1, "\"")) :
					text_slice(rest, strcspn(rest, BLANKS));
	}
}

/* In an Include, "%c" is the cluster's name in lower case. */
static const char *with_cluster(const char *path, const char *cluster)
{
	const char *mark = strstr(path, "%c");
	char *name = text_copy(cluster);

	for (char *at = name; *at; at++)
		*at = (char)tolower(*at);
	return mark ? fmt("%.*s%s%s", (int)(mark - path), path, name, mark + 2) : path;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_slurm_conf(struct reader *reader, const char *path)
{
	struct strings lines = lines_of(reader, path);

	EACH(line, lines) {
		struct strings words = text_split(*line, BLANKS);

		if (words.n > 1 && !strcasecmp(words.at[0], "include"))
			read_slurm_conf(reader, beside(reader->slurm_conf,
						       with_cluster(words.at[1], reader->cluster)));
		take_key(*line, "ClusterName", &reader->cluster);
		take_key(*line, "PlugStackConfig", &reader->plugstack_conf);
	}
}

/* Slurm loads a plugin once, so its first line counts. */
// NOLINTNEXTLINE(misc-no-recursion)
static void read_plugstack_conf(struct reader *reader, const char *path)
{
	struct strings lines = lines_of(reader, path);

	EACH(line, lines) {
		struct strings words = text_split(*line, BLANKS);
		glob_t files;

		if (words.n < 2 || reader->words.n)
			continue;
		if (!strcasecmp(words.at[0], "required") || !strcasecmp(words.at[0], "optional")) {
			if (text_after(basename(words.at[1]), "spank_snccl"))
				reader->words = words;
		} else if (!strcasecmp(words.at[0], "include") &&
			   !glob(beside(path, words.at[1]), 0, NULL, &files)) {
			for (size_t i = 0; i < files.gl_pathc; i++)
				read_plugstack_conf(reader, text_copy(files.gl_pathv[i]));
			globfree(&files);
		}
	}
}

struct plugstack plugstack_read(const char *slurm_conf)
{
	struct reader reader = { slurm_conf, "", .plugstack_conf = "plugstack.conf" };

	if (slurm_conf) {
		read_slurm_conf(&reader, slurm_conf);
		read_plugstack_conf(&reader, beside(slurm_conf, reader.plugstack_conf));
	}

	struct arguments given = arguments_parse((int)reader.words.n, (char **)reader.words.at);
	return (struct plugstack){ reader.words.n, given.config, given.default_profiles,
				   given.all_steps, reader.cluster };
}

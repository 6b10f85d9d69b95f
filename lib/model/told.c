// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/told.h"

#include <inttypes.h>

#include "util/hash.h"
#include "util/hostlist.h"
#include "util/index.h"

/* A mistake in the job's settings is the same one on every node. */
static const char *node_of(const struct finding *finding)
{
	return finding_kinds[finding->code].excludable || finding->devices.n ? finding->node : NULL;
}

static const char *hash_of(const struct finding *finding)
{
	const char *words = fmt("%s %s", finding_kinds[finding->code].name, finding->fact);

	return fmt("%" PRIx32, hash_bytes(words, strlen(words)));
}

const char *told_key(const struct finding *finding)
{
	return node_of(finding) ? fmt("%s %s", hash_of(finding), finding->node) : hash_of(finding);
}

const char *told_text(const char *earlier, struct findings findings)
{
	const char *text = earlier ? earlier : "";
	VEC(struct strings) nodes = { 0 };
	struct index seen = { 0 };

	EACH(finding, findings) {
		size_t number = index_of_text(&seen, hash_of(finding));

		if (number == nodes.n)
			PUSH(nodes, (struct strings){ 0 });
		if (node_of(finding))
			PUSH(nodes.at[number], finding->node);
	}
	for (size_t i = 0; i < nodes.n; i++) {
		const char *entry = fmt("%s=%s;", (const char *)seen.keys.at[i].bytes,
					hostlist_fold(nodes.at[i]));

		if (!strstr(text, entry) && strlen(text) + strlen(entry) <= TOLD_MAX_TEXT)
			text = fmt("%s%s", text, entry);
	}
	return text;
}

/* Gives "HASH NODE" for each finding, or only "HASH" if it names no node. */
static struct index parse(const char *text)
{
	struct strings entries = text_split(text && strlen(text) <= TOLD_MAX_TEXT ? text : "", ";");
	/* Those of all entries, so that one limit holds for them together. */
	struct strings nodes = { 0 };
	struct index told = { 0 };

	EACH(entry, entries) {
		const char *equals = strchr(*entry, '=');
		size_t first = nodes.n;
		const char *error;

		if (!equals || (equals[1] && !hostlist_expand(equals + 1, &nodes, &error)))
			break;

		const char *hash = text_slice(*entry, equals - *entry);
		if (!equals[1])
			index_of_text(&told, hash);
		for (size_t i = first; i < nodes.n; i++)
			index_of_text(&told, fmt("%s %s", hash, nodes.at[i]));
	}
	return told;
}

static bool has_key(const struct index *told, const char *key)
{
	return index_find(told, key, strlen(key) + 1) < told->keys.n;
}

struct findings told_filter(const char *text, struct findings findings)
{
	struct index told = parse(text);
	struct findings news = { 0 };

	EACH(finding, findings)
		if (!told.keys.n || finding->severity == SEVERITY_ERROR ||
		    !(has_key(&told, hash_of(finding)) || has_key(&told, told_key(finding))))
			PUSH(news, *finding);
	return news;
}

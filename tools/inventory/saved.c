// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the inventories in a file, however it was saved. */
#include <ctype.h>

#include "tools/inventory/inventory.h"
#include "util/file.h"
#include "util/hostlist.h"
#include "util/index.h"

#define LARGEST_FILE ((size_t)512 << 20)
#define LARGEST_INVENTORY ((size_t)4 << 20)
#define QUOTED_BYTES 40 /* enough to recognise a comment, a Markdown fence or a saved message */
#define SRUN_PIECE 1024

/* Inventories are parsed one at a time, also in a list: a cluster's tree would take gigabytes. */
struct cursor {
	const char *path;
	const char *start;
	const char *at;
	const char *end;
};

static bool refuse(const struct cursor *cursor, const char **error, const char *cause)
{
	size_t line = 1;

	for (const char *at = cursor->start; at < cursor->at; at++)
		line += *at == '\n';
	return failure(error, "%s:%zu: %s", cursor->path, line, cause);
}

/* The next byte that matters, or EOF. Files joined by cat may each bring a byte-order mark. */
static int peek(struct cursor *cursor)
{
	while (cursor->at < cursor->end) {
		if (isspace((unsigned char)*cursor->at))
			cursor->at++;
		else if (cursor->end - cursor->at >= 3 &&
			 memcmp(cursor->at, BYTE_ORDER_MARK, 3) == 0)
			cursor->at += 3;
		else
			return (unsigned char)*cursor->at;
	}
	return EOF;
}

/* srun passes on each node's output in pieces of 1,024 bytes, in the order that they arrive. */
static bool mixed_by_srun(const char *start, const char *end)
{
	static const char opening[] = "{\"version\":";

	for (const char *at = start + SRUN_PIECE; at + strlen(opening) <= end; at += SRUN_PIECE) {
		if (memchr(at - SRUN_PIECE, '\n', SRUN_PIECE))
			break;
		if (memcmp(at, opening, strlen(opening)) == 0)
			return true;
	}
	return false;
}

static bool refuse_json(struct cursor *cursor, const json_error_t *problem, const char **error)
{
	size_t used = problem->position;

	if (mixed_by_srun(cursor->at, cursor->end))
		return refuse(cursor, error,
			      "srun has mixed the output of several nodes; give each its own file "
			      "with srun -o %N.json");
	cursor->at += used;
	struct cursor rest = *cursor;
	if (peek(&rest) == EOF && (json_error_code(problem) == json_error_premature_end_of_input ||
				   cursor->at[-1] != '}'))
		return refuse(cursor, error, "the file is cut short; save it again");
	if (used >= LARGEST_INVENTORY)
		return refuse(cursor, error,
			      fmt("an inventory is larger than the limit of %zu MiB",
				  LARGEST_INVENTORY >> 20));
	return refuse(cursor, error, fmt("not valid JSON: %s", problem->text));
}

static bool parse_one(struct cursor *cursor, struct inventories *to, const char **error)
{
	struct inventory inventory;
	json_error_t problem;
	const char *cause;

	if (peek(cursor) == EOF)
		return refuse(cursor, error, "the file is cut short; save it again");
	if (isdigit(peek(cursor)))
		return refuse(cursor, error,
			      "not JSON; if srun numbered the lines, leave out --label");
	if (peek(cursor) != '{') {
		char *rest = text_slice(cursor->at, MIN(cursor->end - cursor->at, QUOTED_BYTES));

		return refuse(cursor, error,
			      fmt("not the JSON that \"snccl show --json\" prints: \"%s\"",
				  strsep(&rest, "\r\n")));
	}
	if (to->n >= HOSTLIST_MAX_HOSTS)
		return refuse(cursor, error,
			      fmt("more than the limit of %d inventories", HOSTLIST_MAX_HOSTS));

	size_t size = MIN((size_t)(cursor->end - cursor->at), LARGEST_INVENTORY);
	json_t *object = json_loadb(cursor->at, size,
				    JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &problem);
	if (!object)
		return refuse_json(cursor, &problem, error);

	bool valid = inventory_decode(object, &inventory, &cause);
	json_decref(object);
	if (!valid)
		return refuse(cursor, error, cause);
	cursor->at += problem.position;
	PUSH(*to, inventory);
	return true;
}

bool inventories_parse(const char *path, const char *text, size_t size, struct inventories *to,
		       const char **error)
{
	struct cursor cursor = { path, text, text, text + size };
	size_t before = to->n;

	/* PowerShell's ">" and some editors write it, with or without a byte-order mark. */
	if (size >= 2 &&
	    (text_after(text, "\xff\xfe") || text_after(text, "\xfe\xff") || !text[0] != !text[1]))
		return failure(error, "%s: the file is UTF-16; save it as UTF-8", path);
	for (bool in_list = false; in_list || peek(&cursor) != EOF;) {
		if (peek(&cursor) == (in_list ? ']' : '[')) {
			in_list = !in_list;
			cursor.at++;
		} else if (!parse_one(&cursor, to, error)) {
			return false;
		} else if (in_list && peek(&cursor) == ',') {
			cursor.at++;
		}
	}
	return to->n > before || failure(error, "%s: the file holds no inventory", path);
}

bool inventories_read(const char *path, struct inventories *to, const char **error)
{
	struct arena file = { 0 };
	struct arena *outer = mem_use(&file);
	size_t size;
	const char *text = file_read(path, LARGEST_FILE, &size, error);

	mem_use(outer);
	if (!text)
		*error = text_copy(*error);

	bool valid = text && inventories_parse(path, text, size, to, error);
	mem_free(&file);
	return valid;
}

struct strings inventories_read_all(struct strings paths, struct inventories *to)
{
	struct strings errors = { 0 };
	struct index names = { 0 };

	EACH(path, paths) {
		const char *error = NULL;
		size_t kept = to->n;

		inventories_read(*path, to, &error);
		for (size_t i = kept; i < to->n; i++)
			if (index_of_text(&names, to->at[i].node) == kept)
				to->at[kept++] = to->at[i];
			else if (!error)
				failure(&error, "%s: there is already an inventory of %s", *path,
					to->at[i].node);
		to->n = kept;
		if (error)
			PUSH(errors, error);
	}
	return errors;
}

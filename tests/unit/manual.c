// SPDX-License-Identifier: GPL-2.0-or-later
/* The manual's list of variables ends its page, and comes from the table. */
#include <limits.h>
#include <string.h>

#include "nccl/variable.h"
#include "tests/unit/test.h"

static const char *values_of(const struct known_variable *variable)
{
	const char *words =
		strings_join(text_split(variable->words ? variable->words : "", " "), ", ");

	switch (variable->kind) {
	case VALUE_SWITCH:
		return "0, 1";
	case VALUE_NUMBER:
	case VALUE_CLASS:
		return variable->highest == LONG_MAX ?
			       fmt("%ld or more", variable->lowest) :
			       fmt("%ld to %ld", variable->lowest, variable->highest);
	case VALUE_WORD:
	case VALUE_DISTANCE:
		return words;
	case VALUE_WORDS:
	case VALUE_TUNING:
		return fmt("list of %s", words);
	case VALUE_HCAS:
	case VALUE_INTERFACES:
		return "filter";
	case VALUE_BARE_NAMES:
		return "names";
	case VALUE_PREFIX:
		return "ADDRESS/BITS";
	default:
		return "text";
	}
}

static void write_variable(FILE *out, const struct known_variable *variable)
{
	if (variable->kind == VALUE_RETIRED)
		fprintf(out, "| `%s` | | No effect after %s%s | |\n", variable->name,
			variable->meaning,
			variable->successor ? fmt("; now `%s`", variable->successor) : "");
	else if (variable->traits & MUST_MATCH || !text_equal(values_of(variable), "text"))
		fprintf(out, "| `%s` | %s | %s | %s |\n", variable->name, values_of(variable),
			variable->meaning, variable->traits & MUST_MATCH ? "yes" : "");
}

TEST(the_page_of_variables_is_the_table)
{
	struct text text;
	FILE *out = text_open(&text);

	EACH(variable, known_variables) {
		if (variable->name) {
			write_variable(out, variable);
			continue;
		}
		fprintf(out, "\n## %s\n\n| Variable | Values | Meaning | Must match |\n",
			variable->meaning);
		fputs("|---|---|---|---|\n", out);
	}
	assert_page("variables.md", text_close(&text));
}

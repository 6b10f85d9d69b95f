// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the values that are read as something other than they say. NCCL itself never complains. */
#include <ctype.h>
#include <limits.h>

#include "nccl/filter.h"
#include "nccl/variable.h"
#include "util/address.h"

#define COLLECTIVES "Broadcast Reduce AllGather ReduceScatter AllReduce"

static bool among(const char *word, const char *words, bool any_case)
{
	struct strings list = text_split(words, " ");

	EACH(other, list)
		if ((any_case ? strcasecmp : strcmp)(word, *other) == 0)
			return true;
	return false;
}

/* The word that was probably meant, or NULL: PHB for phb, WARN for WARNING. */
static const char *meant(const char *word, const char *words)
{
	struct strings list = text_split(words, " ");
	const char *closest = text_closest(word, list);

	EACH(other, list)
		if (!closest && strlen(*other) > 3 &&
		    strncasecmp(word, *other, strlen(*other)) == 0)
			closest = *other;
	return closest;
}

static const char *one_of(const char *words)
{
	return fmt("use one of %s", strings_join(text_split(words, " "), ", "));
}

/* Without quotes, plain or typographic, control characters, and spaces at either end. */
static const char *cleaned(const char *value)
{
	char *clean = text_copy(value), *end = clean;

	for (const char *at = value; *at; at++) {
		if (text_after(at, "\xe2\x80") && at[2] && strchr("\x98\x99\x9c\x9d\x8b", at[2]))
			at += 2;
		else if (text_after(at, "\xc2\xa0"))
			at++;
		else if (*at != '"' && *at != '\'' && !iscntrl((unsigned char)*at))
			*end++ = *at;
	}
	*end = '\0';
	return text_trim(clean);
}

/* What a person means by a text that is not a plain number, or NULL. */
static const char *number_meant(const char *value)
{
	static const char units[] = "KMG";
	char *rest;
	long number = strtol(value, &rest, 10);

	if (among(value, "true yes on y enable enabled", true))
		return "1";
	if (among(value, "false no off n disable disabled", true))
		return "0";
	if (rest == value)
		return NULL;
	if (!*rest)
		return fmt("%ld", number);

	const char *unit = strchr(units, toupper((unsigned char)*rest));
	if (!unit || (rest[1] && !among(rest + 1, "B iB", true)) || number < 0 || number > INT_MAX)
		return NULL;
	return fmt("%lld", (long long)number << 10 * (unit - units + 1));
}

static bool out_of_range(const struct known_variable *variable, long number, struct advice *advice)
{
	if ((number >= variable->lowest && number <= variable->highest) ||
	    (variable->traits & AUTOMATIC && (number == -1 || number == -2)))
		return false;

	const char *range =
		variable->highest == LONG_MAX ?
			fmt("%ld or more", variable->lowest) :
			fmt("a number from %ld to %ld", variable->lowest, variable->highest);
	/* Most switches take any other number for 1, and newer releases give some a meaning. */
	if (variable->kind == VALUE_SWITCH)
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_OUT_OF_RANGE,
				"is neither 0 nor 1", "1", "use 0 or 1");
	/* Only for a small count is the limit a fair guess at what was wanted. */
	bool count =
		number > variable->highest && variable->highest >= 7 && variable->highest < 255;
	return conclude(advice, SEVERITY_ERROR, FINDING_OUT_OF_RANGE, "is out of range",
			count ? fmt("%ld", variable->highest) : NULL, fmt("use %s", range));
}

static bool bad_number(const struct known_variable *variable, const char *value,
		       struct advice *advice)
{
	char *rest;
	long number = strtol(value, &rest, 0);
	const char *better = number_meant(cleaned(value));
	bool whole = rest != value && !*text_trim(rest);
	bool as_meant = better && strtol(better, NULL, 10) == number;

	if (whole && (as_meant || !better))
		return out_of_range(variable, number, advice);
	return conclude(advice, as_meant ? SEVERITY_NOTE : SEVERITY_ERROR, FINDING_NOT_A_NUMBER,
			whole ? fmt("is octal, and so read as %ld", number) :
				fmt("is not a plain number, and is read as %ld", number),
			better, better ? NULL : "use a whole number");
}

static bool bad_word(const struct known_variable *variable, const char *value,
		     struct advice *advice)
{
	if (among(value, variable->words, variable->traits & ANY_CASE))
		return false;
	if (variable->kind == VALUE_DISTANCE && isdigit((unsigned char)*value))
		return false;

	/* NCCL logs nothing at a level that it does not know, which is just what these ask for. */
	if (text_equal(variable->name, "NCCL_DEBUG") && among(value, "0 OFF FALSE NO", true))
		return false;

	/* A word that is like none of ours may come from a newer release. */
	const char *better = meant(value, variable->words);
	return conclude(advice, better ? SEVERITY_ERROR : SEVERITY_WARNING, FINDING_UNKNOWN_WORD,
			among(value, variable->words, true) ?
				"is ignored, as it is not in capitals" :
				"is ignored, as NCCL has no such word",
			better, better ? NULL : one_of(variable->words));
}

/* The value with one word put right, or NULL if there is no telling what it should be. */
static const char *mended(const char *value, const char *word, const char *words)
{
	const char *better = meant(text_trim(word), words);
	size_t length = strlen(word);

	for (const char *at = value; better && (at = strstr(at, word)); at++)
		if ((at == value || strchr("^,:;", at[-1])) && strchr(",:;", at[length]))
			return fmt("%.*s%s%s", (int)(at - value), value, better, at + length);
	return NULL;
}

/* Judges one list of the value against the words that may stand in it. */
static bool bad_words(const char *value, const char *list, const char *words, struct advice *advice)
{
	for (char *rest = text_copy(list + (*list == '^')); rest;) {
		const char *word = strsep(&rest, ",");

		if (!*word || among(word, words, true))
			continue;

		const char *better = mended(value, word, words);
		return conclude(advice, SEVERITY_UNKNOWN, FINDING_UNKNOWN_WORD,
				fmt("has \"%s\", which NCCL skips", word), better,
				better ? NULL : one_of(words));
	}
	return false;
}

static bool bad_tuning(const char *value, const char *words, struct advice *advice)
{
	for (char *rest = text_copy(value), *first = rest; rest;) {
		char *list = strsep(&rest, ";");
		const char *collective = strchr(list, ':') ? strsep(&list, ":") : NULL;

		if (!collective && *list && list != first)
			return conclude(advice, SEVERITY_ERROR, FINDING_BAD_LIST,
					"fails, as each part after a \";\" must name a collective",
					.remedy = "separate the words with commas");
		if ((collective && bad_words(value, collective, COLLECTIVES, advice)) ||
		    bad_words(value, list, words, advice)) {
			advice->severity = error_if(advice->better_value);
			advice->problem = fmt("%s or, from 2.24, fails on", advice->problem);
			return true;
		}
	}
	return false;
}

/* The names in a list however it was written, separated by commas. */
static const char *bare_names(const char *value)
{
	return strings_join(text_split(value, ",; =^*"), ",");
}

static bool bad_filter(const char *value, size_t limit, struct advice *advice)
{
	struct filter filter = filter_parse(value, limit);
	const char *names = value + filter.negated + filter.exact;
	size_t marks = strspn(value, "^=");
	bool exact = memchr(value, '=', marks) && !strchr(value, '*');
	const char *better = fmt("%s%s%s", memchr(value, '^', marks) ? "^" : "", exact ? "=" : "",
				 bare_names(value));

	if (strchr(names, '^') && !memchr(value, '^', marks))
		return conclude(advice, SEVERITY_ERROR, FINDING_BAD_LIST,
				"has a ^ inside the list, where it is part of a name",
				.remedy = "list either what to use or, after one ^, what to avoid");
	if (strpbrk(names, "=^"))
		return conclude(advice, SEVERITY_ERROR, FINDING_BAD_LIST,
				"loses entries, as ^ and = count only at the start, in that order",
				better);
	if (strpbrk(names, " ;"))
		return conclude(advice, SEVERITY_ERROR, FINDING_BAD_LIST,
				"loses entries, as only a bare comma separates names", better);
	if (strpbrk(names, "*?[{")) {
		bool prefixes = !strpbrk(names, "?[{") && *bare_names(value);

		return conclude(advice, SEVERITY_ERROR, FINDING_BAD_LIST,
				"has a pattern, but NCCL matches only names and their beginnings",
				prefixes ? better : NULL, prefixes ? NULL : "list each name");
	}
	if (filter.truncated)
		return conclude(advice, SEVERITY_WARNING, FINDING_BAD_LIST,
				fmt("loses every entry after the first %zu", limit),
				.remedy = "shorten the list, or match names by their beginning");
	return false;
}

static bool bad_bare_names(const char *value, struct advice *advice)
{
	if (strpbrk(value, "^*"))
		return conclude(
			advice, SEVERITY_ERROR, FINDING_BAD_LIST,
			"names no interface, as this variable can neither exclude nor match",
			.remedy = "give the whole name of the interface to use");
	if (strpbrk(value, "=; "))
		return conclude(advice, SEVERITY_ERROR, FINDING_BAD_LIST,
				"names no interface, as this variable takes only names and commas",
				*bare_names(value) ? bare_names(value) : NULL);
	return false;
}

bool variable_misread(const struct known_variable *variable, const char *value,
		      struct advice *advice)
{
	enum value_kind kind = variable->kind;
	const char *clean = cleaned(value);

	if (kind == VALUE_NUMBER || kind == VALUE_SWITCH || kind == VALUE_CLASS)
		return bad_number(variable, value, advice);
	if (kind != VALUE_TEXT && !text_equal(clean, value))
		return conclude(advice, SEVERITY_ERROR, FINDING_STRAY_CHARACTERS,
				strchr(value, '\r') ? "is read with its carriage return" :
						      "is read with its quotes or spaces",
				*clean ? clean : NULL);
	if (kind == VALUE_WORD || kind == VALUE_DISTANCE)
		return bad_word(variable, value, advice);
	if (kind == VALUE_PREFIX &&
	    !(strchr(value, '/') && address_parse(value, &(struct address){ 0 })))
		return conclude(
			advice, SEVERITY_ERROR, FINDING_BAD_LIST, "is not one network",
			.remedy = "give one address with its prefix length, as in 10.1.0.0/16");
	return (kind == VALUE_HCAS && bad_filter(value, FILTER_MAX_HCAS, advice)) ||
	       (kind == VALUE_INTERFACES && bad_filter(value, FILTER_MAX_INTERFACES, advice)) ||
	       (kind == VALUE_WORDS && bad_words(value, value, variable->words, advice)) ||
	       (kind == VALUE_TUNING && bad_tuning(value, variable->words, advice)) ||
	       (kind == VALUE_BARE_NAMES && bad_bare_names(value, advice));
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/codes.h"

const struct finding_kind finding_kinds[FINDING_COUNT] = {
#define CODE(enumerator, ...) { SOURCE, __VA_ARGS__ },
#include "model/codes/all.def"
#undef CODE
};

enum finding_code finding_by_name(const char *name)
{
	enum finding_code code = 0;

	while (code < FINDING_COUNT && !text_equal(finding_kinds[code].name, name))
		code++;
	return code;
}

struct finding_set finding_set_of(struct strings names)
{
	struct finding_set set = { 0 };

	EACH(name, names) {
		enum finding_code code = finding_by_name(*name);

		if (code != FINDING_COUNT)
			set.has[code] = true;
	}
	return set;
}

struct strings finding_set_names(const struct finding_set *set)
{
	struct strings names = { 0 };

	for (size_t code = 0; code < FINDING_COUNT; code++)
		if (set->has[code])
			PUSH(names, finding_kinds[code].name);
	return names;
}

void finding_set_add(struct finding_set *set, const struct finding_set *more)
{
	for (size_t code = 0; code < FINDING_COUNT; code++)
		set->has[code] |= more->has[code];
}

void finding_set_keep(struct finding_set *set, const struct finding_set *only)
{
	for (size_t code = 0; code < FINDING_COUNT; code++)
		set->has[code] &= only->has[code];
}

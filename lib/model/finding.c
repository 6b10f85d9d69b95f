// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/finding.h"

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

void findings_append(struct findings *to, struct findings more)
{
	EACH(finding, more)
		PUSH(*to, *finding);
}

struct finding_set findings_codes(struct findings findings)
{
	struct finding_set codes = { 0 };

	EACH(finding, findings)
		codes.has[finding->code] = true;
	return codes;
}

bool findings_fatal(struct findings findings)
{
	EACH(finding, findings)
		if (finding->severity == SEVERITY_ERROR)
			return true;
	return false;
}

static struct finding as_refusal(struct finding finding)
{
	finding.severity = SEVERITY_ERROR;
	finding.effect = fmt("%s%sthe policy lists this under \"fail\", so the step is refused",
			     finding.effect ? finding.effect : "", finding.effect ? ", but " : "");
	return finding;
}

struct findings findings_judged(struct findings findings, const struct finding_set *fail,
				const struct finding_set *quiet)
{
	struct findings judged = { 0 };

	EACH(finding, findings) {
		bool error = finding->severity == SEVERITY_ERROR;

		if (!error && fail && fail->has[finding->code])
			PUSH(judged, as_refusal(*finding));
		else if (error || !quiet || !quiet->has[finding->code])
			PUSH(judged, *finding);
	}
	return judged;
}

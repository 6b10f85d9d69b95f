// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl lint" asks of a policy file: its errors, and lines that are valid but in vain. */
#include <ctype.h>
#include <fnmatch.h>
#include <net/if.h>

#include "nccl/variable.h"
#include "policy/section.h"

/* How the names begin that the kernel and udev give. Some have capitals further on. */
#define DEVICES "mlx|bnxt_re|ionic|irdma|roce|rxe|rdma|ib|efa|hfi"
#define INTERFACES "eth|en[opsx]|bond|ib|hsn|docker|virbr|veth|rdma|vlan|br|lo"

#define LIST_NAMES (LIST_HCAS | LIST_NETWORKS | LIST_VARIABLES)
#define LONGEST_ITEM 255 /* Extended patterns backtrack. */

/*
 * The first of these extended shell patterns that matches counts. A site may give its devices any
 * names, so none of this stops a line applying.
 */
static const struct fault {
	unsigned int lists;
	const char *pattern;
	const char *cause;
	bool needs_star;
	int (*right_case)(int);
} faults[] = {
	/* clang-format off */
	{ LIST_NAMES | LIST_PLUGINS, "and|or|not|but|except", "is taken for a name; put only commas between names", .needs_star = false },
	{ LIST_HCAS | LIST_NETWORKS, "all|any|auto|ALL", "is taken for a name; \"*\" matches all", .needs_star = false },
	{ LIST_NAMES, "[[]*,*]", "matches one character; a list needs no brackets", .needs_star = false },
	{ LIST_HCAS, "*.[*]", "is a regular expression, but a pattern has only *, ? and [0-3]", .needs_star = false },
	{ LIST_HCAS, "mlx[45]?(_)|@(mlx|bnxt_re|ionic|irdma|roce|rxe|mlx5_bond)?(_)", "is matched whole, and not as a prefix", .needs_star = true },
	{ LIST_NETWORKS, "eth|en?([opsx])|bond|ib?([ps])|hsn|docker|virbr|veth|rdma|vlan|br?(-)|cali", "is matched whole, and not as a prefix", .needs_star = true },
	{ LIST_VARIABLES, "*_", "is matched whole, and not as a prefix", .needs_star = true },
	{ LIST_HCAS, "mlx[45]_+([0-9])[-.]*", "is no device's name; a range is written mlx5_[0-3]", .needs_star = false },
	{ LIST_HCAS, "mlx[-_]*|mlx[45]@([-.0-9])*", "is no device's name; they are spelt like mlx5_0", .needs_star = false },
	{ LIST_HCAS, "*:|*:0|*:*:*|*:*[a-z]*", "names no port; write DEVICE or DEVICE:PORT, with ports from 1", .needs_star = false },
	{ LIST_HCAS, "@(ib|eth|bond|hsn)[0-9*[]*|en[ops][0-9*[]*|+([0-9]).+([0-9]).*", "is an interface or an address, and this key takes RDMA devices", .needs_star = false },
	{ LIST_NETWORKS, "mlx[45]_@(+([0-9])|[*]|bond_*)?(:*)|bnxt_re*|ionic_*|irdma*|rocep*", "is an RDMA device, and this key takes interfaces", .needs_star = false },
	{ LIST_VARIABLES, "@(nccl|Nccl|rccl|gloo|ucx|fi|torch|nvshmem|master|cuda|ld)[_*]*|[NR]CCL_*[a-z]*", "is not in capitals, and case counts", .right_case = toupper },
	{ LIST_PLUGINS, "*[*?[]*", "is no file's name, as patterns are not expanded here", .needs_star = false },
	{ LIST_PLUGINS, "+([A-Z0-9_.-])", "is in capitals, and case counts", .right_case = tolower },
	/* clang-format on */
};

static bool matches(const char *patterns, const char *item)
{
	return fnmatch(fmt("@(%s)", patterns), item, FNM_EXTMATCH) == 0;
}

/* The first character that no name of the list's kind has, or NULL. */
static const char *stray_character(enum list list, const char *item)
{
	const char *allowed = list == LIST_VARIABLES ? "_*?[]" :
			      list == LIST_PLUGINS   ? "_*?[]-./+" :
						       "_*?[]-.:";
	bool in_brackets = false;

	for (const char *at = item; *at; at++) {
		in_brackets = *at == '[' || (in_brackets && *at != ']');
		if (!isalnum((unsigned char)*at) && !strchr(allowed, *at) &&
		    !(in_brackets && strchr("!^,-", *at)))
			return at;
	}
	return NULL;
}

/* Such as MLX5_0 and Eth0, but not enP2p1s0. */
static bool has_wrong_case(enum list list, const char *item)
{
	return list & (LIST_HCAS | LIST_NETWORKS) &&
	       matches(list == LIST_HCAS ? "@(" DEVICES ")*" : "@(" INTERFACES ")*",
		       line_in_case(item, tolower)) &&
	       matches("[A-Z]*|?[A-Z]*|@(mlx|bnxt|ionic|eth|bond)*[A-Z]*", item);
}

/* Returns the cause, or NULL. The better item is left alone if there is no good guess. */
static const char *item_fault(enum list list, const char *item, const char **better)
{
	const char *stray = stray_character(list, item);
	struct address network;

	if (strlen(item) > LONGEST_ITEM)
		return "is longer than any name";
	if (list == LIST_NETWORKS && address_parse(item, &network))
		return NULL;
	if (stray)
		return fmt("has a \"%c\", which no such name has", *stray);
	if (has_wrong_case(list, item)) {
		*better = line_in_case(item, tolower);
		return "has capitals, and case counts";
	}
	for (const struct fault *fault = faults; fault < faults + COUNT(faults); fault++)
		if (fault->lists & list && matches(fault->pattern, item)) {
			*better = fault->needs_star ? fmt("%s*", item) :
				  fault->right_case ? line_in_case(item, fault->right_case) :
						      NULL;
			return fault->cause;
		}
	if (strpbrk(item, "*?["))
		return NULL;
	if (list == LIST_NETWORKS && strlen(item) >= IFNAMSIZ)
		return "is longer than an interface's name can be";
	*better = list == LIST_VARIABLES ? variable_intended(item) : NULL;
	return *better ? "is no variable that anything reads" : NULL;
}

/* Where something begins that would be a comment in another kind of file, or NULL. */
static const char *foreign_comment(const char *value)
{
	for (const char *at = value; *at; at++) {
		bool word_starts = at == value || strchr(" \t,", at[-1]);

		if (*at == '#' || (word_starts && (text_after(at, "//") || text_after(at, "/*") ||
						   text_after(at, "- ") || text_after(at, "--") ||
						   strchr("(%", *at))))
			return at;
	}
	return NULL;
}

static void review_items(struct rule *rule)
{
	const char *value = rule->said.value;
	const char *comment = foreign_comment(value);

	if (comment)
		rule_object(
			rule, NULL,
			comment > value ? text_trim(text_slice(value, comment - value)) : NULL,
			fmt("\"%.80s\" is read as part of the list; a comment starts with a space and \"#\"",
			    comment));
	EACH(item, rule->items) {
		const char *better = NULL;
		const char *cause = item_fault(policy_keys[rule->key].list, *item, &better);
		struct strings meant = { 0 };

		if (!cause || rule->cause)
			continue;
		EACH(each, rule->items)
			PUSH(meant, each == item && better ? better : *each);
		rule_object(rule, NULL, better ? strings_join(meant, ", ") : NULL,
			    fmt("\"%.80s\" in %s %s%s", *item, rule->said.name, cause,
				better ? fmt("; did you mean %s?", better) : ""));
	}
}

static void review_names(struct rule *rule, struct strings known)
{
	EACH(item, rule->items) {
		bool found = rule->cause || strcasecmp(*item, NO_PROFILE) == 0;

		EACH(name, known)
			found = found || fnmatch(*item, *name, FNM_CASEFOLD) == 0;
		if (!found)
			rule->cause = profile_unknown(*item, known);
	}
}

static void review_repeats(struct site *site, const struct section *section)
{
	/* For each subject, the nearest later line that sets it, and the nearest that pins it. */
	const struct rule **sets = NEW_N(const struct rule *, section->rules.n);
	const struct rule **pins = NEW_N(const struct rule *, section->rules.n);
	struct index subjects = { 0 };

	for (size_t i = section->rules.n; i--;) {
		const struct rule *rule = &section->rules.at[i];

		if (policy_keys[rule->key].check_item || rule->said.prepend)
			continue;

		const char *name = rule->key == KEY_DSCP ? "NCCL_IB_TC" : rule->said.name;
		size_t subject = index_of_text(&subjects, name);
		const struct rule *later = rule->said.pinned ? pins[subject] : sets[subject];
		if (later && later->line.file == rule->line.file)
			site_report(
				site, rule->line, SEVERITY_WARNING,
				fmt("line %zu sets %s again, and wins", later->line.number, name));
		/* A line whose fact has no value is left out, and then an earlier one counts. */
		if (strstr(rule->said.value, "${"))
			continue;
		sets[subject] = rule;
		if (rule->said.pinned)
			pins[subject] = rule;
	}
}

static int by_place(const void *left, const void *right)
{
	const struct file_line *a = &((const struct finding *)left)->line;
	const struct file_line *b = &((const struct finding *)right)->line;
	int order = strcmp(a->file, b->file);

	return order ? order : ORDER(a->number, b->number);
}

struct findings site_review(struct site *site)
{
	struct strings known = profile_names(site);

	EACH(section, site->sections) {
		review_repeats(site, *section);
		EACH(rule, (*section)->rules) {
			if (rule->key == KEY_PROFILE || rule->key == KEY_ALLOW_PROFILES)
				review_names(rule, known);
			if (policy_keys[rule->key].list)
				review_items(rule);
			if (policy_keys[rule->key].adds_up && !rule->items.n)
				rule->cause = fmt(
					"%s adds up over all sections, so an empty one clears nothing",
					rule->said.name);
			if (rule->cause)
				site_report(site, rule->line, SEVERITY_WARNING, rule->cause);
		}
	}
	SORT(site->problems, by_place);
	return site->problems;
}

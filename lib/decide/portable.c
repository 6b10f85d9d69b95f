// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Values that survive copying. "mpirun -x", DeepSpeed and vLLM copy a script's variables to the
 * other nodes, so a script is given only values that are right on all of them.
 */
#include "decide/compare.h"
#include "nccl/filter.h"
#include "util/index.h"

/* One node's value of one variable. */
struct own_value {
	const struct review *review;
	const char *value; /* NULL if it has none */
};

struct own_values {
	VEC(struct own_value);
};

static struct strings admitted(struct strings devices, const char *list, size_t max_items)
{
	struct filter filter = filter_parse(list ? list : "", max_items);
	struct strings names = { 0 };

	EACH(device, devices) {
		size_t length = strcspn(*device, ":");
		int port =
			(*device)[length] ? (int)strtol(*device + length + 1, NULL, 10) : ANY_PORT;

		if (filter_admits(&filter, text_slice(*device, length), port))
			PUSH(names, *device);
	}
	return names;
}

struct strings ports_admitted(struct strings ports, const char *list)
{
	return admitted(ports, list, FILTER_MAX_HCAS);
}

/* A node without GPUs runs no NCCL over the rails, so any value is right for it. */
static struct own_values values_of(struct reviews reviews, const char *name)
{
	struct own_values values = { 0 };

	EACH(review, reviews) {
		const struct named_value *own = named_value_in(review->contribution.hardware, name);

		if (review->votes || (own && !text_after(name, "NCCL_IB_")))
			PUSH(values, (struct own_value){ review, own ? own->value : NULL });
	}
	return values;
}

/* NULL if no one list is right on every node. Only NCCL's own two lists may name absent devices. */
static const char *common_list(struct own_values values, const char *name)
{
	bool ports = text_equal(name, "NCCL_IB_HCA");
	size_t most = ports ? FILTER_MAX_HCAS : FILTER_MAX_INTERFACES;
	struct strings wanted = { 0 };
	struct strings unwanted = { 0 };
	struct index seen = { 0 };
	VEC(bool) is_wanted = { 0 };

	EACH(own, values) {
		const struct contribution *has = &own->review->contribution;
		struct strings devices = ports ? has->ports : has->interfaces;
		struct strings used = admitted(devices, own->value, most);

		/* Without a list of interfaces, NCCL takes its own pick and not all. */
		if (!ports && (!own->value || !text_equal(name, "NCCL_SOCKET_IFNAME")))
			return NULL;
		EACH(device, devices) {
			size_t number = index_of_text(&seen, *device);
			bool here = strings_have(used, *device);

			if (number == is_wanted.n)
				PUSH(*(here ? &wanted : &unwanted), *device);
			if (*ENTRY(is_wanted, number, here) != here)
				return NULL;
		}
	}
	if (wanted.n && wanted.n <= most)
		return ports ? fmt("=%s", strings_join(wanted, ",")) :
			       filter_of_interfaces(wanted, unwanted);
	if (ports && wanted.n && unwanted.n && unwanted.n <= most)
		return fmt("^=%s", strings_join(unwanted, ","));
	return NULL;
}

static void report_difference(struct own_values values, const char *name, bool left_out,
			      struct findings *findings)
{
	const char *first = values.at->value;

	EACH(own, values)
		if (!text_equal(own->value, first))
			FIND(findings, FINDING_NAMES_DIFFER, own->review->node,
			     fmt("%s is %s, not %s", name, own->value ? own->value : "unset",
				 first ? first : "unset"),
			     left_out ?
				     "no one value fits every node, and launchers such as mpirun copy the script's, so the script is not given it" :
				     "the script has the value for its own node, which is wrong there if a launcher copies it");
}

/* NULL unless the policy spells the variable out for the node that runs the script. */
static const char *stated_for_script(struct reviews reviews, const char *name)
{
	EACH(review, reviews) {
		const struct named_value *own = named_value_in(review->contribution.hardware, name);

		if (review->contribution.reports)
			return own && own->stated ? own->value : NULL;
	}
	return NULL;
}

/*
 * Nodes that lack different rails keep different ones. The script then gets its own node's list, if
 * a copy of that would at least select rails, and only rails, on every node.
 */
static const char *scripts_rails(struct own_values values)
{
	const char *list = NULL;

	EACH(own, values)
		if (own->review->contribution.reports)
			list = own->value;
	EACH(own, values) {
		const struct contribution *has = &own->review->contribution;

		if (!list || !ports_admitted(has->ports, list).n ||
		    ports_admitted(has->no_rails, list).n)
			return NULL;
	}
	return list;
}

static const char *portable_value(struct reviews reviews, const struct named_value *variable,
				  struct findings *findings)
{
	struct own_values values = values_of(reviews, variable->name);
	bool alike = true;

	EACH(own, values)
		alike &= text_equal(own->value, values.at->value);
	if (alike)
		return values.n ? values.at->value : variable->value;

	const char *value = common_list(values, variable->name);
	if (value)
		return value;
	value = stated_for_script(reviews, variable->name);
	if (!value && text_equal(variable->name, "NCCL_IB_HCA"))
		value = scripts_rails(values);
	report_difference(values, variable->name, !value, findings);
	return value;
}

struct named_values portable_values(struct reviews reviews, struct findings *findings)
{
	struct named_values portable = { 0 };
	struct index seen = { 0 };

	EACH(review, reviews)
		EACH(variable, review->contribution.hardware)
			if (index_of_text(&seen, variable->name) == portable.n)
				PUSH(portable,
				     (struct named_value){ .name = variable->name,
							   .value = portable_value(
								   reviews, variable, findings) });
	return portable;
}

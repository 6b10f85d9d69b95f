// SPDX-License-Identifier: GPL-2.0-or-later
/* A plan as JSON. */
#include "decide/compare.h"
#include "decide/roles.h"
#include "output/syslog_line.h"
#include "tools/plan/format.h"
#include "util/hostlist.h"
#include "util/json_value.h"

static json_t *variables_value(struct reviews reviews)
{
	struct shared_values values = reviews_fold(reviews);
	json_t *array = json_array();

	EACH(value, values)
		json_array_append_new(array,
				      json_pack("{so so so so so}", "name",
						json_text(value->variable.name), "value",
						json_text(value->variable.value), "nodes",
						json_text(hostlist_fold(value->nodes)), "source",
						json_text(value->variable.source), "overrode",
						json_text(value->variable.overrode)));
	return array;
}

static json_t *findings_value(struct findings findings)
{
	struct messages messages = findings_fold(findings);
	json_t *array = json_array();

	EACH(message, messages)
		json_array_append_new(array, json_pack("{ss sb so so}", "code",
						       finding_kinds[message->code].name, "fatal",
						       message->severity == SEVERITY_ERROR, "nodes",
						       json_text(hostlist_fold(message->nodes)),
						       "message", json_text(message->text)));
	return array;
}

static json_t *roles_value(const struct node_roles *node)
{
	json_t *array = json_array();

	EACH(port, node->ports)
		json_array_append_new(
			array,
			json_pack("{so ss so sb}", "port",
				  json_text(port_name(port->port->device, port->port->number)),
				  "role", role_name(port->role), "reason", json_text(port->reason),
				  "used", port->used));
	return array;
}

static json_t *nodes_value(const struct document *document)
{
	struct reviews reviews = document_reviews(document);
	struct step_roles roles = document_roles(document);
	json_t *object = json_object();

	EACH(review, reviews) {
		size_t node = review - document->plan->reviews.at;
		json_t *value = json_choice(&document->plan->decision.choices[node]);
		json_t *environment = json_object();

		EACH(variable, review->variables)
			json_object_set_new(environment, text_printable(variable->name),
					    json_text(variable->value));
		json_object_set_new(value, "environment", environment);
		json_object_set_new(value, "roles", json_array());
		json_object_set_new(object, text_printable(review->node), value);
	}
	EACH(node, roles)
		json_object_set_new(json_object_get(object, text_printable(node->node)), "roles",
				    roles_value(node));
	return object;
}

struct strings write_json(const struct document *document, FILE *out)
{
	json_print(json_pack("{si so so so so}", "version", 1, "profiles",
			     json_texts(document->nodes->policy->profiles), "variables",
			     variables_value(document_reviews(document)), "findings",
			     findings_value(document->plan->findings), "nodes",
			     nodes_value(document)),
		   out);
	return (struct strings){ 0 };
}

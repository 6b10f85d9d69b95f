// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads snccl's own lines in a job's output: "snccl: warning: NODES: FACT; REMEDY [CODE]". */
#include "tools/logs/job.h"

/* A code that this release lacks may be a newer one's. */
static enum finding_code take_code(char *text)
{
	char *name = strrchr(text, '[');
	enum finding_code code =
		name ? finding_by_name(text_slice(name + 1, strcspn(name + 1, "]"))) :
		       FINDING_COUNT;

	if (code == FINDING_COUNT)
		return FINDING_OTHER_WARNING;
	name[name > text ? -1 : 0] = '\0';
	return code;
}

/* Once the lines have listed as many hosts as there can be, their lists stay text. */
static void repeat(struct job *job, const struct sighting *line, bool failed, size_t *listed)
{
	char *text = text_copy(line->value), *remedy = NULL;
	enum finding_code code = take_code(text);
	const char *nodes = text_slice(text, strcspn(text, " :")), *error;
	struct group group = { .sighting = *line };

	bool has_hosts = text_after(text + strlen(nodes), ": ") && *listed < HOSTLIST_MAX_HOSTS &&
			 hostlist_expand(nodes, &group.hosts, &error);
	*listed += group.hosts.n;
	if (has_hosts)
		text += strlen(nodes) + strlen(": ");
	else
		group.hosts.n = 0;
	for (char *at = text; (at = strstr(at, "; ")); at++)
		remedy = at;

	struct finding *finding = add_finding(job, code, NULL, group);
	finding->fact = fmt("%.*s (as snccl said then)",
			    remedy ? (int)(remedy - text) : MAX_KEPT_TEXT, text);
	finding->remedy = remedy && remedy[2] ? remedy + 2 : "look its code up in findings.md";
	finding->severity = error_if(strstr(line->line.text, "snccl: error: ") ||
				     (failed && explanation_of(code)->role == ROLE_OUTAGE));
}

void repeat_own_lines(struct job *job)
{
	bool failed = findings_fatal(job->found);
	struct finding_set told = { 0 };
	struct index lines = { 0 };
	size_t listed = 0, earlier = job->found.n;

	EACH(symptom, job->symptoms)
		if (symptom->signature->own &&
		    index_of_text(&lines, symptom->line.text) == job->found.n - earlier) {
			repeat(job, symptom, failed, &listed);
			told.has[LAST(job->found)->code] = true;
		}
	/* snccl saw the nodes, so it knew better than the rules here can. */
	told.has[FINDING_OTHER_WARNING] = false;
	KEEP(each, job->found, each >= job->found.at + earlier || !told.has[each->code]);
}

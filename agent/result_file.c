// SPDX-License-Identifier: GPL-2.0-or-later
/* Leaves a result for the tasks, in the form that handoff.h describes. */
#include "agent/agent.h"

#include "probe/software.h"

static void put(FILE *out, enum result_op op, const char *text)
{
	fprintf(out, "%c%s%c", op, text, '\0');
}

static enum result_op op_for(const struct variable *variable)
{
	const struct setting *winner = variable->winner;

	if (!variable_is_exported(variable))
		return layer_is_file(winner->layer) ? OP_OVERRIDE : OP_KEEP;
	if (layer_is_file(winner->layer))
		return OP_SET;
	if (winner->layer == LAYER_DETECTED && text_after(variable->name, "NCCL_SOCKET_"))
		return OP_SET_IF_RDMA;
	if (facts_mention(winner->value, FACT_LOCAL_GPU))
		return OP_GPU;
	if (facts_mention(winner->value, FACT_RANK) ||
	    facts_mention(winner->value, FACT_LOCAL_RANK))
		return OP_COPY;
	return OP_SET;
}

static void put_variable(FILE *out, const struct variable *variable)
{
	const char *folders = variable_folders(variable);
	bool in_file = false;

	EACH(ignored, variable->ignored)
		in_file |= layer_is_file(ignored->layer);
	/* Folders go before what the task has, which in a container is the image's own path. */
	if (*folders && (!variable->winner || op_for(variable) == OP_KEEP)) {
		if (variable->ignored.n)
			put(out, OP_UNSET, variable->name);
		put(out, OP_PREPEND, fmt("%s=%s", variable->name, folders));
	} else if (variable->winner) {
		put(out, *folders ? OP_SET : op_for(variable),
		    fmt("%s=%s", variable->name, variable_whole(variable)));
	} else {
		/* Only an empty value hides a line of nccl.conf, and NCCL reads it as unset. */
		put(out, in_file ? OP_SET : OP_UNSET, fmt(in_file ? "%s=" : "%s", variable->name));
	}
}

static void put_needs(FILE *out, const struct result *result)
{
	struct strings devices = { 0 };
	struct strings drivers = { 0 };

	EACH(chosen, result->choice->ports) {
		const struct port *port =
			inventory_port(result->inventory, chosen->device, chosen->number);

		if (*port->device_file)
			strings_add_once(&devices, port->device_file);
		strings_add_once(&drivers, port->driver);
	}
	EACH(device, devices)
		put(out, OP_NEED_DEVICE, *device);
	EACH(driver, drivers) {
		struct strings files = software_verbs_files(*driver);

		EACH(file, files)
			put(out, OP_NEED_VERBS, *file);
	}
	put(out, OP_NEED_MEMLOCK, fmt("%lld", (long long)MEMLOCK_NEEDED));
	put(out, OP_FATAL_TROUBLE, fmt("%u", result->fatal_trouble));
}

static void put_kept(FILE *out, const char *name, const char *value)
{
	put(out, value ? OP_KEEP : OP_UNSET, value ? fmt("%s=%s", name, value) : name);
}

/* It comes last, as all that follows OP_AGREE is for the failure of that. */
static void put_job(FILE *out, const struct result *result)
{
	if (result->job.script) {
		put_kept(out, SCRIPT_VARIABLE, result->job.script);
		put_kept(out, POLICY_VARIABLE, result->job.site);
		put_kept(out, AGREEMENT_VARIABLE, NULL);
	}
	if (result->job.agree)
		put(out, OP_AGREE, "");
	EACH(line, result->job.say)
		put(out, OP_SAY, *line);
	if (result->job.agreement || result->job.reports)
		put_kept(out, AGREEMENT_VARIABLE, result->job.agreement);
	if (!result->job.reports)
		return;

	struct strings dropped = { 0 };
	EACH(variable, result->variables)
		if (variable->ignored.n || !variable->winner)
			PUSH(dropped, variable->name);
	put_kept(out, DROPPED_VARIABLE, strings_join(dropped, ","));
	put(out, OP_REPORT, "");
}

void result_leave(const struct result *result)
{
	struct text text;
	FILE *out = text_open(&text);

	EACH(variable, result->variables)
		put_variable(out, variable);
	EACH(line, result->say)
		put(out, OP_SAY, *line);
	EACH(line, result->log)
		put(out, OP_LOG, *line);
	if (result->choice)
		put_needs(out, result);
	if (result->fail && !result->job.runs_anyway)
		put(out, OP_FAIL, "");
	if (result->standing_by)
		put(out, OP_STAND_BY, result->standing_by);
	put_job(out, result);
	put(out, OP_END, "");

	/* Half a result would run into the next. Ending leaves the last whole one in force. */
	const char *bytes = text_close(&text);
	if (write(FD_RESULT, bytes, text.size) != (ssize_t)text.size)
		_exit(1);
}

/* The descriptor stays taken, so that a second call closes nothing else. */
void result_release(void)
{
	dup2(STDIN_FILENO, FD_READY);
}

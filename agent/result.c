// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/result.h"

#include <unistd.h>

#include "probe/software.h"
#include "slurm/handoff/handoff.h"

static void put(FILE *out, enum result_op op, const char *text)
{
	fprintf(out, "%c%s%c", op, text, '\0');
}

static bool comes_from_a_file(const struct setting *setting)
{
	return setting->layer == LAYER_SYSTEM_FILE || setting->layer == LAYER_USER_FILE;
}

static enum result_op op_for(const struct variable *variable)
{
	const struct setting *winner = variable->winner;

	if (winner->layer == LAYER_USER_ENVIRONMENT)
		return OP_KEEP;
	/* NCCL reads its files by itself, and an export would hide later changes to them. */
	if (comes_from_a_file(winner) && !variable->beaten.n && !variable->ignored.n)
		return OP_OVERRIDE;
	if (winner->layer == LAYER_DETECTED && text_after(variable->name, "NCCL_SOCKET_"))
		return OP_SET_IF_RDMA;
	if (!comes_from_a_file(winner) && facts_mention(winner->value, FACT_LOCAL_GPU))
		return OP_GPU;
	if (!comes_from_a_file(winner) && (facts_mention(winner->value, FACT_RANK) ||
					   facts_mention(winner->value, FACT_LOCAL_RANK)))
		return OP_COPY;
	return OP_SET;
}

bool result_sets(const struct variable *variable)
{
	return variable->winner && op_for(variable) != OP_KEEP && op_for(variable) != OP_OVERRIDE;
}

void result_override(struct variables *variables, const char *name, const char *value,
		     const char *reason)
{
	struct variables changed = { 0 };
	struct setting *winner = NEW(struct setting);

	*winner = (struct setting){ name, value, reason, LAYER_DETECTED, false };
	EACH(variable, *variables)
		if (!text_equal(variable->name, name))
			PUSH(changed, *variable);
	PUSH(changed,
	     (struct variable){ .name = name, .winner = value ? winner : NULL, .value = value });
	*variables = changed;
}

/* Only an empty value hides a line of nccl.conf, and NCCL reads it as unset. */
static void put_dropped(FILE *out, const struct variable *variable)
{
	EACH(ignored, variable->ignored)
		if (comes_from_a_file(ignored)) {
			put(out, OP_SET, fmt("%s=", variable->name));
			return;
		}
	put(out, OP_UNSET, variable->name);
}

static void put_variable(FILE *out, const struct variable *variable)
{
	const char *folders = variable_folders(variable);

	/* Folders go before what the task has, which in a container is the image's own path. */
	if (*folders && (!variable->winner || op_for(variable) == OP_KEEP)) {
		if (variable->ignored.n)
			put(out, OP_UNSET, variable->name);
		put(out, OP_PREPEND, fmt("%s=%s", variable->name, folders));
	} else if (variable->winner) {
		put(out, *folders ? OP_SET : op_for(variable),
		    fmt("%s=%s", variable->name, variable_whole(variable)));
	} else {
		put_dropped(out, variable);
	}
}

static const char *dropped_names(struct variables variables)
{
	struct strings names = { 0 };

	EACH(variable, variables)
		if (variable->ignored.n || !variable->winner)
			PUSH(names, variable->name);
	return strings_join(names, ",");
}

static void put_needs(FILE *out, const struct step_result *result)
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
	put(out, OP_WATCH, "");
}

static void put_job(FILE *out, const struct step_result *result)
{
	if (result->script)
		put(out, OP_KEEP, fmt(SCRIPT_VARIABLE "=%s", result->script));
	if (result->agree)
		put(out, OP_AGREE, result->script);
	if (result->agreement)
		put(out, OP_KEEP, fmt(AGREEMENT_VARIABLE "=%s", result->agreement));
	else if (result->script || result->reports)
		put(out, OP_UNSET, AGREEMENT_VARIABLE);
	if (!result->reports)
		return;
	put(out, OP_KEEP, fmt(DROPPED_VARIABLE "=%s", dropped_names(result->variables)));
	put(out, OP_REPORT, "");
}

void result_leave(const struct step_result *result)
{
	struct text text;
	FILE *out = text_open(&text);

	EACH(variable, result->variables)
		put_variable(out, variable);
	put_job(out, result);
	EACH(line, result->say)
		put(out, OP_SAY, *line);
	EACH(line, result->log)
		put(out, OP_LOG, *line);
	if (result->choice)
		put_needs(out, result);
	if (result->fail && !result->runs_anyway)
		put(out, OP_FAIL, "");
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

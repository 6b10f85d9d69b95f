// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/why/why.h"

#include <poll.h>
#include <unistd.h>

#include "cli/cli.h"
#include "output/record.h"
#include "paths.h"
#include "slurm/plugstack.h"
#include "slurm/step.h"
#include "tools/check/talk.h"
#include "util/clock.h"

#define SQUEUE_PATIENCE_MS 3000
#define USER_PATIENCE_MS 10000

/* By then every node has looked at its links and its ranks, and any news is in the record. */
#define LOOK_MS (WATCH_EVERY_MS + 1000)
#define READ_EVERY_MS 500

static const char help[] =
	"Usage: snccl why [--json] [--ras] [--cluster NAME] [JOB[.STEP] [FILE...]]\n"
	"\n"
	"Says why a job failed, hangs or was slow, from the record that its steps leave. Without a\n"
	"JOB it takes the one that it runs in, or your latest. An admin gives it syslog instead:\n"
	"\n"
	"  journalctl -t snccl | snccl why 1234 -\n"
	"\n"
	"      --json          print all of it as JSON\n"
	"      --ras           also ask a running job's NCCL, 2.29.2 or later, which rank is behind\n"
	"  -M, --cluster NAME  take the job of another cluster that shares your home\n"
	"\n"
	"Exit status: 0 nothing was found wrong, 1 a cause is named, 2 the job is not known.\n";

/* Which of the policy's folders a job had depends on its partition and profile. */
static void find_record(struct reading *reading, const char *cluster)
{
	struct plugstack plugstack = plugstack_read(slurm_conf_path());
	const char *config = getenv("SNCCL_CONFIG") ?: plugstack.config;
	struct strings settings = site_record_folders(site_load(SNCCL_PROFILES, config));
	const struct user *user = user_find(USER_PATIENCE_MS);

	cluster = cluster ?: getenv("SLURM_CLUSTER_NAME");
	reading->cluster = cluster_word(cluster ?: plugstack.cluster);
	PUSH(settings, "on");
	EACH(setting, settings)
		if (user)
			strings_add_once(&reading->folders, record_folder(*setting, user));
}

static struct verdict read_record(struct reading *reading, bool running)
{
	*reading = (struct reading){ reading->job, reading->step, clock_wall_ms(), reading->folders,
				     .cluster = reading->cluster };
	reading_from_record(reading);
	return verdict_of(reading, running);
}

/* Slurm's own number for a job of this user's that is running, or NULL. */
static const char *running_job(const char *id)
{
	struct strings argv =
		text_split("squeue --noheader --me --states=RUNNING --format=%A", " ");
	struct strings lines;
	const char *error;

	PUSH(argv, fmt("--jobs=%s", id));
	return child_run(argv, "SQUEUE_", SQUEUE_PATIENCE_MS, &lines, &error) && lines.n ?
		       lines.at[0] :
		       NULL;
}

/* The agents report every change, so to look now is to wait until each has looked once more. */
static struct verdict look(struct reading *reading, bool local, bool ras)
{
	int64_t deadline = clock_ms() + LOOK_MS;
	struct verdict verdict = read_record(reading, false);
	const char *job =
		local && (ras || verdict_is_open(&verdict)) ? running_job(verdict.id) : NULL;

	if (!job) {
		verdict.remark = ras ? "not asked, as the job is not running" : NULL;
		return verdict;
	}
	verdict = verdict_of(reading, true);
	if (ras) {
		struct findings findings = { 0 };
		const char *remark = ras_ask(job, &verdict, &findings);

		verdict = read_record(reading, true);
		verdict_add(&verdict, findings);
		verdict.remark = remark;
		return verdict;
	}
	while (!verdict_explains(&verdict) && verdict_is_open(&verdict) && clock_left(deadline) &&
	       !text_equal(getenv("SLURM_JOB_ID"), job)) {
		show_progress("Looking at the running job...");
		poll(NULL, 0, READ_EVERY_MS);
		verdict = read_record(reading, true);
	}
	show_progress("");
	return verdict;
}

static enum exit_code refuse_unknown(const struct reading *reading)
{
	const char *job = reading->step ? fmt("step %s.%s", reading->job, reading->step) :
					  fmt("job %s", reading->job);

	if (reading->newer)
		return cli_error("a later release of snccl wrote the record of %s; use that one",
				 job);
	if (reading->elsewhere)
		return cli_error("nothing is recorded of %s on this cluster; try --cluster=%s", job,
				 reading->elsewhere);
	if (!reading->cluster)
		return cli_error("the log has no line of %s", job);
	return cli_error(
		"nothing is recorded of %s in %s%s; a job leaves nothing there if it is another user's, has no GPUs or ends well on one node, or if snccl observes or has \"record = off\"; \"journalctl -t snccl | snccl why JOB -\" reads syslog",
		job, strings_join(reading->folders, " or "),
		reading->skipped ? fmt(", but for %s",
				       text_counted(reading->skipped, "torn or foreign line")) :
				   "");
}

static enum exit_code run(char **argv)
{
	const char *cluster = NULL, *node = NULL;
	bool json = false, ras = false;
	const struct cli_option options[] = { { "json", .flag = &json },
					      { "ras", .flag = &ras },
					      { "cluster", 'M', .value = &cluster },
					      { "node", .value = &node },
					      { 0 } };
	struct strings operands = cli_parse(argv, options);
	struct reading reading = { .now = clock_wall_ms() };
	const char *error;

	if (node) {
		ras_serve(node);
		return EXIT_FINE;
	}
	if (operands.n < 2)
		find_record(&reading, cluster);
	else if (ras)
		return cli_error(
			"--ras asks a running job of your own, and does not go with a log");

	const char *job = operands.n		 ? operands.at[0] :
			  getenv("SLURM_JOB_ID") ?:
						   record_latest_job(&reading);
	if (!job)
		return cli_error("no job of yours is recorded in %s",
				 strings_join(reading.folders, " or "));
	if (!reading_open(&reading, job))
		return cli_error("\"%s\" is no job; write one as 1234, 1234.0, 1234_7 or 1234+1",
				 job);
	if (operands.n > 1 && !lines_read_files(operands.at + 1, reading_take, &reading, &error))
		return cli_refuse(error);

	struct verdict verdict =
		operands.n > 1 ? verdict_of(&reading, false) : look(&reading, !cluster, ras);
	if (!verdict.focus && (!verdict.running || reading.step))
		return refuse_unknown(&reading);
	(json ? verdict_print_json : verdict_print)(&verdict, stdout);
	return verdict.causes.n ? EXIT_PROBLEMS : EXIT_FINE;
}

const struct command why_command = { "why", "Say why a job failed, hangs or was slow", help, run };

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The observer of ranks. It looks at each once a second, and when one ends. Searching for them
 * costs more and can block, so a thread does that, and ever more seldom.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "agent/observer.h"
#include "probe/process.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/timed_call.h"

#define LOOK_EVERY_MS 1000
#define SEARCH_PATIENCE_MS 100
#define SEARCH_EVERY_MS 2000
#define SEARCH_AGAIN_MS 10000 /* once it has found some */

/* After a step's first moments, searching takes at most one part in so many of a core. */
#define SEARCH_SHARE 2500

struct watched {
	struct rank rank;
	int task; /* its PID */
	uint64_t gpus;
	int folder; /* in /proc, or -1 */
	int pidfd;
	long sleeps;	      /* its count, while it waits in the kernel */
	int64_t sleeps_since; /* 0 unless it does */
	char oom_file[384];
	long oom_kills[2]; /* at the last two searches, as a large process is slow to die */
};

struct search {
	struct arena arena;
	struct timed_call *call; /* NULL once its result has been taken */
	VEC(int) tasks;
	struct holders known;
	struct holders found;
	const struct inventory *inventory;
	uint64_t gpus; /* those in use, and afterwards those of them that are lost */
	int64_t cpu_ms;
};

struct rank_watch {
	struct observer observer;
	VEC(struct watched); /* with room for MOST_RANKS_OF_A_NODE */
	struct search search;
	int64_t started;
	int64_t search_due;
	int64_t look_due;
	bool changed; /* since the last report */
};

static bool is_alive(const struct watched *process)
{
	return process->rank.status == STATUS_RUNNING;
}

static struct watched *watched_by_pid(const struct rank_watch *watch, int pid)
{
	EACH(process, *watch)
		if (process->rank.pid == pid)
			return process;
	return NULL;
}

static struct watched *add(struct rank_watch *watch, struct rank rank, int task)
{
	if (watch->n == MOST_RANKS_OF_A_NODE)
		return NULL;
	rank.status = STATUS_RUNNING;
	watch->at[watch->n++] = (struct watched){ rank, task, .folder = -1, .pidfd = -1 };
	return LAST(*watch);
}

static void set_trouble(struct rank_watch *watch, struct rank *rank, enum rank_trouble trouble,
			int64_t since, const char *detail)
{
	if (rank->trouble == trouble || rank->trouble == RANK_GPU_LOST)
		return;
	if (rank->trouble == RANK_STOPPED)
		rank->resumed = since;
	rank->trouble = trouble;
	rank->since = since;
	snprintf(rank->detail, sizeof(rank->detail), "%s", detail);
	watch->changed = true;
}

/* Ranks may share a cgroup, and each kill there accounts for one of them. */
static void end(struct rank_watch *watch, struct watched *process, int status)
{
	bool killed = status == SIGNALLED(SIGKILL);

	process->rank.status = status;
	process->rank.ended = process->rank.ended ?: clock_ms();
	close(process->folder);
	close(process->pidfd);
	process->folder = process->pidfd = -1;
	watch->changed = true;
	if ((!killed && status != STATUS_UNSEEN) || process->rank.role == PROCESS_LAUNCHER ||
	    oom_kills(process->oom_file) <= process->oom_kills[0])
		return;
	set_trouble(watch, &process->rank, RANK_OOM_KILLED, process->rank.ended, "");
	EACH(other, *watch)
		if (killed && text_equal(other->oom_file, process->oom_file))
			other->oom_kills[0]++;
}

/* A checkpoint waits in the kernel too, but is woken again and again. */
static void look_at(struct rank_watch *watch, struct watched *process, int64_t now)
{
	struct process_state state = process_state(process->folder, process->pidfd);
	long sleeps = state.letter == 'D' ? process_sleeps(process->folder) : -1;

	if (sleeps != process->sleeps || !process->sleeps_since)
		process->sleeps_since = sleeps < 0 ? 0 : now;
	process->sleeps = sleeps;
	if (state.letter == 'X') {
		end(watch, process, state.status < 0 ? STATUS_UNSEEN : state.status);
	} else if (process->sleeps_since && now - process->sleeps_since >= RANK_TIE_MS) {
		const char *function = sysfs_text_at(process->folder, "wchan");

		set_trouble(watch, &process->rank, RANK_BLOCKED, process->sleeps_since,
			    text_equal(function, "0") ? "" : function);
	} else if (process->rank.role != PROCESS_LAUNCHER) {
		set_trouble(watch, &process->rank, state.letter == 'T' ? RANK_STOPPED : RANK_FINE,
			    now, "");
	}
}

static void follow(struct rank_watch *watch, struct watched *process)
{
	const char *oom_file = process_oom_file(process->rank.pid);
	bool moved = !text_equal(oom_file, process->oom_file);
	long kills = oom_kills(oom_file);

	if (process->folder < 0) {
		if (!watch->observer.news)
			watch->observer.news = epoll_create1(EPOLL_CLOEXEC);
		process->folder = open(fmt("/proc/%d", process->rank.pid), O_PATH | O_CLOEXEC);
		if (process->folder < 0 && errno == ENOENT && process->task != process->rank.pid)
			end(watch, process, STATUS_UNSEEN);
		/* Nothing else would close it, and it asks for samples until then. */
		process->pidfd = process->folder < 0 ? -1 : process_watch(process->rank.pid);
		epoll_ctl(watch->observer.news, EPOLL_CTL_ADD, process->pidfd,
			  &(struct epoll_event){ .events = EPOLLIN });
	}
	/* That of a process which is ending is no longer its own. */
	if (moved && *process->oom_file && process_state(process->folder, -1).letter == 'X')
		return;
	snprintf(process->oom_file, sizeof(process->oom_file), "%s", oom_file);
	process->oom_kills[0] = moved ? kills : MAX(process->oom_kills[0], process->oom_kills[1]);
	process->oom_kills[1] = kills;
}

static void search_tasks(void *data)
{
	struct search *search = data;
	struct arena *outer = mem_use(&search->arena);
	uint64_t lost = 0;
	clock_t before = clock();

	EACH(task, search->tasks)
		ranks_find(*task, search->known, &search->found);
	if (search->inventory)
		EACH(gpu, search->inventory->gpus)
			if (gpu_set_has(search->gpus, gpu->index) && pci_is_lost(gpu->pci.address))
				lost |= (uint64_t)1 << gpu->index;
	search->gpus = lost;
	search->cpu_ms = (clock() - before) / (CLOCKS_PER_SEC / 1000);
	mem_use(outer);
}

static void start_search(struct rank_watch *watch, const struct scene *scene)
{
	struct search before = watch->search;
	struct search *search = &watch->search;

	*search = (struct search){ .inventory = scene->node.inventory };

	struct arena *outer = mem_use(&search->arena);
	EACH(process, *watch) {
		search->gpus |= process->gpus & scene->setup->step.gpu_indexes;
		if (process->task == process->rank.pid && is_alive(process))
			PUSH(search->tasks, process->task);
	}
	EACH(holder, before.found) {
		PUSH(search->known, *holder);
		LAST(search->known)->identity = text_copy(holder->identity);
	}
	mem_free(&before.arena);
	search->call = timed_call_start(search_tasks, search);
	mem_use(outer);
}

/* Slurm's number holds for the one rank of a task, unless the task is a launcher's daemon. */
static int number_of(const struct holder *holder, const struct watched *task,
		     const struct rank_watch *watch, const struct job_step *step)
{
	size_t siblings = 0;

	EACH(other, watch->search.found)
		siblings += other->task == holder->task;
	if (holder->number >= 0 || siblings > 1 || step->options.daemons ||
	    text_equal(step_variable(step, "SLURM_STEP_NUM_TASKS"), "1"))
		return holder->number;
	return task->rank.number;
}

/* A rank that starts takes the place of any that has ended with its number, or of them all. */
static void forget_ended(struct rank_watch *watch, int number)
{
	bool some_live = false;

	EACH(process, *watch)
		some_live |= process->rank.role == PROCESS_RANK && is_alive(process);
	KEEP(process, *watch,
	     is_alive(process) || process->task == process->rank.pid ||
		     (some_live && watch->n < MOST_RANKS_OF_A_NODE &&
		      (number < 0 ? process->rank.status : process->rank.number != number)));
}

static void take_holder(struct rank_watch *watch, const struct holder *holder,
			const struct job_step *step)
{
	struct watched *task = watched_by_pid(watch, holder->task);
	struct watched *process = watched_by_pid(watch, holder->pid);
	int number = number_of(holder, task, watch, step);

	if (process && (!is_alive(process) || process->rank.role == PROCESS_RANK))
		return;
	if (!process) {
		task->rank.role = PROCESS_LAUNCHER;
		forget_ended(watch, number);
		process = add(watch, (struct rank){ .pid = holder->pid }, holder->task);
	}
	if (!process)
		return;
	process->rank.role = PROCESS_RANK;
	process->rank.number = number;
	process->rank.world = holder->world;
	process->rank.has_no_ports = holder->has_no_ports;
	process->gpus = holder->gpus;
	watch->changed = true;
}

static void take_search(struct rank_watch *watch, const struct scene *scene, int64_t now)
{
	struct search *search = &watch->search;
	int64_t age = now - watch->started;
	int64_t pause = search->found.n ? SEARCH_AGAIN_MS : SEARCH_EVERY_MS;

	search->call = NULL;
	/* What looked like a rank may have turned out to be a launcher. */
	EACH(process, *watch)
		EACH(holder, search->found)
			if (holder->parent == process->rank.pid)
				process->rank.role = PROCESS_LAUNCHER;
	EACH(holder, search->found)
		take_holder(watch, holder, &scene->setup->step);
	EACH(process, *watch) {
		if (is_alive(process))
			follow(watch, process);
		if (process->gpus & search->gpus)
			EACH(gpu, search->inventory->gpus)
				if (gpu_set_has(process->gpus & search->gpus, gpu->index))
					set_trouble(watch, &process->rank, RANK_GPU_LOST, now,
						    gpu->pci.address);
	}
	watch->search_due = now + MIN(age / 4, MAX(pause, search->cpu_ms * SEARCH_SHARE));
}

static void search_briefly(struct rank_watch *watch, const struct scene *scene, int64_t now)
{
	if (!watch->search.call)
		start_search(watch, scene);
	if (timed_call_wait(watch->search.call, clock_ms() + SEARCH_PATIENCE_MS))
		take_search(watch, scene, now);
}

static void look(struct rank_watch *watch, int64_t now)
{
	EACH(process, *watch)
		if (process->folder >= 0)
			look_at(watch, process, now);
}

static void report(struct rank_watch *watch, struct observation *seen)
{
	EACH(process, *watch)
		PUSH(seen->ranks, process->rank);
	seen->time = clock_ms();
	watch->changed = false;
}

static void sample(struct observer *self, const struct scene *scene, struct observation *seen)
{
	struct rank_watch *watch = (struct rank_watch *)self;
	int64_t now = clock_ms();

	look(watch, now);
	if (now >= watch->look_due) {
		/* A launcher may have started its ranks again. */
		if (now >= watch->search_due || watch->changed)
			search_briefly(watch, scene, now);
		if (watch->changed)
			report(watch, seen);
		watch->look_due = now + LOOK_EVERY_MS;
	}
	self->due = watch->look_due;
}

static void hear(struct observer *self, const struct task_news *news)
{
	struct rank_watch *watch = (struct rank_watch *)self;
	struct watched *task = watched_by_pid(watch, news->pid);
	int number = news->event == TASK_STARTS ? news->rank : -1;
	struct rank rank = { number < 0 ? PROCESS_LAUNCHER : PROCESS_TASK, news->pid,
			     .number = number };
	int status = shell_status(news->status);

	if (!(task = task ?: add(watch, rank, news->pid)) || news->event != TASK_ENDED)
		return;
	look(watch, clock_ms());
	if (task->rank.status != status)
		end(watch, task, status);

	/* A shell that has started one rank passes on the signal that ended it. */
	VEC(struct watched *) ranks = { 0 };
	EACH(process, *watch)
		if (process->task == news->pid && process != task)
			PUSH(ranks, process);
	if (ranks.n == 1 && ranks.at[0]->rank.status == STATUS_UNSEEN && status > SIGNALLED(0) &&
	    task->rank.ended - ranks.at[0]->rank.ended < RANK_TIE_MS)
		ranks.at[0]->rank.status = status;
}

static void finish(struct observer *self, const struct scene *scene, struct observation *seen)
{
	struct rank_watch *watch = (struct rank_watch *)self;

	look(watch, clock_ms());
	if (seen->failed && watch->search.found.n)
		search_briefly(watch, scene, clock_ms());
	/* Slurm signals all of a task's processes, and those with a GPU are the slowest to die. */
	EACH(process, *watch) {
		int task = watched_by_pid(watch, process->task)->rank.status;
		bool signalled = task == SIGNALLED(SIGTERM) || task == SIGNALLED(SIGKILL);

		if (is_alive(process))
			end(watch, process, signalled ? task : STATUS_LEFT);
	}
	report(watch, seen);
}

struct observer *ranks_start(const struct scene *scene)
{
	struct rank_watch *watch = NEW(struct rank_watch);

	if (!scene->setup->watches)
		return NULL;
	watch->at = NEW_N(struct watched, MOST_RANKS_OF_A_NODE);
	watch->started = clock_ms();
	watch->look_due = watch->started + FIRST_SAMPLE_MS;
	watch->observer = (struct observer){ watch->look_due, sample, finish, .hear = hear };
	watch->changed = true;
	return &watch->observer;
}

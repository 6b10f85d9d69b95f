// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names the ranks to blame for a step that has failed or may hang, by how and when each ended. One
 * rank's trouble ends all the others, and after a hang the victims die first, so where the evidence
 * fits a victim as well, it names nobody.
 */
#include <signal.h>
#include <sys/param.h>

#include "util/clock.h"
#include "util/hostlist.h"
#include "watch/rank_groups.h"

/* Ranks that meet the same bug, or the same timeout, can be this far apart. */
#define SAME_CAUSE_MS 60000

/* A shorter wait for a disk can be part of a checkpoint. */
#define LONG_WAIT_MS 30000

/* How much an end says of the rank itself, in rising order. */
enum weight {
	WELL,
	TORN_DOWN, /* as launchers and Slurm end ranks, or not at all */
	UNSEEN,
	GAVE_UP, /* as an exception and PyTorch's watchdog do, in victims too */
	OWN_CODE,
	VIOLENT,
};

static enum weight weight_of(const struct rank_group *group)
{
	switch (group->first.status) {
	case 0:
		return WELL;
	case STATUS_RUNNING:
	case STATUS_LEFT:
	case SIGNALLED(SIGHUP):
	case SIGNALLED(SIGINT):
	case SIGNALLED(SIGTERM):
	case SIGNALLED(SIGUSR1):
	case SIGNALLED(SIGUSR2):
		return TORN_DOWN;
	case STATUS_UNSEEN:
		return UNSEEN;
	case 1:
	case SIGNALLED(SIGABRT):
		return GAVE_UP;
	default:
		return group->first.status > SIGNALLED(0) &&
				       group->first.status <= SIGNALLED(SIGSYS) ?
			       VIOLENT :
			       OWN_CODE;
	}
}

static bool failed_by_itself(const struct rank_group *group)
{
	return weight_of(group) == GAVE_UP || weight_of(group) == OWN_CODE;
}

static struct rank_groups ended_with(struct rank_groups groups, int status)
{
	return GROUPS_WHERE(group, groups, group->first.status == status);
}

/* Ranks that handle a cancel exit in their own time, but none of them ends like this. */
static bool were_waiting(struct rank_groups groups)
{
	return ended_with(groups, SIGNALLED(SIGABRT)).n ||
	       GROUPS_WHERE(group, groups, weight_of(group) == TORN_DOWN).n;
}

/* Several groups as one, which is like the first of them to end. */
static struct rank_group merged(struct rank_groups groups)
{
	struct rank_group all = { .first.ended = NEVER, .one_node = true };
	struct strings numbers = { 0 };
	struct strings nodes = { 0 };
	const char *error;
	bool listed = true;

	EACH(group, groups) {
		all.first = group->first.ended < all.first.ended ? group->first : all.first;
		all.last = MAX(all.last, group->last);
		all.one_node &= group->one_node && text_equal(group->nodes, groups.at->nodes);
		listed &= group->nodes && hostlist_expand(group->nodes, &nodes, &error);
		if (group->numbers)
			PUSH(numbers, group->numbers);
	}
	all.count = groups_count(groups);
	all.numbers = numbers.n == groups.n ? strings_join(numbers, ",") : NULL;
	all.nodes = listed && nodes.n ? hostlist_brief(nodes) : NULL;
	return all;
}

static struct finding blame(enum finding_code code, struct rank_group culprits, const char *what,
			    const char *effect)
{
	const char *who = culprits.count > 1 ? fmt("%d ranks", culprits.count) :
					       fmt("the rank with PID %d", culprits.first.pid);

	/* A task may be a launcher whose ranks were never seen, and which numbers them otherwise.
	 */
	if (culprits.numbers)
		who = fmt("%srank%s %s", culprits.first.role == PROCESS_TASK ? "Slurm's " : "",
			  culprits.count > 1 ? "s" : "", culprits.numbers);
	return (struct finding){ code, culprits.nodes, fmt("%s %s", who, what), .effect = effect };
}

static const char *fate_at(struct rank_group group, const char *word, int64_t time)
{
	return fmt("%s %s %s", rank_fate(&group.first, group.count > 1), word,
		   timestamp_text(time / 1000));
}

static void find_struck(struct rank_groups ranks, struct findings *found)
{
	struct rank_group killed =
		merged(GROUPS_WHERE(group, ranks, group->first.trouble == RANK_OOM_KILLED));

	EACH(group, ranks)
		if (group->first.trouble == RANK_GPU_LOST) {
			PUSH(*found, blame(FINDING_GPU_LOST, *group,
					   fate_at(*group, "by", group->first.since), NULL));
			PUSH(LAST(*found)->devices, text_copy(group->first.detail));
		}
	if (killed.count && !found->n)
		PUSH(*found, blame(FINDING_RANK_OOM, killed,
				   fate_at(killed, "at", killed.first.ended), NULL));
}

/* Suspending a job stops all of its ranks, which then go on at slightly different times. */
static void find_held(struct rank_groups ranks, enum rank_trouble trouble, struct findings *found)
{
	struct rank_group failed = merged(GROUPS_WHERE(group, ranks, weight_of(group) > UNSEEN));
	struct rank_group held = merged(GROUPS_WHERE(
		group, ranks,
		group->first.trouble == trouble && group->first.since < failed.first.ended &&
			(group->first.status || failed.count) &&
			group->first.ended - group->first.since >= RANK_TIE_MS));
	bool is_long = held.count && held.first.ended - held.first.since >= LONG_WAIT_MS;
	bool few = held.count && 2 * held.count <= groups_count(ranks);

	if (trouble == RANK_STOPPED)
		few &= 2 * groups_count(
				   GROUPS_WHERE(group, ranks,
						group->first.trouble == RANK_STOPPED ||
							group->first.resumed > held.first.since)) <=
		       groups_count(ranks);
	if (found->n || !(few || (trouble == RANK_BLOCKED && is_long)))
		return;
	PUSH(*found, blame(trouble == RANK_STOPPED ? FINDING_RANK_STOPPED : FINDING_RANK_BLOCKED,
			   held, fate_at(held, "since", held.first.since), NULL));
	if (trouble == RANK_BLOCKED && !is_long &&
	    !GROUPS_WHERE(group, ranks, failed_by_itself(group)).n)
		LAST(*found)->severity = SEVERITY_NOTE;
}

/* The first ranks to end badly, of which the suspects have the end that says the most. */
struct wave {
	struct rank_group suspects;
	enum weight weight;
	int count;
	bool led;		  /* one suspect ended before every other rank was seen to */
	struct rank_groups later; /* they went on without the suspects */
};

static struct wave first_wave(struct rank_groups ranks)
{
	struct rank_groups bad = GROUPS_WHERE(
		group, ranks, group->first.status && group->first.status != STATUS_RUNNING);
	int64_t start = merged(bad).first.ended;
	struct wave wave = { 0 };

	KEEP(group, bad, group->first.ended - RANK_TIE_MS <= start);
	EACH(group, bad)
		wave.weight = MAX(wave.weight, weight_of(group));
	wave.count = groups_count(bad);
	wave.suspects = merged(GROUPS_WHERE(group, bad, weight_of(group) == wave.weight));
	wave.led = !ended_with(bad, STATUS_LEFT).n &&
		   groups_count(GROUPS_WHERE(group, ranks,
					     group->first.ended <= wave.suspects.last)) == 1;
	wave.later = GROUPS_WHERE(group, ranks, group->last - RANK_TIE_MS > wave.suspects.last);
	return wave;
}

static bool is_cause(const struct wave *wave, int total)
{
	const struct rank_group *suspects = &wave->suspects;
	int status = suspects->first.status;
	int later = groups_count(wave->later);
	/* Slurm and launchers send SIGKILL and SIGTERM to those that are left, whatever the cause.
	 */
	bool spreads = wave->weight > UNSEEN && status != SIGNALLED(SIGKILL);
	int64_t again = merged(ended_with(wave->later, status)).first.ended;

	if (!suspects->count || 2 * suspects->count > total ||
	    (!suspects->one_node && wave->weight < VIOLENT) ||
	    (spreads && again - SAME_CAUSE_MS < suspects->last))
		return false;
	if (wave->weight == VIOLENT)
		return spreads || later || wave->led;
	if (wave->weight == OWN_CODE)
		return later || (wave->led && suspects->first.role == PROCESS_RANK);
	if (wave->weight == UNSEEN || status == SIGNALLED(SIGABRT))
		return later > wave->count || (spreads && again != NEVER);
	if (wave->weight == GAVE_UP)
		return were_waiting(wave->later) || later > wave->count;
	/* After a cancel, some ranks take seconds longer than others to free their memory. */
	return ended_with(wave->later, SIGNALLED(SIGABRT)).n ||
	       ended_with(wave->later, STATUS_RUNNING).n ||
	       (were_waiting(wave->later) &&
		merged(wave->later).last - suspects->last > SAME_CAUSE_MS);
}

static const char *others_went_on(struct rank_groups later, int64_t since)
{
	return later.n ? fmt("the others went on for %lld s",
			     (long long)(merged(later).last - since) / 1000) :
			 "the others ended after it";
}

static void find_first(struct rank_groups ranks, bool cut_off, struct findings *found)
{
	struct wave wave = first_wave(ranks);
	struct rank_groups aborted = ended_with(ranks, SIGNALLED(SIGABRT));
	struct rank_group done = merged(ended_with(ranks, 0));
	struct rank_group first = wave.suspects;

	/* A rank that has run out of data ends well, and leaves the others to their timeout. */
	if (done.count && done.one_node && done.count <= groups_count(aborted) &&
	    done.last + RANK_TIE_MS < first.first.ended) {
		first = done;
		wave = (struct wave){ .later = aborted };
	} else if (!is_cause(&wave, groups_count(ranks))) {
		return;
	}
	first.first.trouble = RANK_FINE;
	if (wave.weight == VIOLENT || !cut_off)
		PUSH(*found, blame(first.first.status > SIGNALLED(0) ? FINDING_RANK_KILLED :
								       FINDING_RANK_EXITED,
				   first, fate_at(first, "at", first.first.ended),
				   others_went_on(wave.later, first.last)));
}

static void find_survivors(struct rank_groups ranks, struct findings *found)
{
	struct rank_groups gave_up = GROUPS_WHERE(group, ranks, failed_by_itself(group));
	struct rank_group crowd = merged(gave_up);
	struct rank_groups alive =
		GROUPS_WHERE(group, ranks, group->last - RANK_TIE_MS > crowd.last);
	struct rank_group few = merged(alive);

	if (!few.count || few.first.number < 0 ||
	    few.count * (few.one_node ? 1 : 4) > crowd.count ||
	    !(were_waiting(gave_up) || were_waiting(alive)))
		return;
	PUSH(*found,
	     blame(FINDING_RANK_OUTLIVED, few,
		   fmt("%s still alive %lld s after %s %s at %s", few.count > 1 ? "were" : "was",
		       (long long)(few.last - crowd.last) / 1000,
		       text_counted(crowd.count, "other rank"),
		       rank_fate(&crowd.first, crowd.count > 1),
		       timestamp_text(crowd.first.ended / 1000)),
		   "after a hang, the ranks that wait give up first"));
}

bool cuts_ranks_off(enum finding_code code)
{
	return code == FINDING_LINK_DOWN || code == FINDING_LINK_FLAPPED ||
	       code == FINDING_LINK_VANISHED || code == FINDING_NODE_UNREACHABLE ||
	       code == FINDING_SWITCH_SUSPECTED || code == FINDING_GID_CHANGED;
}

/* Where some hold a GPU and have a number, the other processes count only by their own trouble. */
static struct rank_groups ranks_among(struct rank_groups groups, int64_t now)
{
	struct rank_groups holders = GROUPS_WHERE(group, groups, group->first.role == PROCESS_RANK);
	bool numbered = GROUPS_WHERE(group, holders, group->first.number >= 0).n;
	struct rank_groups ranks = GROUPS_WHERE(
		group, groups,
		group->first.trouble ||
			(group->first.role == PROCESS_RANK && group->first.number >= -!numbered) ||
			(group->first.role == PROCESS_TASK &&
			 (!holders.n || failed_by_itself(group))));

	EACH(group, ranks)
		if (group->first.status == STATUS_RUNNING)
			group->first.ended = group->last = now;
	return ranks;
}

struct findings culprit_find(struct rank_groups groups, int64_t now, struct finding_set codes)
{
	struct rank_groups ranks = ranks_among(groups, now);
	/* Ray kills workers that it no longer needs. */
	bool ends_tell = GROUPS_WHERE(group, ranks, group->first.number >= 0).n ||
			 GROUPS_WHERE(group, groups, failed_by_itself(group)).n;
	struct findings found = { 0 };
	bool cut_off = false;

	for (enum finding_code code = 0; code < FINDING_COUNT; code++)
		cut_off |= codes.has[code] && cuts_ranks_off(code);
	find_struck(ranks, &found);
	find_held(ranks, RANK_STOPPED, &found);
	find_held(ranks, RANK_BLOCKED, &found);
	if (!found.n && ends_tell)
		find_first(ranks, cut_off, &found);
	if (!found.n && !cut_off)
		find_survivors(ranks, &found);
	return found;
}

// SPDX-License-Identifier: MIT
#include "model/findings/history.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/findings/thresholds.h"
#include "model/findings/wording.h"
#include "model/sample/cgroup.h"

void finding_history_push(struct finding_history *history, const struct interval *interval)
{
	struct examined_interval *intervals = history->intervals;

	findings_free(&intervals[FINDING_HISTORY - 1].found);
	memmove(intervals + 1, intervals, (FINDING_HISTORY - 1) * sizeof(*intervals));
	intervals[0].found = findings_examine(interval);
	intervals[0].elapsed_s = seconds(interval->elapsed_ns);
	history->count = MIN(history->count + 1, FINDING_HISTORY);
}

void finding_history_free(struct finding_history *history)
{
	for (size_t age = 0; age < history->count; age++)
		findings_free(&history->intervals[age].found);
	history->count = 0;
}

static bool wins_vote(const struct finding_history *history, const struct finding *finding)
{
	size_t repeat_before = 0;

	for (size_t age = 0; age < history->count; age++) {
		const struct finding *match =
			findings_find(&history->intervals[age].found, finding);

		if (match && (match->conclusive || age < repeat_before))
			return true;
		if (match)
			repeat_before = age + FINDING_VOTERS;
	}
	return false;
}

/*
 * Whether the machine stayed overloaded while no finding that explains the queue was confirmed. A
 * hog may have a different victim in each interval. Each victim's finding then supersedes
 * overloaded but is never confirmed, so without this check nothing at all would be shown.
 */
static bool overload_stays_unexplained(const struct finding_history *history)
{
	for (size_t age = 0; age < FINDING_VOTERS; age++) {
		const struct findings *found = &history->intervals[age].found;
		bool overloaded = found->superseded;

		for (size_t i = 0; i < found->count; i++) {
			const struct finding *finding = &found->items[i];

			if (finding->queue_role == QUEUE_EXPLAINED && wins_vote(history, finding))
				return false;
			overloaded |= finding->queue_role == QUEUE_REPORTED;
		}
		if (!overloaded)
			return false;
	}
	return true;
}

bool finding_history_confirms(const struct finding_history *history, const struct finding *finding)
{
	return wins_vote(history, finding) ||
	       (finding->queue_role == QUEUE_REPORTED && overload_stays_unexplained(history));
}

const struct finding *finding_history_last_resort(const struct finding_history *history)
{
	return overload_stays_unexplained(history) ? history->intervals[0].found.superseded : NULL;
}

static void add_recent(struct findings *recent, const struct finding_history *history,
		       const struct finding *finding, double age_s)
{
	struct finding *newer = findings_find(recent, finding);

	if (newer) {
		newer->cost_s += finding->cost_s;
		newer->culprits_cost_s += finding->culprits_cost_s;
	} else if (history->count == 1 || finding_history_confirms(history, finding)) {
		newer = ARRAY_APPEND(recent->items, recent->count);
		*newer = *finding;
		newer->age_s = age_s;
	}
}

static int current_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if ((a->age_s > 0) != (b->age_s > 0))
		return ORDER(a->age_s, b->age_s);
	return findings_costliest_first(a, b);
}

struct findings finding_history_recent(const struct finding_history *history)
{
	const struct finding *last_resort = finding_history_last_resort(history);
	struct findings recent = { 0 };
	double age_s = 0;

	if (last_resort)
		add_recent(&recent, history, last_resort, 0);
	for (size_t age = 0; age < history->count; age++) {
		const struct examined_interval *interval = &history->intervals[age];

		for (size_t i = 0; i < interval->found.count; i++)
			add_recent(&recent, history, &interval->found.items[i], age_s);
		age_s += interval->elapsed_s;
	}
	ARRAY_SORT(recent.items, recent.count, current_first);
	return recent;
}

/* One interval begins where the last ended, but for rounding. */
#define SAME_MOMENT_S 1e-6

enum {
	MOST_ENTRIES = 256,
	/*
	 * Past this many episodes, the last one is extended instead, across any gaps. The finding's
	 * figures and held_s still count only the intervals that showed it.
	 */
	MOST_EPISODES = 4096
};

/* The contender that the finding's sentence blames, or else its chief victim; "" if it has none. */
static const char *blamed_name(const struct finding *finding)
{
	if (finding->culprits.count)
		return finding->culprits.items[0].name;
	/* A quota is the same problem whichever of its cgroup's programs it holds back. */
	return finding->victims.count && !finding->cgroup[0] ? finding->victims.items[0].name : "";
}

/* @name is that of a process, or a cgroup's path. */
static bool is_still_busy(const struct interval *interval, const char *name)
{
	const struct task_table *table = &interval->tasks;
	uint64_t wanted_ns = 0;

	for (const struct task *task = table->tasks;
	     task < ARRAY_END(table->tasks, table->nr_tasks); task++)
		if (!strcmp(task_process_name(task), name) ||
		    (name[0] == '/' && cgroup_contains(name, task->cgroup)))
			wanted_ns += task->counters[THREAD_RUN_NS] + task->counters[THREAD_WAIT_NS];
	return (double)wanted_ns >= WAITER_SHARE * (double)interval->elapsed_ns;
}

/*
 * The entry that @finding continues, or NULL. A finding that blames a different contender is
 * normally a new incident, with a sentence of its own. But several contenders may take turns at
 * being the worst, so it does continue a recent entry whose contender is still busy.
 */
static struct logged_finding *find_incident(const struct finding_log *log,
					    const struct finding *finding,
					    const struct interval *interval)
{
	struct logged_finding *found = NULL;

	for (struct logged_finding *entry = log->entries;
	     entry < ARRAY_END(log->entries, log->nr_entries); entry++) {
		const char *blamed = blamed_name(&entry->finding);

		if (!findings_match(&entry->finding, finding))
			continue;
		if (!strcmp(blamed, blamed_name(finding)))
			return entry;
		if (!found && log->nr_intervals - entry->last_interval < FINDING_VOTERS &&
		    (!*blamed || !*blamed_name(finding) || is_still_busy(interval, blamed)))
			found = entry;
	}
	return found;
}

static struct logged_finding *add_finding(struct finding_log *log, const struct finding *finding,
					  const struct interval *interval)
{
	struct logged_finding *entry = find_incident(log, finding, interval);

	if (entry) {
		finding_add(&entry->finding, finding);
		finding_write_text(&entry->finding);
	} else {
		entry = ARRAY_APPEND(log->entries, log->nr_entries);
		entry->finding = *finding;
	}
	entry->last_interval = log->nr_intervals;
	return entry;
}

static void add_episode(struct logged_finding *entry, const struct episode *episode)
{
	struct episode *last = entry->episodes ? &entry->episodes[entry->nr_episodes - 1] : NULL;

	if (last && (episode->from_s <= last->to_s + SAME_MOMENT_S ||
		     entry->nr_episodes == MOST_EPISODES)) {
		last->to_s = episode->to_s;
		last->to_unix_s = episode->to_unix_s;
	} else {
		*ARRAY_APPEND(entry->episodes, entry->nr_episodes) = *episode;
	}
	entry->nr_intervals++;
}

/* Bursts too far apart to confirm each other still count, once they have cost enough. */
static bool keeps_coming_back(const struct logged_finding *entry, double elapsed_s)
{
	return entry->nr_intervals >= RECURRING_INTERVALS &&
	       entry->finding.cost_s >= MIN(RECURRING_COST_SHARE * elapsed_s, RECURRING_COST_S);
}

static int listed_first(const void *left, const void *right)
{
	const struct logged_finding *a = left, *b = right;

	if (a->listed != b->listed)
		return ORDER(b->listed, a->listed);
	return findings_costliest_first(&a->finding, &b->finding);
}

static void rank(struct finding_log *log, bool only_interval)
{
	log->count = 0;
	for (size_t i = 0; i < log->nr_entries; i++) {
		struct logged_finding *entry = &log->entries[i];

		entry->confirmed |= keeps_coming_back(entry, log->elapsed_s);
		entry->listed = entry->confirmed || only_interval;
		log->count += entry->listed;
	}
	ARRAY_SORT(log->entries, log->nr_entries, listed_first);
	while (log->nr_entries > MOST_ENTRIES)
		free(log->entries[--log->nr_entries].episodes);
	log->count = MIN(log->count, log->nr_entries);
}

static void log_finding(struct finding_log *log, const struct finding_history *history,
			const struct finding *finding, const struct interval *interval,
			const struct episode *episode)
{
	struct logged_finding *entry = add_finding(log, finding, interval);

	add_episode(entry, episode);
	entry->confirmed |= finding_history_confirms(history, finding);
}

void finding_log_add(struct finding_log *log, const struct finding_history *history,
		     const struct interval *interval, double from_s)
{
	const struct findings *found = &history->intervals[0].found;
	const struct finding *last_resort = finding_history_last_resort(history);
	const struct episode episode = { from_s, from_s + seconds(interval->elapsed_ns),
					 seconds(interval->first->realtime_ns),
					 seconds(interval->last->realtime_ns) };

	for (size_t i = 0; i < found->count; i++)
		log_finding(log, history, &found->items[i], interval, &episode);
	if (last_resort)
		log_finding(log, history, last_resort, interval, &episode);
	log->elapsed_s += seconds(interval->elapsed_ns);
	log->nr_intervals++;
	if (found->count || history->count == 2)
		rank(log, history->count == 1);
}

void finding_log_free(struct finding_log *log)
{
	for (size_t i = 0; i < log->nr_entries; i++)
		free(log->entries[i].episodes);
	free(log->entries);
	*log = (struct finding_log){ 0 };
}

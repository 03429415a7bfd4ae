// SPDX-License-Identifier: MIT
#include "model/findings/finding_log.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/findings/thresholds.h"
#include "model/findings/wording.h"

/* One interval begins where the last ended, but for rounding. */
#define SAME_MOMENT_S 1e-6

enum {
	MOST_ENTRIES = 256,
	/* Past this the last episode takes in the gaps too. The figures and held_s never do. */
	MOST_EPISODES = 4096
};

static struct logged_finding *add_finding(struct finding_log *log, const struct finding *finding)
{
	struct logged_finding *entry;

	for (entry = log->entries; entry < ARRAY_END(log->entries, log->nr_entries); entry++) {
		if (findings_match(&entry->finding, finding)) {
			finding_add(&entry->finding, finding);
			finding_write_text(&entry->finding);
			return entry;
		}
	}
	entry = ARRAY_APPEND(log->entries, log->nr_entries);
	entry->finding = *finding;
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
			const struct finding *finding, const struct episode *episode)
{
	struct logged_finding *entry = add_finding(log, finding);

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
		log_finding(log, history, &found->items[i], &episode);
	if (last_resort)
		log_finding(log, history, last_resort, &episode);
	log->elapsed_s += seconds(interval->elapsed_ns);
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

// SPDX-License-Identifier: MIT
#include "model/findings/finding_log.h"

#include <stdlib.h>

#include "base/memory.h"

/* One interval begins where the last ended, but for rounding. */
#define SAME_MOMENT_S 1e-6

static struct logged_finding *entry_for(struct finding_log *log, const struct finding *finding)
{
	struct logged_finding *entry;

	for (size_t i = 0; i < log->count; i++)
		if (findings_match(&log->entries[i].finding, finding))
			return &log->entries[i];
	for (entry = ARRAY_APPEND(log->entries, log->count);
	     entry > log->entries && entry[-1].finding.id > finding->id; entry--)
		entry[0] = entry[-1];
	*entry = (struct logged_finding){ .finding = *finding };
	return entry;
}

static void note(struct logged_finding *entry, const struct finding *finding, double from_s,
		 double to_s)
{
	struct episode *last;

	if (!entry->nr_episodes ||
	    (entry->nr_episodes < MAX_EPISODES &&
	     from_s > entry->episodes[entry->nr_episodes - 1].to_s + SAME_MOMENT_S))
		entry->episodes[entry->nr_episodes++] = (struct episode){ from_s, from_s };
	last = &entry->episodes[entry->nr_episodes - 1];
	entry->held_s += MAX(to_s - MAX(from_s, last->to_s), 0);
	last->to_s = to_s;
	/* An episode's last intervals are only partly its own, so stop rewording early. */
	if (last->to_s - last->from_s > 2 * entry->longest_s) {
		entry->longest_s = last->to_s - last->from_s;
		entry->finding = *finding;
	}
}

void finding_log_add(struct finding_log *log, const struct findings *findings, double from_s,
		     double to_s)
{
	for (size_t i = 0; i < findings->count; i++)
		note(entry_for(log, &findings->items[i]), &findings->items[i], from_s, to_s);
}

void finding_log_free(struct finding_log *log)
{
	free(log->entries);
	*log = (struct finding_log){ 0 };
}

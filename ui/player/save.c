// SPDX-License-Identifier: MIT
#include "ui/player/save.h"

#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "store/snapshot.h"
#include "ui/status.h"

#define PROGRESS_EVERY_NS (200 * NS_PER_MS)

struct file_name {
	char text[64];
};

static struct file_name unused_name(void)
{
	const time_t now = time(NULL);
	struct file_name name = { "" };
	char stem[40] = "schedtop";
	struct stat status;
	struct tm local;

	if (localtime_r(&now, &local))
		strftime(stem, sizeof(stem), "schedtop-%Y%m%d-%H%M%S", &local);
	TEXT_APPEND(name.text, "%s.json", stem);
	for (int copy = 2; !lstat(name.text, &status); copy++)
		snprintf(name.text, sizeof(name.text), "%s-%d.json", stem, copy);
	return name;
}

/* The newest first, since they matter most if not all will fit. Says whether they did. */
static bool gather(struct snapshot *snapshot, struct timeline *timeline, size_t first, size_t last)
{
	uint64_t due_ns = monotonic_ns() + PROGRESS_EVERY_NS;

	for (size_t at = last + 1; at > first && timeline_previous(timeline, &at);) {
		struct short_string progress = { "" };

		if (!snapshot_add(snapshot, timeline_sample(timeline, at), at))
			return false;
		if (monotonic_ns() < due_ns)
			continue;
		TEXT_APPEND(progress.text, "Saving: %zu samples", snapshot->nr_samples);
		status_announce(progress.text);
		due_ns = monotonic_ns() + PROGRESS_EVERY_NS;
	}
	return true;
}

void save_snapshot(const struct player *player)
{
	struct source *source = player->source;
	const size_t cursor = player->cursor.position;
	const size_t first = player->mark.position ? MIN(player->mark.position, cursor) - 1 : 0;
	/* A snapshot opens at its end, so that of a finished run ends where the user is looking. */
	const size_t last = source_is_growing(source) && !player->mark.position
				    ? source->timeline.end - 1
				    : MAX(player->mark.position, cursor);
	const struct file_name name = unused_name();
	struct snapshot snapshot;
	struct error error;
	bool whole_range;

	snapshot_init(&snapshot, &source->machine);
	whole_range = gather(&snapshot, &source->timeline, first, last) &&
		      (!player->mark.position || first >= source->timeline.begin);
	if (snapshot.nr_samples < 2)
		status_complain("The history holds no interval to save");
	else if (snapshot_write(&snapshot, &(struct destination){ .path = name.text }, &error))
		status_complain(error.message);
	else
		status_say("Saved %s%zu interval%s as %s", whole_range ? "" : "only the last ",
			   snapshot.nr_samples - 1, plural((double)snapshot.nr_samples - 1),
			   name.text);
	snapshot_free(&snapshot);
}

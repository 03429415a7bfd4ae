// SPDX-License-Identifier: MIT
#include "ui/player/save.h"

#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "store/snapshot.h"
#include "ui/status.h"

#define PROGRESS_EVERY_NS (200 * NS_PER_MS)
#define EXCERPT_S 300

struct file_name {
	char text[80];
};

static struct file_name unused_name(const char *suffix)
{
	const time_t now = time(NULL);
	struct file_name name = { "" };
	char stem[40] = "schedtop";
	struct stat status;
	struct tm local;

	if (localtime_r(&now, &local))
		strftime(stem, sizeof(stem), "schedtop-%Y%m%d-%H%M%S", &local);
	TEXT_APPEND(name.text, "%s%s", stem, suffix);
	for (int copy = 2; !lstat(name.text, &status); copy++)
		snprintf(name.text, sizeof(name.text), "%s-%d%s", stem, copy, suffix);
	return name;
}

static struct file_name recording_name(void)
{
	struct error unheard;

	return unused_name(output_check_compression(&unheard) ? ".jsonl" : ".jsonl.zst");
}

static void show_progress(uint64_t *due_ns, size_t nr_samples)
{
	struct short_string progress = { "" };

	if (monotonic_ns() < *due_ns)
		return;
	TEXT_APPEND(progress.text, "Saving: %zu samples", nr_samples);
	status_announce(progress.text);
	*due_ns = monotonic_ns() + PROGRESS_EVERY_NS;
}

/* The newest first, since they matter most if not all will fit. Says whether they did. */
static bool gather(struct snapshot *snapshot, struct timeline *timeline, size_t first, size_t last)
{
	uint64_t due_ns = monotonic_ns() + PROGRESS_EVERY_NS;

	for (size_t at = last + 1; at > first && timeline_previous(timeline, &at);) {
		const struct sample *sample = timeline_sample_to_copy(timeline, at);

		if (sample && !snapshot_add(snapshot, sample, at))
			return false;
		show_progress(&due_ns, snapshot->nr_samples);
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
	const struct file_name name = unused_name(".json");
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

static size_t excerpt_start(const struct player *player)
{
	struct timeline *timeline = &player->source->timeline;
	const struct frame *cursor = &player->cursor;

	if (player->mark.position)
		return MIN(player->mark.position, cursor->position) - 1;
	return MIN(timeline_find_time(timeline,
				      timeline_time_s(timeline, cursor->interval.last) - EXCERPT_S),
		   cursor->position - 1);
}

/* Gives how many samples it wrote, or -1. */
static long copy_samples(const struct player *player, const struct record_plan *plan,
			 struct error *error)
{
	struct timeline *timeline = &player->source->timeline;
	const size_t last = MAX(player->mark.position, player->cursor.position);
	struct record_run *record = record_open(plan, player->cursor.interval.machine, error);
	uint64_t due_ns = monotonic_ns() + PROGRESS_EVERY_NS;
	struct error ignored;
	long count = 0;

	if (!record)
		return -1;
	for (size_t at = excerpt_start(player); at <= last && count >= 0; at++) {
		struct sample *sample = timeline_sample_to_copy(timeline, at);

		if (sample)
			count = record_add(record, sample, error) ? -1 : count + 1;
		show_progress(&due_ns, (size_t)MAX(count, 0));
	}
	return record_close(record, count < 0 ? &ignored : error) ? -1 : count;
}

void save_excerpt(const struct player *player)
{
	const struct file_name name = recording_name();
	const struct record_plan plan = { .file.path = name.text };
	struct error error;
	const long count = player->cursor.position ? copy_samples(player, &plan, &error) : 0;

	if (count < 0) {
		status_complain(error.message);
	} else if (count < 2) {
		status_complain("The history holds no interval to save");
	} else {
		status_say("Saved %ld interval%s as %s", count - 1, plural((double)count - 1),
			   name.text);
	}
}

void save_toggle_recording(struct source *source)
{
	/* The recorder keeps a pointer to it. */
	static struct file_name name;
	struct error error;

	if (!source->live) {
		status_complain("This is a replay already; S saves a part of it");
	} else if (source->record) {
		if (source_end_record(source, &error))
			status_complain(error.message);
		else
			status_say("The recording has ended");
	} else {
		name = recording_name();
		if (source_begin_record(source, &(struct record_plan){ .file.path = name.text },
					&error))
			status_complain(error.message);
		else
			status_say("Recording to %s; w stops it", name.text);
	}
}

/* SPDX-License-Identifier: MIT */
/* Where samples come from. This machine, a file and a pipe all end up on a timeline. */
#ifndef SCHEDTOP_ENGINE_SOURCE_H
#define SCHEDTOP_ENGINE_SOURCE_H

#include <poll.h>

#include "engine/live.h"
#include "engine/record.h"
#include "engine/time_range.h"
#include "store/archive.h"

struct source {
	struct machine machine;
	struct timeline timeline;
	uint64_t iterations; /* how many intervals to take; 0 for all */
	bool ended;	     /* nothing more will be added */
	struct live *live;   /* NULL for a replay */
	struct archive archive;
	struct time_range range;   /* the part of a replay that is wanted */
	size_t first_position;	   /* of that part */
	uint64_t refresh_due_ns;   /* 0 unless a folder is being followed */
	struct record_run *record; /* owned; takes every live sample while the dashboard runs */
	bool record_failed;
};

/*
 * Both take a source that is all zeros, apart from its iterations and range. Call source_close()
 * even if they fail.
 */
int source_open_live(struct source *source, const struct live_plan *plan, struct error *error);
int source_open_replay(struct source *source, const char *const *paths, size_t nr_paths, int hz,
		       struct error *error);
/* If the source is a folder that a recorder is still writing, keep reading its new samples. */
void source_follow(struct source *source);
/* Records a live source from its latest sample on, until source_end_record(). */
int source_begin_record(struct source *source, const struct record_plan *plan, struct error *error);
int source_end_record(struct source *source, struct error *error);
/* Starts the launched command, if any. Call it once the output for the samples is open. */
int source_start(struct source *source, struct error *error);
/* Gives the exit status of a command that was launched, or 0. */
int source_close(struct source *source);

/*
 * Sleeps until the source has work, @also is ready, a signal comes or it is @until_ns; then does
 * the work, which may add samples. @also may be NULL.
 */
int source_wait(struct source *source, struct pollfd *also, uint64_t until_ns, struct error *error);
/* Ends a live run. It takes one last sample, so that the time since the previous one counts. */
int source_finish(struct source *source, struct error *error);

/* Whether new samples arrive as time passes, from this machine, a pipe or a folder. */
bool source_is_growing(const struct source *source);
/* Whether the source is a single snapshot, which the dashboard opens at its end. */
bool source_is_snapshot(const struct source *source);
/* Whether the source is a pipe that is still open. */
bool source_is_streaming(const struct source *source);
/* Whether there is input that could be read at once, and has not been yet. */
bool source_is_behind(const struct source *source);
/* How much of a file lies before @position, from 0 to 1. */
double source_progress(const struct source *source, size_t position);
/*
 * Whether the part of a replay that has been read lacks anything, and why. Samples that are lost at
 * its start or its end leave no interval with a gap, so a report has to ask this too.
 */
enum reason source_loss(const struct source *source);
/* Sets @error to the reason why the source held no interval. Returns -1. */
int source_explain_emptiness(const struct source *source, struct error *error);

#endif

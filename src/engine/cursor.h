/* SPDX-License-Identifier: MIT */
/*
 * A cursor stands on one interval of the timeline, and holds what is known there: the interval, the
 * findings and the comparison so far. Reports step one to the end, and the dashboard moves one
 * about. A step builds on the findings and the comparison of the previous interval. A seek works
 * them out again from the earlier samples, and gets the same result.
 */
#ifndef SCHEDTOP_ENGINE_CURSOR_H
#define SCHEDTOP_ENGINE_CURSOR_H

#include "engine/source.h"
#include "engine/timeline.h"
#include "model/compare/recorded.h"
#include "model/findings/history.h"
#include "model/groups/selection.h"

/* Set @timeline and @selection, and zero the other members. */
struct cursor {
	struct timeline *timeline;
	const struct selection *selection;

	size_t position; /* 0 until there is an interval */
	struct interval interval;
	struct findings findings;      /* those that hold, then those that lately did */
	struct comparison *comparison; /* from its start up to here; NULL if there is none */
	struct finding_history history;
};

/* Moves to the next interval. If there is none yet, it returns false and does not move. */
bool cursor_step(struct cursor *cursor);
/* Moves to the interval that ends at @position, or to the nearest one that exists. */
bool cursor_seek(struct cursor *cursor, size_t position);
void cursor_free(struct cursor *cursor);

/*
 * A part of the timeline, added up: a report's whole run, or what lies between the mark and the
 * cursor. Zero-initialise one.
 */
struct range {
	struct interval window;
	struct finding_log findings;
	double start_s; /* on the timeline */
};

/* Adds the interval that the cursor stands on. */
void range_add(struct range *range, const struct cursor *cursor);
/* Frees the contents. The range is then empty, and can be used again. */
void range_free(struct range *range);

/*
 * To drain a source is to run it to its end without the dashboard, for a report, a recording or a
 * diff. A callback returns 0 to go on, -1 for a failure, or DRAIN_ENOUGH to stop early.
 */
enum {
	DRAIN_ENOUGH = 1
};

typedef int (*sample_fn)(void *context, struct sample *sample, size_t position,
			 struct error *error);
typedef int (*interval_fn)(void *context, const struct cursor *cursor, struct error *error);

/*
 * These two call @each for every sample or interval in order, and drop the earlier samples from the
 * timeline as they go. They stop at the first failure, and fail if the source held no interval.
 * @label is for a progress bar, or NULL for none.
 */
int drain_samples(struct source *source, const char *label, sample_fn each, void *context,
		  struct error *error);
/* The cursor is left on the last interval. */
int drain_intervals(struct source *source, struct cursor *cursor, const char *label,
		    interval_fn each, void *context, struct error *error);

/*
 * Call after draining. If the end of the input is damaged or missing, this moves the cursor to an
 * empty interval that is marked as a gap, so that a report can show the loss. Returns whether it
 * did.
 */
bool cursor_step_into_lost_end(struct cursor *cursor, struct source *source);

/* Reads one run of a diff into @run, which must be zeroed. */
int drain_recorded_run(struct recorded_run *run, const char *path, const struct time_range *range,
		       int hz, const struct selection *selection, struct error *error);

#endif

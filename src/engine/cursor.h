/* SPDX-License-Identifier: MIT */
/*
 * A cursor stands on one interval of the timeline, and holds what is known there: the interval, the
 * findings and the comparison so far. Reports step one to the end, and the dashboard moves one
 * about. Stepping reuses the work of the step before. Seeking redoes it, with the same result.
 */
#ifndef SCHEDTOP_ENGINE_CURSOR_H
#define SCHEDTOP_ENGINE_CURSOR_H

#include "engine/source.h"
#include "engine/timeline.h"
#include "model/compare/recorded.h"
#include "model/findings/history.h"
#include "model/groups/selection.h"

/* Zero-initialise all but the first two. */
struct cursor {
	struct timeline *timeline;
	const struct selection *selection;

	size_t position; /* 0 until there is an interval */
	struct interval interval;
	struct findings findings;      /* those that hold, then those that lately did */
	struct comparison *comparison; /* from attaching up to here; NULL if there is none */
	struct finding_history history;
};

/* To the next interval. Fails, and stays, if there is none yet. */
bool cursor_step(struct cursor *cursor);
/* To the interval that ends at @position, or the nearest that there is. */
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
/* Leaves the empty range. */
void range_free(struct range *range);

/*
 * To drain a source is to run it to its end without the dashboard, for a report, a recording or a
 * diff. A callback gives 0 to go on, -1 for a failure, or this.
 */
enum {
	DRAIN_ENOUGH = 1
};

typedef int (*sample_fn)(void *context, struct sample *sample, size_t position,
			 struct error *error);
typedef int (*interval_fn)(void *context, const struct cursor *cursor, struct error *error);

/*
 * Both call back in order, and forget what they have passed. They stop at the first failure, and
 * fail if there was not one interval. @label is for a progress bar, or NULL for none.
 */
int drain_samples(struct source *source, const char *label, sample_fn each, void *context,
		  struct error *error);
/* The cursor is left on the last interval. */
int drain_intervals(struct source *source, struct cursor *cursor, const char *label,
		    interval_fn each, void *context, struct error *error);

/* After draining: if the end of the input is lost, steps to an interval that is that gap. */
bool cursor_step_into_lost_end(struct cursor *cursor, struct source *source);

/* Reads one run of a diff into a recorded_run of zeros. */
int drain_recorded_run(struct recorded_run *run, const char *path, const struct time_range *range,
		       int hz, const struct selection *selection, struct error *error);

#endif

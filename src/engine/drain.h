/* SPDX-License-Identifier: MIT */
/* Running a source to its end without the dashboard, for reports, recordings and diffs. */
#ifndef SCHEDTOP_ENGINE_DRAIN_H
#define SCHEDTOP_ENGINE_DRAIN_H

#include "engine/cursor.h"
#include "engine/source.h"
#include "model/compare/recorded.h"

/* A callback gives 0 to go on, -1 for a failure, or this. */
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

/* Reads one run of a diff into a recorded_run of zeros. */
int drain_recorded_run(struct recorded_run *run, const char *path, const struct time_range *range,
		       int hz, const struct selection *selection, struct error *error);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * A diff is a comparison of two sides, old and new, whose runs are recordings. Each recording
 * gives one figure for each row, so whatever differs from run to run counts as noise.
 */
#ifndef SCHEDTOP_MODEL_COMPARE_RECORDED_H
#define SCHEDTOP_MODEL_COMPARE_RECORDED_H

#include "model/compare/comparison.h"
#include "model/findings/history.h"
#include "model/groups/selection.h"
#include "model/metrics/summary.h"

/* Zero-initialise one. It points into itself, so it must not be moved. */
struct recorded_run {
	char name[SIDE_NAME_SIZE];
	struct machine machine;
	struct interval window;
	struct finding_log findings;
	/* comparison_of_recordings() sets these two. */
	struct summary summary;
	const struct recorded_run *copy_of; /* the same run, given earlier; this copy is left out */
};

void recorded_run_add(struct recorded_run *run, const struct interval *interval);
void recorded_run_free(struct recorded_run *run);

enum compare_basis {
	BASIS_DEFAULT, /* per run if every run is a whole command, and otherwise per second */
	BASIS_PER_RUN,
	BASIS_PER_SECOND
};

/*
 * The first @nr_old of the @count runs are the old side, and the others the new. All must already
 * be narrowed by @selection. The comparison keeps pointers to @runs and @selection.
 */
struct comparison *comparison_of_recordings(struct recorded_run *runs, size_t nr_old, size_t count,
					    const struct selection *selection,
					    enum compare_basis basis);

#endif

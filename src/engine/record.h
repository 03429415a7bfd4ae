/* SPDX-License-Identifier: MIT */
/*
 * Writes a run's samples to a file or a folder. A compressed file also stores a preview of each
 * interval, which sums up its load and findings. To make the previews, this code computes each
 * interval and looks for findings in it.
 */
#ifndef SCHEDTOP_ENGINE_RECORD_H
#define SCHEDTOP_ENGINE_RECORD_H

#include "model/findings/history.h"
#include "store/folder.h"

struct record_plan {
	/* At most one of the two is given. */
	struct destination file;
	const char *folder;

	struct retention keep;
	bool needs_intervals; /* compute each interval even if no preview needs it */
	bool is_copy;	      /* the samples come from a file, so the run will soon end */
};

struct record_run {
	struct record_plan plan;
	const struct machine *machine;
	struct recorder recorder;
	struct folder folder;

	struct sample *previous;
	struct interval interval; /* ends at the last sample; empty if it was not computed */
	struct finding_history history;
};

struct record_run *record_open(const struct record_plan *plan, const struct machine *machine,
			       struct error *error);
/* Its return value means the same as that of output_write(). */
int record_add(struct record_run *record, struct sample *sample, struct error *error);
int record_close(struct record_run *record, struct error *error);
/*
 * Closes the recording after a failure. An older file at the same path is kept, unless the
 * recording has already replaced it.
 */
void record_abandon(struct record_run *record);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Takes a run's samples to a file or a folder. A compressed file stores a preview of each interval,
 * so for those the interval is made and examined here.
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
	bool needs_intervals; /* the caller reads them, whatever is written */
	bool is_copy;	      /* the samples come from a file, so the run will soon end */
};

struct record_run {
	struct record_plan plan;
	const struct machine *machine;
	struct recorder recorder;
	struct folder folder;

	struct sample *previous;
	struct interval interval; /* that the last sample ended; empty if it was not made */
	struct finding_history history;
};

struct record_run *record_open(const struct record_plan *plan, const struct machine *machine,
			       struct error *error);
/* Gives what output_write() does. */
int record_add(struct record_run *record, struct sample *sample, struct error *error);
int record_close(struct record_run *record, struct error *error);
/* Closes it after a failure. A file that it was to replace stays, unless it has gone already. */
void record_abandon(struct record_run *record);

#endif

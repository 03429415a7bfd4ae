// SPDX-License-Identifier: MIT
#include "engine/record.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/interval/summed_sample.h"

struct record_run *record_open(const struct record_plan *plan, const struct machine *machine,
			       struct error *error)
{
	struct record_run *record = xcalloc(1, sizeof(*record));

	record->plan = *plan;
	record->machine = machine;
	record->plan.needs_intervals |=
		plan->folder || (plan->file.path && output_is_compressed(&plan->file));
	if ((plan->file.path && recorder_open(&record->recorder, &plan->file, machine, error)) ||
	    (plan->folder &&
	     folder_open(&record->folder, plan->folder, plan->keep, machine, error))) {
		free(record);
		return NULL;
	}
	return record;
}

static struct preview examine(struct record_run *record, struct sample *sample)
{
	struct preview preview = { 0 };

	interval_free(&record->interval);
	if (record->previous) {
		interval_make(&record->interval,
			      sample->machine ? sample->machine : record->machine, record->previous,
			      sample);
		finding_history_push(&record->history, &record->interval);
		preview = preview_make(&record->interval, &record->history.intervals[0].found);
	}
	sample_release(record->previous);
	record->previous = sample_hold(sample);
	return preview;
}

static void add_to_folder(struct record_run *record, struct sample *sample,
			  const struct preview *preview)
{
	struct sample *bounded = sample_sum_light_threads(sample, &record->interval,
							  &record->history.intervals[0].found);

	folder_add(&record->folder, bounded, preview);
	sample_release(bounded);
}

/*
 * A copy of a recording replaces an older file at its path only when the copy is complete. A live
 * recording may go on for days or be killed, so it replaces the older file as soon as it holds an
 * interval.
 */
static int add_to_file(struct record_run *record, const struct sample *sample,
		       const struct preview *preview, struct error *error)
{
	struct recorder *recorder = &record->recorder;
	const int result = recorder_add(recorder, sample, preview, error);

	if (result || record->plan.is_copy || recorder->nr_samples < 2)
		return result;
	return output_publish(&recorder->output, error);
}

int record_add(struct record_run *record, struct sample *sample, struct error *error)
{
	const struct preview preview =
		record->plan.needs_intervals ? examine(record, sample) : (struct preview){ 0 };

	if (record->plan.folder)
		add_to_folder(record, sample, &preview);
	return record->plan.file.path ? add_to_file(record, sample, &preview, error) : 0;
}

int record_close(struct record_run *record, struct error *error)
{
	int result = 0;

	if (record->plan.folder)
		result = folder_close(&record->folder, error);
	else if (record->plan.file.path)
		result = recorder_close(&record->recorder, error);
	sample_release(record->previous);
	interval_free(&record->interval);
	finding_history_free(&record->history);
	free(record);
	return result;
}

void record_abandon(struct record_run *record)
{
	struct error ignored;

	record->recorder.failed = true;
	record_close(record, &ignored);
}

// SPDX-License-Identifier: MIT
#include "cli/record_output.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/drain.h"

/* Prometheus's usual time between scrapes, less a margin for a poll that comes early. */
#define METRICS_WINDOW_NS (14950 * NS_PER_MS)
/* node_exporter reads it as a user of its own. */
#define METRICS_MODE (S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH)

struct run {
	const struct options *options;
	struct timeline *timeline;
	struct record_run *record;

	struct destination metrics;
	struct interval window; /* since that file was last written */
	struct finding_log findings;
	bool written, failing;
};

/* Nobody watches a service, so a failure is told once and the file is tried again. */
static void write_metrics(struct run *run)
{
	const struct report report = { .window = &run->window,
				       .findings = &run->findings,
				       .topology = run->window.last->topology,
				       .selection = &run->options->selection,
				       .full = run->options->full };
	const bool was_failing = run->failing;
	struct error error;
	size_t length;
	char *text;
	FILE *out = xopen_memstream(&text, &length);

	report_openmetrics(out, &report);
	fclose(out);
	run->failing = output_write_whole(&run->metrics, text, length, &error);
	if (run->failing && !was_failing)
		warning("%s; it will be tried again", error.message);
	run->written = true;
	free(text);
	interval_free(&run->window);
	finding_log_free(&run->findings);
}

/* The first interval is written at once, so that a restart soon replaces stale figures. */
static void add_to_metrics(struct run *run)
{
	struct interval *interval = &run->record->interval;

	if (!run->metrics.path || !interval->last)
		return;
	selection_apply(&run->options->selection, interval);
	finding_log_add(&run->findings, &run->record->history, interval,
			seconds(run->window.elapsed_ns));
	interval_add(&run->window, interval);
	if (!run->written || run->window.elapsed_ns >= METRICS_WINDOW_NS)
		write_metrics(run);
}

static int take_sample(void *context, const struct sample *sample, size_t position,
		       struct error *error)
{
	struct run *run = context;
	const int result = record_add(run->record, timeline_sample(run->timeline, position), error);

	(void)sample;
	add_to_metrics(run);
	return result == OUTPUT_CLOSED ? DRAIN_ENOUGH : result;
}

int record_output(const struct options *options, struct source *source, struct error *error)
{
	struct run run = { .options = options,
			   .timeline = &source->timeline,
			   .metrics = { .path = options->record.metrics_file,
					.force = true,
					.mode = METRICS_MODE,
					.transient = true } };
	struct error ignored;
	int result;

	if (run.metrics.path && output_check(&run.metrics, error))
		return -1;
	run.record = record_open(&options->record.plan, &source->machine, error);
	if (!run.record)
		return -1;
	result = drain_samples(source, "copying", take_sample, &run, error);
	if (run.window.last)
		write_metrics(&run);
	if (!result && run.failing)
		result = error_set(error, "%s is out of date", run.metrics.path);
	return record_close(run.record, result ? &ignored : error) ? -1 : result;
}

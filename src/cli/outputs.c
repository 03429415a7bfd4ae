// SPDX-License-Identifier: MIT
#include "cli/outputs.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/cursor.h"
#include "engine/drain.h"
#include "engine/loop.h"
#include "report/doctor.h"

/* Prometheus's usual time between scrapes, less a margin for a poll that comes early. */
#define METRICS_WINDOW_NS (14950 * NS_PER_MS)

int flush_output(struct error *error)
{
	if ((!fflush(stdout) && !ferror(stdout)) || errno == EPIPE ||
	    (errno == EINTR && loop_stopping()))
		return 0;
	return error_errno(error, "cannot write standard output");
}

int print_report(const struct options *options, struct report *report, struct error *error)
{
	report->selection = &options->selection;
	report->full = options->full;
	report->names_victims = options->opens_on_latency;
	formats[options->format].print(stdout, report);
	return flush_output(error);
}

struct reporter {
	const struct options *options;
	struct range range;
	bool printed;
};

static int print_range(struct reporter *reporter, const struct cursor *cursor, struct error *error)
{
	const struct range *range = &reporter->range;
	struct report report = { .window = &range->window,
				 .findings = &range->findings,
				 .comparison = cursor->comparison,
				 .topology = range->window.last->topology,
				 .start_s = range->start_s,
				 .continues = reporter->printed };

	reporter->printed = true;
	return print_report(reporter->options, &report, error);
}

static int take_interval(void *context, const struct cursor *cursor, struct error *error)
{
	struct reporter *reporter = context;
	const bool enough =
		compare_options_are_met(&reporter->options->compare, cursor->comparison);
	int result;

	range_add(&reporter->range, cursor);
	if (reporter->options->output != OUTPUT_BATCH)
		return enough ? DRAIN_ENOUGH : 0;
	result = print_range(reporter, cursor, error);
	range_free(&reporter->range);
	return result ? result : enough || ferror(stdout) ? DRAIN_ENOUGH : 0;
}

static int write_reports(const struct options *options, struct source *source, struct error *error)
{
	struct reporter reporter = { .options = options };
	struct cursor cursor = { .timeline = &source->timeline, .selection = &options->selection };
	const bool batch = options->output == OUTPUT_BATCH;
	int result = drain_intervals(source, &cursor, batch ? NULL : "reading", take_interval,
				     &reporter, error);

	if (!reporter.range.window.gap)
		reporter.range.window.gap = source_loss(source);
	if (!result && !batch)
		result = print_range(&reporter, &cursor, error);
	if (!result)
		result = compare_options_judge(&options->compare, cursor.comparison, error);
	range_free(&reporter.range);
	cursor_free(&cursor);
	return result;
}

static int collect_sample(void *context, struct sample *sample, size_t position,
			  struct error *error)
{
	struct snapshot *snapshot = context;

	if (snapshot_add(snapshot, sample, position))
		return 0;
	return error_set(
		error,
		"a snapshot holds %zu MiB, so it ends after %zu samples; --record has no limit",
		SNAPSHOT_LIMIT / MIB, snapshot->nr_samples);
}

/* What was measured before a failure is still saved, unless it would replace a whole file. */
static int write_snapshot(const struct options *options, struct source *source, struct error *error)
{
	struct destination to = options->destination;
	struct snapshot snapshot;
	struct error ignored;
	int result;

	if (output_check(&to, error))
		return -1;
	snapshot_init(&snapshot, &source->machine);
	result = drain_samples(source, "copying", collect_sample, &snapshot, error);
	to.force &= !result;
	if ((!result || (snapshot.nr_samples > 1 && !output_check(&to, &ignored))) &&
	    snapshot_write(&snapshot, &to, error))
		result = -1;
	snapshot_free(&snapshot);
	return result;
}

struct recording_run {
	const struct options *options;
	struct record_run *record;

	struct destination metrics;
	struct interval window; /* since that file was last written */
	struct finding_log findings;
	bool written, failing;
};

/* Nobody watches a service, so a failure is told once and the file is tried again. */
static void write_metrics(struct recording_run *run)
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
static void add_to_metrics(struct recording_run *run)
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

static int take_sample(void *context, struct sample *sample, size_t position, struct error *error)
{
	struct recording_run *run = context;
	const int result = record_add(run->record, sample, error);

	(void)position;
	add_to_metrics(run);
	return result == OUTPUT_CLOSED ? DRAIN_ENOUGH : result;
}

/* --record, --record-dir and --metrics-file, which go on for as long as the source does. */
static int write_recording(const struct options *options, struct source *source,
			   struct error *error)
{
	struct record_plan plan = options->record.plan;
	struct recording_run run = { .options = options,
				     .metrics = { .path = options->record.metrics_file,
						  .force = plan.file.force,
						  .is_metrics = true } };
	int result;

	if (run.metrics.path && output_check(&run.metrics, error))
		return -1;
	plan.is_copy = !source_is_growing(source);
	run.record = record_open(&plan, &source->machine, error);
	if (!run.record)
		return -1;
	result = drain_samples(source, "copying", take_sample, &run, error);
	if (run.window.last)
		write_metrics(&run);
	if (result) {
		record_abandon(run.record);
		return result;
	}
	if (record_close(run.record, error))
		return -1;
	return run.failing ? error_set(error, "%s is out of date", run.metrics.path) : 0;
}

int output_source(const struct options *options, struct source *source, struct error *error)
{
	switch (options->output) {
	case OUTPUT_RECORD:
		return write_recording(options, source, error);
	case OUTPUT_SNAPSHOT:
		return write_snapshot(options, source, error);
	case OUTPUT_DOCTOR:
		report_doctor(stdout, options->format, &source->machine, &source->live->collection,
			      source->live->latest);
		return flush_output(error);
	default:
		return write_reports(options, source, error);
	}
}

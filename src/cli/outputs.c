// SPDX-License-Identifier: MIT
#include "cli/outputs.h"

#include <errno.h>

#include "cli/record_output.h"
#include "engine/drain.h"
#include "engine/loop.h"
#include "engine/range.h"
#include "report/doctor.h"
#include "store/snapshot.h"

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

static int print_range(struct reporter *reporter, const struct frame *frame, struct error *error)
{
	const struct range *range = &reporter->range;
	struct report report = { .window = &range->window,
				 .findings = &range->findings,
				 .comparison = frame->comparison,
				 .topology = range->window.last->topology,
				 .start_s = range->start_s,
				 .continues = reporter->printed };

	reporter->printed = true;
	return print_report(reporter->options, &report, error);
}

static int take_frame(void *context, const struct frame *frame, struct error *error)
{
	struct reporter *reporter = context;
	const bool enough = compare_options_are_met(&reporter->options->compare, frame->comparison);
	int result;

	range_add(&reporter->range, frame);
	if (reporter->options->output != OUTPUT_BATCH)
		return enough ? DRAIN_ENOUGH : 0;
	result = print_range(reporter, frame, error);
	range_free(&reporter->range);
	return result ? result : enough || ferror(stdout) ? DRAIN_ENOUGH : 0;
}

static int write_reports(const struct options *options, struct source *source, struct error *error)
{
	struct reporter reporter = { .options = options };
	struct frame frame = { .timeline = &source->timeline, .selection = &options->selection };
	const bool batch = options->output == OUTPUT_BATCH;
	int result = drain_frames(source, &frame, batch ? NULL : "reading", take_frame, &reporter,
				  error);

	if (!result && !batch)
		result = print_range(&reporter, &frame, error);
	if (!result)
		result = compare_options_judge(&options->compare, frame.comparison, error);
	range_free(&reporter.range);
	frame_free(&frame);
	return result;
}

static int collect_sample(void *context, const struct sample *sample, size_t position,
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

/* What was measured before a failure is still saved. */
static int write_snapshot(const struct options *options, struct source *source, struct error *error)
{
	struct snapshot snapshot;
	int result;

	if (output_check(&options->destination, error))
		return -1;
	snapshot_init(&snapshot, &source->machine);
	result = drain_samples(source, "copying", collect_sample, &snapshot, error);
	if ((!result || snapshot.nr_samples > 1) &&
	    snapshot_write(&snapshot, &options->destination, error))
		result = -1;
	snapshot_free(&snapshot);
	return result;
}

int output_source(const struct options *options, struct source *source, struct error *error)
{
	switch (options->output) {
	case OUTPUT_RECORD:
		return record_output(options, source, error);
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

// SPDX-License-Identifier: MIT
#include "engine/drain.h"

#include "base/progress.h"
#include "base/text.h"
#include "engine/loop.h"

static bool all_sides_have_exited(const struct live *live)
{
	const struct compare_sample *compare = live ? live->latest->compare : NULL;

	return compare && compare_sample_all_exited(compare);
}

/* A command that was asked to stop is measured until it does. */
static int await_more(struct source *source, struct error *error)
{
	if (all_sides_have_exited(source->live)) {
		source->ended = true;
		return 0;
	}
	if (loop_stopping() &&
	    !(source->live && source->live->command.start_ns && !source->live->command.exit_ns))
		return source_finish(source, error);
	return source_wait(source, NULL, NEVER, error);
}

static void show_progress(struct progress *progress, const struct source *source, size_t position)
{
	if (progress->label && !source->live && !source_is_streaming(source))
		progress_update(progress, source_progress(source, position));
}

int drain_samples(struct source *source, const char *label, sample_fn each, void *context,
		  struct error *error)
{
	struct timeline *timeline = &source->timeline;
	struct progress progress = { .label = label };
	size_t position = timeline->begin, count = 0;
	int result = source_start(source, error);

	while (!result && (position < timeline->end || !source->ended)) {
		struct sample *sample = timeline_sample_to_copy(timeline, position);

		if (position == timeline->end) {
			result = await_more(source, error);
			continue;
		}
		/* The sample itself is kept, to tell whether any are missing before the next. */
		if (sample) {
			result = each(context, sample, position, error);
			timeline_forget_before(timeline, position);
			count++;
		}
		show_progress(&progress, source, position++);
	}
	progress_clear(&progress);
	return result || count > 1 ? MIN(result, 0) : source_explain_emptiness(source, error);
}

static int refuse_selection(const struct cursor *cursor, struct error *error)
{
	const struct cpumask online = sample_online(cursor->interval.last);

	return error_set(error, "-C names none of the CPUs that are online, which are %s",
			 cpumask_label(&online).text);
}

int drain_intervals(struct source *source, struct cursor *cursor, const char *label,
		    interval_fn each, void *context, struct error *error)
{
	struct progress progress = { .label = label };
	int result = source_start(source, error);

	while (!result) {
		const bool first = !cursor->position;

		if (cursor_step(cursor))
			result = cursor->interval.nr_cpus || !first
					 ? each(context, cursor, error)
					 : refuse_selection(cursor, error);
		else if (source->ended)
			break;
		else
			result = await_more(source, error);
		timeline_forget_before(&source->timeline, cursor->position);
		show_progress(&progress, source, cursor->position);
	}
	progress_clear(&progress);
	return result || cursor->position ? MIN(result, 0)
					  : source_explain_emptiness(source, error);
}

static int add_to_run(void *context, const struct cursor *cursor, struct error *error)
{
	struct recorded_run *run = context;
	const double from_s = seconds(run->window.elapsed_ns);

	(void)error;
	recorded_run_add(run, &cursor->interval);
	finding_log_add(&run->findings, &cursor->history, &cursor->interval, from_s);
	return 0;
}

int drain_recorded_run(struct recorded_run *run, const char *path, const struct time_range *range,
		       int hz, const struct selection *selection, struct error *error)
{
	struct source source = { .range = *range };
	struct cursor cursor = { .timeline = &source.timeline, .selection = selection };
	int result = source_open_replay(&source, &path, 1, hz, error);

	TEXT_COPY(run->name, path);
	if (!result)
		result = drain_intervals(&source, &cursor, "reading", add_to_run, run, error);
	cursor_free(&cursor);
	source_close(&source);
	return result;
}

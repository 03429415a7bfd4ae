// SPDX-License-Identifier: MIT
#include "engine/source.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/proc/system.h"
#include "engine/loop.h"

/* History, for rewinding: a few minutes of any machine. */
#define HISTORY_BASE (2 * MIB)
#define HISTORY_PER_CPU (256 * KIB)
#define HISTORY_LIMIT (48 * MIB)
/* That of a pipe is kept in $TMPDIR. */
#define PIPE_HISTORY (1024 * MIB)

static bool is_full(const struct source *source)
{
	return source->iterations && source->timeline.end > source->iterations;
}

static void append(struct source *source, struct sample *sample)
{
	if (!is_full(source))
		timeline_append(&source->timeline, sample);
	source->ended |= is_full(source);
}

int source_open_live(struct source *source, const struct live_plan *plan, struct error *error)
{
	source->live = xcalloc(1, sizeof(*source->live));
	source->timeline.machine = &source->machine;
	if (live_open(source->live, plan, error))
		return -1;
	system_describe(source->live->collection.system, &source->machine);
	if (plan->command)
		command_quote(source->machine.command, sizeof(source->machine.command),
			      plan->command);
	append(source, source->live->latest);
	return 0;
}

static void admit_records(struct source *source)
{
	const struct recording *recording = source->archive.recording;

	while (source->timeline.end < recording->index.nr_records && !is_full(source))
		append(source, NULL);
	source->ended |= recording->complete;
}

int source_open_replay(struct source *source, const char *const *paths, size_t nr_paths, int hz,
		       struct error *error)
{
	const struct archive *archive = &source->archive;

	source->timeline.machine = &source->machine;
	if (archive_open(&source->archive, paths, nr_paths, hz, error))
		return -1;
	source->timeline.recording = archive->recording;
	source->machine =
		archive->recording ? archive->recording->header.machine : archive->dumps.machine;
	if (hz && source->machine.hz_assumed) {
		source->machine.hz = hz;
		source->machine.hz_assumed = false;
	} else if (hz && hz != source->machine.hz) {
		warning("--hz is for raw dumps; this recording has its own, which is %d",
			source->machine.hz);
	}
	for (size_t i = 0; i < archive->dumps.count; i++)
		append(source, archive->dumps.samples[i]);
	if (archive->recording)
		admit_records(source);
	else
		source->ended = true;
	return 0;
}

int source_start(struct source *source, struct error *error)
{
	return source->live ? live_start(source->live, error) : 0;
}

int source_close(struct source *source)
{
	const int status = source->live ? live_close(source->live) : 0;

	timeline_free(&source->timeline);
	archive_close(&source->archive);
	free(source->live);
	return status;
}

static int take_sample(struct source *source, struct error *error)
{
	struct live *live = source->live;

	if (live_poll(live, error))
		return -1;
	append(source, live->latest);
	timeline_trim(&source->timeline,
		      MIN(HISTORY_BASE + live->latest->nr_cpus * HISTORY_PER_CPU, HISTORY_LIMIT));
	return 0;
}

int source_finish(struct source *source, struct error *error)
{
	const int result = source->live && !source->ended ? take_sample(source, error) : 0;

	source->ended = true;
	return result;
}

static int do_live_work(struct source *source, const struct pollfd *fds, struct error *error)
{
	struct live *live = source->live;

	if (live_command_ended(live))
		return source_finish(source, error);
	if (monotonic_ns() >= live->due_ns)
		return take_sample(source, error);
	collection_drain(&live->collection, fds);
	return 0;
}

static void trim_pipe_history(struct source *source)
{
	struct timeline *timeline = &source->timeline;
	const struct recording *recording = source->archive.recording;

	while (recording->input.pipe >= 0 && timeline->begin + 1 < timeline->end &&
	       record_index_at(&recording->index, timeline->begin)->offset + PIPE_HISTORY <
		       recording->input.size)
		timeline_forget_before(timeline, timeline->begin + 1);
}

static int do_replay_work(struct source *source, bool pipe_ready, struct error *error)
{
	struct recording *recording = source->archive.recording;

	if (recording_waits_on(recording) >= 0 && !pipe_ready)
		return 0;
	trim_pipe_history(source);
	if (recording_forget_before(recording, source->timeline.begin, error) ||
	    recording_scan(recording, error))
		return -1;
	admit_records(source);
	return 0;
}

int source_wait(struct source *source, struct pollfd *also, uint64_t until_ns, struct error *error)
{
	struct pollfd fds[1 + MOST_COLLECTORS] = { also ? *also : (struct pollfd){ .fd = -1 } };
	struct pollfd *own = fds + 1;
	size_t nr_own = 0;
	const struct live *live = source->live;
	int result;

	if (!source->ended && live) {
		collection_fds(&live->collection, own);
		nr_own = MOST_COLLECTORS;
		until_ns = MIN(until_ns, live->due_ns);
	} else if (!source->ended) {
		own[nr_own++] =
			(struct pollfd){ recording_waits_on(source->archive.recording), POLLIN, 0 };
		until_ns = own->fd < 0 ? 0 : until_ns;
	}
	loop_wait(fds, 1 + nr_own, until_ns);
	if (also)
		*also = fds[0];
	if (source->ended)
		return 0;
	result = live ? do_live_work(source, own, error)
		      : do_replay_work(source, own->revents, error);
	source->ended |= result != 0;
	return result;
}

bool source_is_streaming(const struct source *source)
{
	return !source->ended && source->archive.recording &&
	       source->archive.recording->input.pipe >= 0;
}

bool source_is_growing(const struct source *source)
{
	return source->live || source_is_streaming(source);
}

bool source_is_behind(const struct source *source)
{
	struct pollfd pipe = { .events = POLLIN };

	if (source->ended || !source->archive.recording)
		return false;
	pipe.fd = recording_waits_on(source->archive.recording);
	return pipe.fd < 0 || poll(&pipe, 1, 0) > 0;
}

double source_progress(const struct source *source, size_t position)
{
	const struct recording *recording = source->archive.recording;

	if (!recording || position >= recording->index.nr_records)
		return (double)position / (double)MAX(source->timeline.end, 1);
	return (double)record_index_at(&recording->index, position)->offset /
	       (double)recording->input.size;
}

int source_explain_emptiness(const struct source *source, struct error *error)
{
	const struct recording *recording = source->archive.recording;

	if (!recording)
		return error_set(error, "the run ended before its first interval");
	return error_set(
		error,
		"%s: line %zu: the file ends without two readable samples, so it holds no interval",
		recording->input.name, recording->index.line);
}

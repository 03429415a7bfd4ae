// SPDX-License-Identifier: MIT
/* A file given to --replay and to --diff, from its first byte to the report. */
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/memory.h"
#include "base/text.h"
#include "engine/drain.h"
#include "engine/range.h"
#include "model/diff/judge.h"
#include "store/output.h"

static const struct selection everything;

struct totals {
	struct range range;
	struct profile profile;
};

static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
}

static int add_frame(void *context, const struct frame *frame, struct error *error)
{
	struct totals *totals = context;

	(void)error;
	range_add(&totals->range, frame);
	profile_add(&totals->profile, &frame->interval);
	return 0;
}

static void report_on(const struct totals *totals, const struct frame *frame, size_t die)
{
	struct report report = { .window = &totals->range.window,
				 .findings = &totals->range.findings,
				 .comparison = frame->comparison,
				 .topology = totals->range.window.last->topology,
				 .selection = &everything };
	const struct profile runs[] = { totals->profile, totals->profile };
	struct diff diff = { .old = runs,
			     .new = runs,
			     .nr_old = 1 + die % 2,
			     .nr_new = 1 + die % 2,
			     .basis = die % 3 ? PER_SECOND : PER_RUN };

	diff_make(&diff);
	if (die % 5 == 0)
		report.diff = &diff;
	check_report(&report, die);
	diff_free(&diff);
}

static void replay(const char *path, size_t die)
{
	struct totals *totals = xcalloc(1, sizeof(*totals));
	struct source source = { 0 };
	struct frame frame = { .timeline = &source.timeline, .selection = &everything };
	struct error error;

	if (!source_open_replay(&source, &path, 1, 0, &error) &&
	    !drain_frames(&source, &frame, NULL, add_frame, totals, &error))
		report_on(totals, &frame, die);
	range_free(&totals->range);
	profile_free(&totals->profile);
	frame_free(&frame);
	source_close(&source);
	free(totals);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("input", 0);
	char path[32] = "";

	if (!write_fully(fd, (const char *)data, size))
		abort();
	TEXT_APPEND(path, "/proc/self/fd/%d", fd);
	warning_redirect(ignore_warning, NULL);
	replay(path, size);
	intern_forget_all();
	close(fd);
	return 0;
}

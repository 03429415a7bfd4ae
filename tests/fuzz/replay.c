// SPDX-License-Identifier: MIT
/* A file given to --replay and to --diff, from its first byte to the report. */
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/memory.h"
#include "base/text.h"
#include "engine/cursor.h"
#include "model/compare/recorded.h"
#include "store/output.h"

static const struct selection everything;

struct totals {
	struct range range;
	struct recorded_run runs[2];
};

static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
}

static int add_interval(void *context, const struct cursor *cursor, struct error *error)
{
	struct totals *totals = context;

	(void)error;
	range_add(&totals->range, cursor);
	for (size_t i = 0; i < ARRAY_SIZE(totals->runs); i++)
		recorded_run_add(&totals->runs[i], &cursor->interval);
	return 0;
}

static void report_on(struct totals *totals, const struct cursor *cursor, size_t die)
{
	struct report report = { .window = &totals->range.window,
				 .findings = &totals->range.findings,
				 .comparison = cursor->comparison,
				 .topology = totals->range.window.last->topology,
				 .selection = &everything };
	struct comparison *diff = comparison_of_recordings(totals->runs, 1, 2, &everything,
							   (enum compare_basis)(die % 3));

	if (die % 7 == 0)
		report.comparison = diff;
	check_report(&report, die);
	free(diff);
}

static void replay(const char *path, size_t die)
{
	struct totals *totals = xcalloc(1, sizeof(*totals));
	struct source source = { 0 };
	struct cursor cursor = { .timeline = &source.timeline, .selection = &everything };
	struct error error;

	if (!source_open_replay(&source, &path, 1, 0, &error) &&
	    !drain_intervals(&source, &cursor, NULL, add_interval, totals, &error))
		report_on(totals, &cursor, die);
	range_free(&totals->range);
	for (size_t i = 0; i < ARRAY_SIZE(totals->runs); i++)
		recorded_run_free(&totals->runs[i]);
	cursor_free(&cursor);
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

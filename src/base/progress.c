// SPDX-License-Identifier: MIT
#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	BAR_WIDTH = 30,
	LINE_WIDTH = 72
};

void progress_show(struct progress *progress, double fraction)
{
	char bar[BAR_WIDTH + 1] = "";

	if (!isatty(STDERR_FILENO))
		return;
	for (int i = 0; i < BAR_WIDTH; i++)
		bar[i] = i + 0.5 < fraction * BAR_WIDTH ? '#' : '.';
	fprintf(stderr, "\r[%s] %3.0f%% %-32.32s", bar, 100 * fraction, progress->label);
	progress->visible = true;
}

void progress_update(struct progress *progress, double fraction)
{
	const uint64_t now = monotonic_ns();

	if (!progress->due_ns)
		progress->due_ns = now + 500 * NS_PER_MS;
	if (now < progress->due_ns)
		return;
	progress->due_ns = now + 100 * NS_PER_MS;
	progress_show(progress, fraction);
}

void progress_clear(struct progress *progress)
{
	if (progress->visible)
		fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
	progress->visible = false;
}

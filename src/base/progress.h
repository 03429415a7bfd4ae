/* SPDX-License-Identifier: MIT */
/* A progress bar on standard error, if that is a terminal. Zero-initialise all but the label. */
#ifndef SCHEDTOP_BASE_PROGRESS_H
#define SCHEDTOP_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
	const char *label;
	uint64_t due_ns;
	bool visible;
};

/* Draws ten times a second at most, and not at all for work that is over in half a second. */
void progress_update(struct progress *progress, double fraction);
/* Draws now, for work that will not call again for a while. */
void progress_show(struct progress *progress, double fraction);
void progress_clear(struct progress *progress);

#endif

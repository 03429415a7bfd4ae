/* SPDX-License-Identifier: MIT */
/* The dashboard, as the rest of the program sees it. */
#ifndef SCHEDTOP_UI_DASHBOARD_H
#define SCHEDTOP_UI_DASHBOARD_H

#include "engine/source.h"

struct dashboard_subject {
	/* Either a source of samples or a finished comparison is shown. */
	struct source *source;
	const struct comparison *comparison;

	const struct selection *selection;
	bool plays; /* a replay starts out playing, not paused */
	bool ascii;
	bool opens_on_latency;
};

/* Whether standard output is a terminal that can be drawn on. */
bool dashboard_is_possible(void);
/* Returns when the user quits, a signal says so, or the terminal goes away. */
int dashboard_run(const struct dashboard_subject *subject, struct error *error);

#endif

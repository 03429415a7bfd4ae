/* SPDX-License-Identifier: MIT */
/* What went wrong with the measuring itself, in words for a report and for the screen. */
#ifndef SCHEDTOP_REPORT_CAVEATS_H
#define SCHEDTOP_REPORT_CAVEATS_H

#include "model/interval/interval.h"

struct caveats {
	struct caveat {
		char brief[64];	  /* fits the dashboard's line of notes */
		char detail[160]; /* what follows from it */
	} items[5];
	size_t count;
};

struct caveats caveats_find(const struct interval *interval);

#endif

/* SPDX-License-Identifier: MIT */
/* Wording that a diff's text, Markdown and view share. None of it is safe to print as it is. */
#ifndef SCHEDTOP_REPORT_DIFF_DIFF_PHRASES_H
#define SCHEDTOP_REPORT_DIFF_DIFF_PHRASES_H

#include "model/diff/diff.h"
#include "report/phrases.h"

/* "old.json: 4.49 s, Linux 6.14, 8 CPUs", "3 runs of about 4.49s, Linux 6.14, 8 CPUs" */
struct sentence phrase_diff_side(const struct profile *runs, size_t count);
/* "#1 SMP PREEMPT_DYNAMIC; AMD EPYC": as much as the run records, which may be nothing. */
struct sentence phrase_diff_machine(const struct profile *run);
/* What a reader must know to trust a diff's figures. */
struct sentence phrase_diff_caveats(const struct diff *diff);

struct diff_cells {
	struct short_string old, new;
	struct short_string change; /* "+80%", "new", "gone", "x12" */
	struct short_string ci95;   /* "+37..+415%", "x8.1..x18", "very wide", or empty */
};

struct diff_cells diff_row_cells(const struct diff_row *row);
/* The headings over those cells. */
struct diff_cells diff_headings(enum diff_basis basis);

/* How many counters a report lists: the real changes, and others as far as they fit a screen. */
size_t diff_counters_shown(const struct diff *diff, bool full);
/* What to say of the counters after the first @shown; empty if there are none. */
struct sentence phrase_diff_rest(const struct diff *diff, size_t shown);

#endif

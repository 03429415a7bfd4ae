/* SPDX-License-Identifier: MIT */
/* Wording for comparisons. None of it is safe to print as it is. */
#ifndef SCHEDTOP_REPORT_COMPARE_PHRASES_H
#define SCHEDTOP_REPORT_COMPARE_PHRASES_H

#include "model/compare/verdict.h"
#include "report/phrases.h"

/* "gzip 4121, allowed on 2, ran on 2" */
struct sentence phrase_side(const struct compare_side *side);
/* "Figures are for one run, the mean of 10."; empty unless some side is a command. */
struct sentence phrase_runs(const struct comparison *comparison);
/* "+51% +-2%", "+166% (+37..+415)", "no clear difference"; @plus_minus is the "+-". */
struct short_string phrase_change(const struct change *change, int side, const char *plus_minus);

#endif

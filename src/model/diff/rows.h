/* SPDX-License-Identifier: MIT */
/* Which figures a diff has, and what each was in each run. */
#ifndef SCHEDTOP_MODEL_DIFF_ROWS_H
#define SCHEDTOP_MODEL_DIFF_ROWS_H

#include "model/diff/diff.h"

/* With their figures, and no verdicts yet. */
void diff_add_rows(struct diff *diff);

#endif

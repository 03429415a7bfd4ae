/* SPDX-License-Identifier: MIT */
/* The steps of diff_make() that have a file to themselves. Each needs only the runs to be set. */
#ifndef SCHEDTOP_MODEL_DIFF_STEPS_H
#define SCHEDTOP_MODEL_DIFF_STEPS_H

#include "model/diff/diff.h"

/* With their figures, and no verdicts yet. */
void diff_add_rows(struct diff *diff);
void diff_add_warnings(struct diff *diff);

#endif

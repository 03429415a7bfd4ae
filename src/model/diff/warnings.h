/* SPDX-License-Identifier: MIT */
/* What, other than the change under test, could explain a difference between the runs. */
#ifndef SCHEDTOP_MODEL_DIFF_WARNINGS_H
#define SCHEDTOP_MODEL_DIFF_WARNINGS_H

#include "model/diff/diff.h"

/* Call it after diff_add_rows(). */
void diff_add_warnings(struct diff *diff);

#endif

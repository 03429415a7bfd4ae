/* SPDX-License-Identifier: MIT */
/* Making a diff: its rows, their verdicts and their order, and its warnings. */
#ifndef SCHEDTOP_MODEL_DIFF_JUDGE_H
#define SCHEDTOP_MODEL_DIFF_JUDGE_H

#include "model/diff/diff.h"

void diff_make(struct diff *diff);

#endif

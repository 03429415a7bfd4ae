/* SPDX-License-Identifier: MIT */
/* --fail-above: whether a side is worse than the baseline by more than is allowed. */
#ifndef SCHEDTOP_MODEL_COMPARE_LIMIT_H
#define SCHEDTOP_MODEL_COMPARE_LIMIT_H

#include "base/error.h"
#include "model/compare/comparison.h"

enum limit_result {
	LIMIT_KEPT, /* or broken by too little to be sure of */
	LIMIT_UNTESTABLE,
	LIMIT_BROKEN
};

/* Broken means that the whole 95% interval lies beyond @pct. Unless it is kept, @why says why. */
enum limit_result limit_check(const struct comparison *comparison, int side,
			      const struct metric *figure, double pct, struct error *why);

#endif

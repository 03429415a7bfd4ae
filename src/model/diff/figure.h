/* SPDX-License-Identifier: MIT */
/* One counter over the runs of one side of a diff. Every run weighs the same, whatever its length.
 */
#ifndef SCHEDTOP_MODEL_DIFF_FIGURE_H
#define SCHEDTOP_MODEL_DIFF_FIGURE_H

#include <stddef.h>

#include "model/compare/significance.h"
#include "model/value.h"

enum diff_basis {
	PER_SECOND,
	PER_RUN,
	NR_DIFF_BASES
};

/* Zero-initialise all but @is_count. */
struct diff_figure {
	bool is_count;
	size_t nr_runs;
	double events;			   /* how many lie behind it, in all the runs */
	struct value means[NR_DIFF_BASES]; /* missing if any run lacks it */
	double squares[NR_DIFF_BASES];	   /* of the runs' distances from the mean */
	struct estimate over_time;	   /* of the last run's rate, from its intervals */
};

void diff_figure_add(struct diff_figure *figure, struct value per_second, struct value per_run,
		     double events);
/* From the variation between runs, which takes two of them. */
struct estimate diff_figure_estimate(const struct diff_figure *figure, enum diff_basis basis);

#endif

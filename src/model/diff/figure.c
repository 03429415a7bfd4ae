// SPDX-License-Identifier: MIT
#include "model/diff/figure.h"

#include <math.h>

/* Welford's update of the mean and the squares. */
void diff_figure_add(struct diff_figure *figure, struct value per_second, struct value per_run,
		     double events)
{
	figure->nr_runs++;
	figure->events += events;
	for (int basis = 0; basis < NR_DIFF_BASES; basis++) {
		const struct value run = basis == PER_RUN ? per_run : per_second;
		struct value *mean = &figure->means[basis];
		const double distance = run.number - mean->number;

		if (!value_known(*mean))
			continue;
		if (!value_known(run)) {
			*mean = run;
			continue;
		}
		mean->number += distance / (double)figure->nr_runs;
		mean->estimate |= run.estimate;
		figure->squares[basis] += distance * (run.number - mean->number);
	}
}

/* A few runs can count nearly the same by luck, so a count has at least Poisson's error. */
struct estimate diff_figure_estimate(const struct diff_figure *figure, enum diff_basis basis)
{
	const double mean = figure->means[basis].number, runs = (double)figure->nr_runs;
	const double least =
		figure->is_count && figure->events > 0 ? mean / sqrt(figure->events) : 0;

	if (figure->nr_runs < 2)
		return (struct estimate){ .mean = mean };
	return (struct estimate){ mean,
				  fmax(sqrt(figure->squares[basis] / (runs - 1) / runs), least),
				  runs - 1, true };
}

// SPDX-License-Identifier: MIT
/* The interval of a command's mean assumes that its runs are alike and independent. This checks. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/compare/fairness.h"

/* For a normal distribution, the standard deviation over the median absolute deviation. */
#define SIGMA_PER_MAD 1.4826
/* An outlier is this many deviations from the median, and this share of it. */
#define OUTLIER_SIGMAS 6
#define OUTLIER_SHARE 0.25
/* One wakeup or interrupt can add less than this, on a quiet machine too. */
#define LEAST_OUTLIER_S 0.001
/* A drift has a trend that chance gives once in 200 times, and moves the median by this share. */
#define DRIFT_Z 2.8
#define DRIFT_SHARE 0.05

enum {
	LEAST_RUNS = 5
};

struct runs {
	const char *what;
	double seconds[RECENT_RUNS]; /* the oldest first */
	size_t count;
};

static int ascending(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

static double median(const double *numbers, size_t count)
{
	double sorted[RECENT_RUNS];

	memcpy(sorted, numbers, count * sizeof(*numbers));
	ARRAY_SORT(sorted, count, ascending);
	return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static bool check_outliers(const struct runs *runs, char letter, struct compare_warnings *warnings)
{
	const double middle = median(runs->seconds, runs->count);
	double distances[RECENT_RUNS], limit, furthest = middle;
	int count = 0;

	for (size_t i = 0; i < runs->count; i++)
		distances[i] = fabs(runs->seconds[i] - middle);
	limit = fmax(OUTLIER_SIGMAS * SIGMA_PER_MAD * median(distances, runs->count),
		     fmax(OUTLIER_SHARE * middle, LEAST_OUTLIER_S));
	for (size_t i = 0; i < runs->count; i++) {
		count += distances[i] > limit;
		if (distances[i] > fabs(furthest - middle))
			furthest = runs->seconds[i];
	}
	if (count)
		compare_warn(
			warnings,
			"%c has %d outlier%s in %zu runs: %s of %s, where the median is %s. Something else may have been running.",
			letter, count, plural(count), runs->count, runs->what,
			format_number(furthest, UNIT_SECONDS).text,
			format_number(middle, UNIT_SECONDS).text);
	return count;
}

/* The Mann-Kendall test, which goes by order alone and so is not swayed by an outlier. */
static double trend_z(const struct runs *runs)
{
	const double n = (double)runs->count;
	int rises = 0;

	for (size_t later = 1; later < runs->count; later++)
		for (size_t earlier = 0; earlier < later; earlier++)
			rises += ORDER(runs->seconds[later], runs->seconds[earlier]);
	return rises / sqrt(n * (n - 1) * (2 * n + 5) / 18);
}

static bool check_drift(const struct runs *runs, char letter, struct compare_warnings *warnings)
{
	const size_t third = runs->count / 3;
	const double early = median(runs->seconds, third);
	const double late = median(runs->seconds + runs->count - third, third);

	if (fabs(trend_z(runs)) < DRIFT_Z || fabs(late - early) < DRIFT_SHARE * early)
		return false;
	compare_warn(
		warnings,
		"%c's %s drifts from %s to %s a run. Heat or a filling cache may be the cause; --prepare can reset state.",
		letter, runs->what, format_number(early, UNIT_SECONDS).text,
		format_number(late, UNIT_SECONDS).text);
	return true;
}

static struct runs unroll(const char *what, const float *ring, size_t nr_runs)
{
	struct runs runs = { .what = what, .count = MIN(nr_runs, RECENT_RUNS) };

	for (size_t i = 0; i < runs.count; i++)
		runs.seconds[i] = ring[(nr_runs - runs.count + i) % RECENT_RUNS];
	return runs;
}

void compare_check_steadiness(const struct comparison *comparison, int side,
			      struct compare_warnings *warnings)
{
	const struct compare_history *history = &comparison->histories[side];
	const size_t nr_runs = history->elapsed.nr_terms;
	const struct runs cpu = unroll("CPU time", history->recent_cpu_s, nr_runs);
	const struct runs elapsed = unroll("elapsed time", history->recent_elapsed_s, nr_runs);

	if (nr_runs < LEAST_RUNS)
		return;
	if (!check_drift(&cpu, side_letter(side), warnings))
		check_drift(&elapsed, side_letter(side), warnings);
	if (!check_outliers(&cpu, side_letter(side), warnings))
		check_outliers(&elapsed, side_letter(side), warnings);
}

/* SPDX-License-Identifier: MIT */
/* Samples of a bounded size, for --record-dir. */
#ifndef SCHEDTOP_MODEL_INTERVAL_SUMMED_SAMPLE_H
#define SCHEDTOP_MODEL_INTERVAL_SUMMED_SAMPLE_H

#include "model/findings/findings.h"

/*
 * Gives a copy of @sample with its light threads summed, or the sample itself if it is small
 * enough. The caller releases it. @interval ends at the sample, or is empty for a run's first
 * sample, and @found are its findings.
 */
struct sample *sample_sum_light_threads(struct sample *sample, const struct interval *interval,
					const struct findings *found);

#endif

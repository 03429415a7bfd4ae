/* SPDX-License-Identifier: MIT */
/*
 * Bounds the size of a sample, for --record-dir. The threads that ran or waited most stay, and so
 * do those that a finding names. The rest are folded: each set that shares a name and a cgroup
 * becomes one entry, whose counters are the sums over the interval. No run or wait time is lost.
 */
#ifndef SCHEDTOP_MODEL_FOLD_FOLD_H
#define SCHEDTOP_MODEL_FOLD_FOLD_H

#include "model/findings/findings.h"

/* Each limit grows by one for every CPU. */
enum {
	KEPT_THREADS = 40,
	KEPT_SUMS = 48,
	KEPT_CGROUPS = 32
};

/*
 * Gives a bounded copy of @sample, or the sample itself if it is small enough; the caller releases
 * it. @interval ends at the sample, or is empty for a run's first. @found are its findings.
 */
struct sample *fold_sample(struct sample *sample, const struct interval *interval,
			   const struct findings *found);

#endif

/* SPDX-License-Identifier: MIT */
/* Rows that stand for several threads, and samples of a bounded size. sums.c has the design. */
#ifndef SCHEDTOP_MODEL_INTERVAL_SUMS_H
#define SCHEDTOP_MODEL_INTERVAL_SUMS_H

#include "model/interval/interval.h"

struct findings;

/* The enum cpu_tally of each figure that a summed sample holds for a CPU. */
extern const int summed_cpu_tallies[NR_SUMMED_TALLIES];

/*
 * Gives a copy of @sample with its light threads summed, or the sample itself if it is small
 * enough. The caller releases it. @interval ends at the sample, or is empty for a run's first
 * sample, and @found are its findings.
 */
struct sample *sample_sum_light_threads(struct sample *sample, const struct interval *interval,
					const struct findings *found);

/* Gives a sum the process_info that says whose it is. @held keeps that. */
void sum_set_user(struct task *sum, uint32_t uid, const char *user, struct intern_set *held);

/* Keeps the @nr_kept heaviest rows of a window, and sums the others. */
void window_sum_light_tasks(struct interval *window, size_t nr_kept);
/*
 * Call it before @next is added. A cgroup that only one of the two has may have been left out of
 * the other, so this marks its counters as estimates.
 */
void window_mark_left_out_cgroups(struct interval *window, const struct interval *next);

#endif

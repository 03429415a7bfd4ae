/* SPDX-License-Identifier: MIT */
/*
 * Sums the tasks that a folded sample does not keep. Each sum takes the form of a thread that was
 * born in the interval. Its IDs are made from what its tasks have in common, so they are the same
 * in every sample, and they start at FIRST_FOLDED_ID, where no real one is.
 */
#ifndef SCHEDTOP_MODEL_FOLD_SUMS_H
#define SCHEDTOP_MODEL_FOLD_SUMS_H

#include "model/interval/task_table.h"

#define TASK_WAS_KEPT SIZE_MAX

struct sums {
	struct thread *entries;
	size_t count;
	size_t *entry_of_task; /* for each task of the table; or TASK_WAS_KEPT */
};

/*
 * Makes at most 2 * @most + 1 of them. To stay within that it first stops telling CPUs apart, then
 * the names of the lightest, and then their cgroups. @held gets what the entries point to.
 */
void sums_make(struct sums *sums, const struct task_table *table, const bool *kept, size_t most,
	       struct intern_set *held);
void sums_free(struct sums *sums);

#endif

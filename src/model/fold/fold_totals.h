/* SPDX-License-Identifier: MIT */
/* What a folded sample (fold.h) holds beside its threads, because sums could not give it back. */
#ifndef SCHEDTOP_MODEL_FOLD_FOLD_TOTALS_H
#define SCHEDTOP_MODEL_FOLD_FOLD_TOTALS_H

#include <stddef.h>

#include "model/interval/tally.h"

/* How many of a CPU's tallies depend on single threads. folded_cpu_tallies lists them. */
enum {
	NR_FOLDED_TALLIES = 8
};

struct fold_totals {
	uint64_t nr_cgroups; /* that were left out */
	size_t nr_cpus;	     /* 0, or as many as the sample has, in its order */
	/* Over the interval that the sample ends, as the recorder had them from every thread. */
	struct tally cpus[][NR_FOLDED_TALLIES];
};

static inline size_t fold_totals_size(size_t nr_cpus)
{
	return sizeof(struct fold_totals) + nr_cpus * sizeof(struct tally[NR_FOLDED_TALLIES]);
}

#endif

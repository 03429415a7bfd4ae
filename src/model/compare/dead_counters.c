// SPDX-License-Identifier: MIT
#include "model/compare/dead_counters.h"

#include "base/util.h"

/* CPU time in which a working PMU is sure to count a cycle. */
#define SURE_MS 10

/*
 * Over so many cycles, at least one counter of each range advances. A single one need not: a loop
 * may miss no branch, and Intel rounds each kind of slot to 1/255 of them all.
 */
static const struct range {
	enum compare_counter first, last;
	double cycles;
} ranges[] = {
	{ COMPARE_INSTRUCTIONS, COMPARE_INSTRUCTIONS, 1e6 },
	{ COMPARE_FRONTEND_STALLS, COMPARE_FRONTEND_STALLS, 1e6 },
	{ COMPARE_BACKEND_STALLS, COMPARE_BACKEND_STALLS, 1e6 },
	{ COMPARE_EXECUTION_STALLS, COMPARE_EXECUTION_STALLS, 1e6 },
	{ COMPARE_BRANCHES, COMPARE_BRANCH_MISSES, 1e6 },
	{ COMPARE_CACHE_REFERENCES, COMPARE_CACHE_MISSES, 1e9 },
	{ COMPARE_SLOTS, COMPARE_SLOTS, 1e6 },
	{ COMPARE_RETIRING_SLOTS, COMPARE_RECOVERY_SLOTS, 1e6 },
};

static void drop_if_all_zero(struct compare_side *side, enum compare_counter first,
			     enum compare_counter last)
{
	for (enum compare_counter i = first; i <= last; i++)
		if (value_or(side->counters[i], 0) > 0)
			return;
	for (enum compare_counter i = first; i <= last; i++)
		if (value_known(side->counters[i]))
			side->counters[i] = side->coverage_pct[i] =
				value_missing(REASON_NEVER_COUNTS);
}

void compare_side_drop_dead_counters(struct compare_side *side)
{
	const struct value *cycles = &side->counters[COMPARE_CYCLES];

	/* CPU time includes the kernel, so it proves nothing about cycles in user space. */
	if (!side->user_only && value_or(side->counters[COMPARE_TASK_CLOCK], 0) >= SURE_MS)
		drop_if_all_zero(side, COMPARE_CYCLES, COMPARE_CYCLES);
	for (const struct range *range = ranges; range < ARRAY_END(ranges, ARRAY_SIZE(ranges));
	     range++)
		if (cycles->why == REASON_NEVER_COUNTS || value_or(*cycles, 0) >= range->cycles)
			drop_if_all_zero(side, range->first, range->last);
}

/* SPDX-License-Identifier: MIT */
/*
 * When to read every thread's state. One that wakes and is never let run has a frozen clock, just
 * as a sleeper has, and only the kernel's count of runnable tasks gives it away. But tasks that
 * wake between two reads do the same, as do hidden ones, and reading them all is costly.
 */
#ifndef SCHEDTOP_COLLECT_PROC_SWEEP_H
#define SCHEDTOP_COLLECT_PROC_SWEEP_H

#include "model/sample/sample.h"

struct sweep_evidence {
	const struct sample *previous;
	const struct sample *sample;
	uint64_t unfound; /* runnable tasks that the kernel counts and the poll did not find */
	size_t nr_threads;
};

/* Zero-initialise one. */
struct sweep_policy {
	size_t suspicious_polls;
	uint64_t tolerated_unfound;
	size_t polls_of_tolerance;
};

/* To be asked once a poll. */
bool sweep_is_due(struct sweep_policy *policy, const struct sweep_evidence *evidence);
/* @still_unfound is their number after the sweep. */
void sweep_note_result(struct sweep_policy *policy, const struct sweep_evidence *evidence,
		       uint64_t still_unfound);

#endif

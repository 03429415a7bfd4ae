/* SPDX-License-Identifier: MIT */
/*
 * Decides when to sweep, which is to read the state of every thread.
 *
 * A thread that wakes and never gets a CPU has a clock that stands still, just as a sleeper's does.
 * The only sign of it is that the kernel counts more runnable tasks than the poll found. But tasks
 * that wake during the poll, and hidden ones, have the same effect, and a sweep is costly.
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

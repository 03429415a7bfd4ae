/* SPDX-License-Identifier: MIT */
/*
 * The reference work: a fixed job of about 15 ms, which is timed beside each run of a command that
 * is saved or set against saved runs. If it takes longer today than when the baseline was saved,
 * the machine has slowed, and the judge does not hold that against the command.
 *
 * Saved runs hold its times. If the job is ever changed, store them under a new name.
 */
#ifndef SCHEDTOP_COLLECT_REFERENCE_H
#define SCHEDTOP_COLLECT_REFERENCE_H

#include "model/sample/compare_sample.h"

/* Does it on @cpus, unless that is NULL. The times stay as they are if it cannot be done. */
void reference_measure(const struct cpumask *cpus, uint64_t times_ns[NR_REFERENCE_TIMES]);

#endif

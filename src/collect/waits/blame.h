/* SPDX-License-Identifier: MIT */
/*
 * Shares a long wait among everything that held the CPU during it, from the CPUs' histories of
 * switches. The parts always add up to the wait: what no history covers is unknown.
 */
#ifndef SCHEDTOP_COLLECT_WAITS_BLAME_H
#define SCHEDTOP_COLLECT_WAITS_BLAME_H

#include "collect/waits/seen_tasks.h"

/* Switches number @first to @end - 1 of one CPU. Number N is at ring[N & mask]. */
struct switch_history {
	const struct hook_switch *ring;
	uint64_t mask;
	uint64_t first;
	uint64_t end;
};

/* A stretch of the wait. */
struct wait_part {
	struct culprit holder;
	uint64_t throttled_ns; /* taken out of the holder's time, and put before it */
};

/* A thread that is known to belong to a part. */
struct part_member {
	uint32_t tid;
	uint64_t part; /* blame.parts_ever while that part is the last */
};

struct blame {
	const struct switch_history *histories; /* by CPU */
	size_t nr_cpus;
	const struct seen_tasks *seen;
	/* Of a wait with more switches than this on one CPU, only so many are looked at. */
	size_t most_switches;

	/* The wait that was examined last, in order of time. */
	const struct seen_task *victim;
	struct wait_part *parts;
	size_t nr_parts;
	size_t room;
	size_t nr_examined; /* switches */
	bool sampled;

	uint64_t parts_ever;
	struct part_member members[16]; /* by a hash of the tid */
};

/* @cpu is where the wait ended. */
void blame_examine(struct blame *blame, const struct seen_task *victim,
		   const struct hook_long_wait *wait, int cpu);
/* These two are about the wait that was examined last. */
void blame_add_to(const struct blame *blame, struct culprits *list);
/* Fills in the culprits and the strip, given worst->wait_ns. */
void blame_describe(const struct blame *blame, struct worst_wait *worst);
void blame_free(struct blame *blame);

#endif

/* SPDX-License-Identifier: MIT */
/* What is counted for each side of a comparison. -e and files may add perf events to these. */
#ifndef SCHEDTOP_MODEL_SAMPLE_COMPARE_COUNTERS_H
#define SCHEDTOP_MODEL_SAMPLE_COMPARE_COUNTERS_H

#include "model/format.h"

enum compare_source {
	FROM_KERNEL, /* its accounting, which needs no privilege; never scaled up */
	FROM_PMU,
	FROM_USER /* the command of --requests */
};

/* One row declares a counter: its name in every output, heading, unit, source and help. */
#define COMPARE_COUNTERS(ROW)                                                                      \
	ROW(COMPARE_TASK_CLOCK, "task-clock", "CPU time", UNIT_MILLISECONDS, FROM_KERNEL,          \
	    "time on a CPU, over all threads")                                                     \
	ROW(COMPARE_CYCLES, "cycles", "cycles", UNIT_COUNT, FROM_PMU, "CPU cycles")                \
	ROW(COMPARE_INSTRUCTIONS, "instructions", "instructions", UNIT_COUNT, FROM_PMU,            \
	    "instructions retired")                                                                \
	ROW(COMPARE_FRONTEND_STALLS, "stalled-cycles-frontend", "front-end cycles", UNIT_COUNT,    \
	    FROM_PMU, "cycles in which the front end delivered nothing")                           \
	ROW(COMPARE_BACKEND_STALLS, "stalled-cycles-backend", "back-end cycles", UNIT_COUNT,       \
	    FROM_PMU, "cycles in which the back end was stalled")                                  \
	ROW(COMPARE_EXECUTION_STALLS, "cycle_activity.stalls_total", "no-exec cycles", UNIT_COUNT, \
	    FROM_PMU, "cycles in which nothing executed, whatever the cause")                      \
	ROW(COMPARE_BRANCHES, "branches", "branches", UNIT_COUNT, FROM_PMU, "branch instructions") \
	ROW(COMPARE_BRANCH_MISSES, "branch-misses", "branches missed", UNIT_COUNT, FROM_PMU,       \
	    "mispredicted branches")                                                               \
	ROW(COMPARE_CACHE_REFERENCES, "cache-references", "cache references", UNIT_COUNT,          \
	    FROM_PMU, "cache accesses, on most CPUs to the last level")                            \
	ROW(COMPARE_CACHE_MISSES, "cache-misses", "cache refs missed", UNIT_COUNT, FROM_PMU,       \
	    "those accesses that missed")                                                          \
	ROW(COMPARE_SLOTS, "slots", "slots", UNIT_COUNT, FROM_PMU,                                 \
	    "chances to issue an operation, several a cycle")                                      \
	ROW(COMPARE_RETIRING_SLOTS, "topdown-retiring", "slots retired", UNIT_COUNT, FROM_PMU,     \
	    "slots that did useful work")                                                          \
	ROW(COMPARE_BAD_SPEC_SLOTS, "topdown-bad-spec", "slots mis-spec", UNIT_COUNT, FROM_PMU,    \
	    "slots lost to wrong speculation")                                                     \
	ROW(COMPARE_FRONTEND_SLOTS, "topdown-fe-bound", "slots front end", UNIT_COUNT, FROM_PMU,   \
	    "slots that the front end left empty")                                                 \
	ROW(COMPARE_BACKEND_SLOTS, "topdown-be-bound", "slots back end", UNIT_COUNT, FROM_PMU,     \
	    "slots that the back end could not take")                                              \
	ROW(COMPARE_ISSUED_SLOTS, "topdown-slots-issued", "slots issued", UNIT_COUNT, FROM_PMU,    \
	    "slots that issued an operation, useful or not")                                       \
	ROW(COMPARE_RECOVERY_SLOTS, "topdown-recovery-bubbles", "slots recovering", UNIT_COUNT,    \
	    FROM_PMU, "slots spent recovering from wrong speculation")                             \
	ROW(COMPARE_FAULTS, "page-faults", "page faults", UNIT_COUNT, FROM_KERNEL,                 \
	    "minor and major page faults")                                                         \
	ROW(COMPARE_SWITCHES, "context-switches", "switches", UNIT_COUNT, FROM_KERNEL,             \
	    "times a thread left a CPU")                                                           \
	ROW(COMPARE_VOLUNTARY, "voluntary-switches", "voluntary", UNIT_COUNT, FROM_KERNEL,         \
	    "times it left to sleep")                                                              \
	ROW(COMPARE_FORCED, "forced-switches", "forced", UNIT_COUNT, FROM_KERNEL,                  \
	    "times it left while still runnable")                                                  \
	ROW(COMPARE_MIGRATIONS, "cpu-migrations", "migrations", UNIT_COUNT, FROM_KERNEL,           \
	    "moves to another CPU")                                                                \
	ROW(COMPARE_WAIT, "wait-time", "wait for a CPU", UNIT_MILLISECONDS, FROM_KERNEL,           \
	    "time runnable but not running, over all threads")                                     \
	ROW(COMPARE_REQUESTS, "requests", "requests", UNIT_COUNT, FROM_USER,                       \
	    "jobs done, as --requests counts them")

enum {
	MAX_ADDED_COUNTERS = 64,
	ADDED_NAME_SIZE = 256
};

#define COMPARE_COUNTER_ID(id, name, heading, unit, source, help) id,
enum compare_counter {
	COMPARE_COUNTERS(COMPARE_COUNTER_ID) NR_COMPARE_COUNTERS,
	/* Those that are added take the numbers in between. */
	MAX_COMPARE_COUNTERS = NR_COMPARE_COUNTERS + MAX_ADDED_COUNTERS
};

/*
 * Gives names to the numbers of the added counters. A sample, a file and a comparison each have
 * their own, so the same event may have different numbers in them. Zeros are the empty table.
 */
struct counter_table {
	int nr_added;
	struct added_counter {
		char name[ADDED_NAME_SIZE]; /* safe to print */
		enum unit unit;
	} added[MAX_ADDED_COUNTERS];
	bool chosen[MAX_COMPARE_COUNTERS]; /* it was asked for by name */
	bool shown[MAX_COMPARE_COUNTERS];  /* it was chosen, or a file of perf stat has it */
};

static inline int counter_table_size(const struct counter_table *table)
{
	return NR_COMPARE_COUNTERS + table->nr_added;
}

/* Whether only perf can count it, as is so of every counter that was added. */
static inline bool compare_counter_is_hardware(int counter)
{
#define COMPARE_COUNTER_SOURCE(id, name, heading, unit, source, help) source,
	static const enum compare_source sources[] = { COMPARE_COUNTERS(COMPARE_COUNTER_SOURCE) };

	return counter >= NR_COMPARE_COUNTERS || sources[counter] == FROM_PMU;
}

#endif

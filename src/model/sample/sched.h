/* SPDX-License-Identifier: MIT */
/*
 * The part of a sample that explains the scheduler's decisions: its settings, the interrupts that
 * compete with tasks, and the sched_ext scheduler if there is one. All zeros means that none of
 * this is known.
 */
#ifndef SCHEDTOP_MODEL_SAMPLE_SCHED_H
#define SCHEDTOP_MODEL_SAMPLE_SCHED_H

#include <stddef.h>

#include "model/sample/perf_count.h"

enum {
	COUNTER_NAME_SIZE = 64,
	SCHEDULER_NAME_SIZE = 128,
	MAX_EXT_EVENTS = 64
};

/* /proc/PID/autogroup. The id is 0 for a process that is in none. */
struct autogroup {
	int pid;
	int id;
	int nice;
};

/* sched_getattr() of a SCHED_DEADLINE thread. */
struct deadline_budget {
	int tid;
	uint64_t runtime_ns;
	uint64_t period_ns;
};

/* One cell of /proc/softirqs or /proc/interrupts. It wraps at 32 bits. */
struct interrupt_count {
	int cpu;
	bool soft;
	char name[COUNTER_NAME_SIZE]; /* "NET_RX", "24 eth0-rx-0", "CAL Function call interrupts" */
	uint64_t count;
};

/* /sys/kernel/sched_ext */
struct ext_sample {
	char name[SCHEDULER_NAME_SIZE]; /* empty while none is loaded */
	bool all_tasks;			/* switch_all: not only those that ask for SCHED_EXT */
	uint64_t loads;			/* enable_seq: how many have been loaded since boot */
	struct ext_event {
		char name[COUNTER_NAME_SIZE];
		uint64_t count;
	} * events;
	size_t nr_events;
};

struct sched_sample {
	/* The sysctls. Both are absent while there is no limit or no real-time thread is active. */
	struct optional rt_runtime_us;
	struct optional rt_period_us;
	bool autogroups_enabled;
	struct autogroup *autogroups; /* by pid; of the processes that compete for a CPU */
	size_t nr_autogroups;
	struct deadline_budget *budgets; /* by tid */
	size_t nr_budgets;
	struct interrupt_count *interrupts; /* on the CPUs that interrupts have lately kept busy */
	size_t nr_interrupts;
	struct ext_sample ext;
};

/* Each gives NULL if the sample has none. */
const struct autogroup *sched_autogroup(const struct sched_sample *sched, int pid);
const struct deadline_budget *sched_budget(const struct sched_sample *sched, int tid);
const struct interrupt_count *sched_interrupt(const struct sched_sample *sched,
					      const struct interrupt_count *like);

/* Sorts the lists. The three look-ups above need that. */
void sched_sample_sort(struct sched_sample *sched);

#endif

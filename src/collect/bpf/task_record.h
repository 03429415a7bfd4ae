/* SPDX-License-Identifier: MIT */
/* What task_iterator.bpf.c writes for each thread, and task_iterator.c reads. */
#ifndef SCHEDTOP_COLLECT_BPF_TASK_RECORD_H
#define SCHEDTOP_COLLECT_BPF_TASK_RECORD_H

#include <stdint.h>

enum {
	RECORD_COUNTERS = 6,	  /* from THREAD_RUN_NS on, in the order of enum thread_counter */
	RECORD_STATS_COUNTERS = 9 /* from THREAD_WAKEUPS on, in the same order */
};

struct task_record {
	int32_t tid; /* first, for order_by_int() */
	int32_t pid;
	uint64_t start_ns; /* on CLOCK_BOOTTIME, outside any time namespace */
	uint64_t counters[RECORD_COUNTERS + RECORD_STATS_COUNTERS];
	uint64_t settings; /* a hash that changes with its affinity or its cgroups */
	uint32_t state;	   /* __state | exit_state */
	uint32_t nr_threads;
	int32_t cpu;
	int32_t policy;
	int32_t nice;
	int32_t rt_priority;
	char comm[16];
};

#endif

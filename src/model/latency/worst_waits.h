/* SPDX-License-Identifier: MIT */
/* The longest single waits, each with what began it and who ran meanwhile. */
#ifndef SCHEDTOP_MODEL_LATENCY_WORST_WAITS_H
#define SCHEDTOP_MODEL_LATENCY_WORST_WAITS_H

#include "model/latency/buckets.h"
#include "model/latency/culprits.h"

enum {
	WORST_NAMED_CULPRITS = 8,
	WORST_CULPRITS = WORST_NAMED_CULPRITS + NR_CULPRIT_KINDS,
	STRIP_CELLS = 48
};

/* In JSON and recordings; they never change. */
extern const char *const wait_cause_keys[NR_WAIT_CAUSES];

struct named_thread {
	int pid;
	int tid;
	char comm[SHORT_COMM_SIZE];
};

struct worst_wait {
	struct named_thread thread;
	int cpu;	      /* the one that it got */
	uint64_t realtime_ns; /* when it got it */
	uint64_t wait_ns;
	enum wait_cause cause;
	struct named_thread waker;		   /* for CAUSE_TASK and CAUSE_FORKED */
	struct culprit delayed_by[WORST_CULPRITS]; /* the largest first */
	size_t nr_culprits;
	bool estimate;
	/* For equal steps through the wait: the position in delayed_by of what held the CPU. */
	uint8_t strip[STRIP_CELLS];
};

/* The longest first. Zeros are the empty list. */
struct worst_waits {
	struct worst_wait *items;
	size_t count;
};

/* A limit for each process keeps one that is always preempted from crowding out the rest. */
struct worst_limits {
	size_t in_all;
	size_t per_process;
};

/* Whether worst_waits_add() would keep such a wait. */
bool worst_waits_would_keep(const struct worst_waits *list, struct worst_limits limits, int pid,
			    uint64_t wait_ns);
void worst_waits_add(struct worst_waits *list, struct worst_limits limits,
		     const struct worst_wait *wait);

static inline bool cause_has_waker(enum wait_cause cause)
{
	return cause == CAUSE_TASK || cause == CAUSE_FORKED;
}

#endif

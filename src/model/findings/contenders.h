/* SPDX-License-Identifier: MIT */
/*
 * An interval's tasks, gathered into the sets that compete for CPUs. A contender is the threads
 * that have one cgroup, process name, policy and priority, so nginx's workers are one, and so are a
 * build's cc1.
 */
#ifndef SCHEDTOP_MODEL_FINDINGS_CONTENDERS_H
#define SCHEDTOP_MODEL_FINDINGS_CONTENDERS_H

#include "model/interval/interval.h"
#include "model/latency/culprits.h"

struct contender {
	const char *name;
	const struct task *top;	  /* the thread that ran and waited longest */
	const struct task *first; /* of its threads; the rest follow through contenders.next */
	size_t nr_threads;
	size_t nr_runnable; /* at the end of the interval */
	/* Its process has other threads too that ran or waited, with another policy or priority. */
	bool partial;
	/* The schedtop that took the samples. Its polls delay others, but are not reported. */
	bool is_us;
	/* Summed over the threads, as fractions of the interval. */
	double run;
	double wait;
	double run_length_sum; /* see contender_run_length_s() */
	/* Per second. */
	double sleeps;
	double timeslices;
};

struct contenders {
	struct contender *items; /* the longest wait first */
	size_t count;
	struct map by_pid;
	struct map by_name;
	/*
	 * Both are indexed like the interval's tasks. They give the index of a task's contender,
	 * and the next task of that contender.
	 */
	size_t *of_task;
	const struct task **next;
};

void contenders_make(struct contenders *contenders, const struct interval *interval);
void contenders_free(struct contenders *contenders);

/* NULL if the culprit is no task, or one that no poll saw. */
const struct contender *contenders_find(const struct contenders *contenders,
					const struct culprit *culprit);

/*
 * How long its threads run between two sleeps. The mean is weighted by run time, so that a helper
 * thread which often wakes does not hide one that never sleeps.
 */
static inline double contender_run_length_s(const struct contender *contender)
{
	return contender->run > 0 ? contender->run_length_sum / contender->run : 0;
}

static inline double contender_demand(const struct contender *contender)
{
	return contender->run + contender->wait;
}

#endif

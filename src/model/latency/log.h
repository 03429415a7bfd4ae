/* SPDX-License-Identifier: MIT */
/*
 * The latency log: what --latency saw of the context switches between one poll and the next.
 *
 * Single switches are too many to keep, so a log holds totals. Each thread that ran has one entry,
 * with its time on each CPU and its waits. The totals of the whole machine are kept apart from the
 * entries, so they stay right when a recorder leaves entries out.
 *
 * There are two sources, in collect/latency. BPF times every wait and finds its culprits. perf's
 * records show no wakeups, so they give only the run times, the migrations and the machine's waits
 * after preemption.
 *
 * apply.c adds a log to an interval. Where no waits were timed, estimate.c works out likely
 * culprits from the polls.
 */
#ifndef SCHEDTOP_MODEL_LATENCY_LOG_H
#define SCHEDTOP_MODEL_LATENCY_LOG_H

#include "base/util.h"
#include "model/latency/latency.h"

/*
 * A thread that exits after less run time than this gets no entry of its own. All such threads of
 * one process share an entry, whose tid is MERGED_TID.
 */
#define LEAST_NAMED_RUN_NS NS_PER_MS
enum {
	MERGED_TID = 0
};

/* Former names, until their last users have changed over. */
#define switch_log latency_log
#define timed_waits timed

/* The kernel reuses IDs, so it takes the start time to tell two threads apart. */
struct thread_id {
	int pid;
	int tid;
	uint64_t start_ticks; /* as in /proc/PID/stat, or from perf a little later; 0 if unknown */
};

/* All of one thread's time on one CPU. */
struct stay {
	int cpu;
	uint64_t run_ns;
	uint64_t timeslices;
};

struct logged_thread {
	struct thread_id id;
	int parent_pid; /* not kept in recordings; 0 if unknown */
	char comm[SHORT_COMM_SIZE];
	const char *cgroup; /* interned; NULL if unknown */
	struct stay *stays; /* in order of CPU */
	size_t nr_stays;
	struct latency latency;
};

struct latency_log {
	bool timed;	  /* it comes from BPF, so it has every wait */
	uint64_t hook_ns; /* an estimate of the time spent in the BPF hooks */
	uint64_t lost;	  /* events that found no room, or for which the kernel skipped a hook */
	struct logged_thread *threads;
	size_t nr_threads;
	struct map threads_by_id;
	struct machine_latency machine;
};

/* These two find the entry or add an empty one. The pointer is good until the next call. */
struct logged_thread *latency_log_thread(struct latency_log *log, struct thread_id id);
struct stay *logged_thread_stay(struct logged_thread *thread, int cpu);

/* Adds the stays and waits of @part, and takes over its name, parent and cgroup. */
void logged_thread_add(struct logged_thread *total, const struct logged_thread *part);
/* Its run time and timeslices on all CPUs, and the CPU on which it ran longest. */
struct stay logged_thread_total(const struct logged_thread *thread);

/* Whether the entry is of an earlier thread than the one of that ID which started then. */
static inline bool logged_thread_predates(const struct logged_thread *thread, uint64_t start_ticks)
{
	return thread->id.start_ticks && thread->id.start_ticks < start_ticks;
}

/* Moves the log to the heap, and leaves @log empty for the next. */
struct latency_log *latency_log_take(struct latency_log *log);
/* Frees the lookup tables of a finished log, after which nothing can be added to it. */
void latency_log_seal(struct latency_log *log);
/* It takes NULL. */
void latency_log_free(struct latency_log *log);

#endif

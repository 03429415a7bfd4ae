/* SPDX-License-Identifier: MIT */
/* A made-up machine of two CPUs, polled once a second. Say what happened, then end_second(). */
#ifndef SCHEDTOP_TESTS_UNIT_POLLS_H
#define SCHEDTOP_TESTS_UNIT_POLLS_H

#include "unit.h"

#include "base/memory.h"
#include "model/interval/interval.h"

enum {
	NR_CPUS = 2,
	MS_PER_TICK = 10
};

static const struct machine machine = { .hz = 250, .user_hz = 1000 / MS_PER_TICK };
static struct sample *earlier, *later;
static struct interval interval;

/* What a thread did in one second. */
struct activity {
	char was, is;
	int from_cpu, cpu;
	uint64_t run_ms, wait_ms, timeslices, sleeps, migrations;
};

static inline void begin_second(void)
{
	sample_release(earlier);
	earlier = later;
	later = sample_new(NULL);
	later->no_schedstat = earlier->no_schedstat;
	later->forks = earlier->forks;
	later->switches = earlier->switches;
	later->sequence = earlier->sequence + 1;
	later->monotonic_ns = earlier->monotonic_ns + NS_PER_S;
	for (int id = 0; id < NR_CPUS; id++)
		*sample_add_cpu(later, id) = earlier->cpus[id];
}

/* Whatever the ticks do not call busy is idle. */
static inline void end_second(void)
{
	for (int id = 0; id < NR_CPUS; id++) {
		uint64_t *ticks = later->cpus[id].ticks;

		ticks[TICKS_IDLE] =
			later->monotonic_ns / NS_PER_MS / MS_PER_TICK - ticks[TICKS_USER];
	}
	sample_sort_threads(later);
	interval_free(&interval);
	interval_make(&interval, &machine, earlier, later);
	begin_second();
}

static inline void ticks_say(int cpu, uint64_t busy_ms)
{
	later->cpus[cpu].ticks[TICKS_USER] += busy_ms / MS_PER_TICK;
}

static inline struct thread *thread_did(int tid, struct activity activity)
{
	const struct thread *seen = sample_thread(earlier, tid);
	const struct thread_state unseen = { .present = COUNTERS_BEFORE(THREAD_WAKEUPS),
					     .state = activity.was,
					     .cpu = activity.from_cpu };
	const uint64_t changes[] = { [THREAD_RUN_NS] = activity.run_ms * NS_PER_MS,
				     [THREAD_WAIT_NS] = activity.wait_ms * NS_PER_MS,
				     [THREAD_TIMESLICES] = activity.timeslices,
				     [THREAD_VOLUNTARY] = activity.sleeps,
				     [THREAD_MIGRATIONS] = activity.migrations };
	struct thread *thread = ARRAY_APPEND(later->threads, later->nr_threads);

	thread->pid = thread->tid = tid;
	thread->now = thread->before = seen ? seen->now : unseen;
	thread->now.state = activity.is;
	thread->now.cpu = activity.cpu;
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		thread->now.counters[i] += changes[i];
	return thread;
}

static inline struct value tally_ms(int cpu, int tally)
{
	return value_scale(tally_total(&interval.cpus[cpu].tallies[tally]), 1 / (double)NS_PER_MS);
}

/* For a kernel that has /proc/schedstat. */
static inline void boot_with_schedstat(void)
{
	earlier->no_schedstat = later->no_schedstat = REASON_NONE;
	for (int id = 0; id < NR_CPUS; id++)
		earlier->cpus[id].has_sched = later->cpus[id].has_sched = true;
}

static inline int boot(void **state)
{
	(void)state;
	earlier = NULL;
	later = sample_new(NULL);
	later->no_schedstat = REASON_NO_SCHEDSTAT;
	later->forks = later->switches = (struct optional){ 1, true };
	for (int id = 0; id < NR_CPUS; id++)
		sample_add_cpu(later, id)->has_ticks = true;
	begin_second();
	return 0;
}

static inline int halt(void **state)
{
	(void)state;
	interval_free(&interval);
	sample_release(earlier);
	sample_release(later);
	return 0;
}

#define POLLED(test) cmocka_unit_test_setup_teardown(test, boot, halt)

#endif

// SPDX-License-Identifier: MIT
/* Autogroups, deadline budgets and the real-time limit, read only for threads that they affect. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "collect/collector.h"
#include "collect/kfile.h"
#include "collect/namespaces.h"
#include "parse/sched_files.h"

enum {
	/* A thread competes for a CPU if it ran or waited this long since the last poll. */
	COMPETING_NS = 10 * NS_PER_MS,
	/* Each is a file to open. Findings about weights leave alone what was not read. */
	MOST_AUTOGROUPS = 64
};

/* The first version of struct sched_attr. glibc declares it only from 2.41. */
struct sched_attr_v0 {
	uint32_t size;
	uint32_t policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime_ns;
	uint64_t deadline_ns;
	uint64_t period_ns;
};

static void read_budget(struct sched_sample *sched, int tid)
{
	struct sched_attr_v0 attr = { 0 };

	if (proc_has_our_pids() && !syscall(SYS_sched_getattr, tid, &attr, sizeof(attr), 0) &&
	    attr.policy == POLICY_DEADLINE)
		*ARRAY_APPEND(sched->budgets, sched->nr_budgets) =
			(struct deadline_budget){ tid, attr.runtime_ns, attr.period_ns };
}

/* A runtime of -1, which is no limit, is not a number to kfile_read_number(). */
static void read_rt_limit(struct sched_sample *sched)
{
	uint64_t runtime_us, period_us;

	if (!kfile_read_number(&runtime_us, "/proc/sys/kernel/sched_rt_runtime_us") ||
	    !kfile_read_number(&period_us, "/proc/sys/kernel/sched_rt_period_us"))
		return;
	sched->rt_runtime_us = (struct optional){ runtime_us, true };
	sched->rt_period_us = (struct optional){ period_us, true };
}

static uint64_t demand_ns(const struct thread *thread)
{
	const uint64_t *before = thread->before.counters, *now = thread->now.counters;

	return clamped_delta(before[THREAD_RUN_NS] + before[THREAD_WAIT_NS],
			     now[THREAD_RUN_NS] + now[THREAD_WAIT_NS]);
}

static bool competes(const struct thread *thread)
{
	return !thread->kernel && (thread->now.state == 'R' || demand_ns(thread) >= COMPETING_NS);
}

static void read_autogroups(struct sample *sample)
{
	struct sched_sample *sched = &sample->sched;
	struct map seen = { 0 };
	uint64_t enabled;

	if (!kfile_read_number(&enabled, "/proc/sys/kernel/sched_autogroup_enabled") || !enabled)
		return;
	sched->autogroups_enabled = true;
	for (size_t i = 0, at; i < sample->nr_threads && seen.count < MOST_AUTOGROUPS; i++) {
		struct autogroup autogroup = { .pid = sample->threads[i].pid };
		struct span text;

		if (!competes(&sample->threads[i]) || map_get(&seen, (uint64_t)autogroup.pid, &at))
			continue;
		map_set(&seen, (uint64_t)autogroup.pid, i);
		if (kfile_read(&text, "/proc/%d/autogroup", autogroup.pid) &&
		    (!text.length || parse_autogroup(text, &autogroup)))
			*ARRAY_APPEND(sched->autogroups, sched->nr_autogroups) = autogroup;
	}
	map_free(&seen);
}

static void settings_scan(void *state, struct sample *sample)
{
	bool realtime = false;
	size_t nr_competing = 0;

	(void)state;
	for (size_t i = 0; i < sample->nr_threads; i++) {
		const struct thread *thread = &sample->threads[i];

		if (thread->policy == POLICY_DEADLINE)
			read_budget(&sample->sched, thread->tid);
		realtime |= policy_is_realtime(thread->policy) && demand_ns(thread) >= COMPETING_NS;
		nr_competing += competes(thread);
	}
	if (realtime)
		read_rt_limit(&sample->sched);
	/* One of them is schedtop itself. */
	if (nr_competing > 2)
		read_autogroups(sample);
	sched_sample_sort(&sample->sched);
}

const struct collector settings_collector = { .scan = settings_scan };

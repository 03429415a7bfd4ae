/* SPDX-License-Identifier: MIT */
/*
 * How much of a wait a CPU quota caused. A cgroup has a cfs_rq on each CPU, and each of those has
 * its own clock of throttled time, so a wait that is migrated has to change clocks.
 */
#ifndef SCHEDTOP_COLLECT_BPF_THROTTLE_BPF_H
#define SCHEDTOP_COLLECT_BPF_THROTTLE_BPF_H

#include "collect/bpf/totals.bpf.h"

/* The verifier allows plain loads only through pointers that come from the hook's arguments. */
#define READ(direct, pointer, field) ((direct) ? (pointer)->field : BPF_CORE_READ(pointer, field))

/* How long a quota has held the cfs_rq back so far, its own or an ancestor's. */
static __always_inline uint64_t throttle_clock(const struct cfs_rq *queue, bool direct)
{
	const struct rq *rq;
	uint64_t past_ns;

	if (bpf_core_field_exists(queue->throttled_clock_self_time)) {
		const uint64_t since = READ(direct, queue, throttled_clock_self);

		past_ns = READ(direct, queue, throttled_clock_self_time);
		if (!since)
			return past_ns;
		rq = READ(direct, queue, rq);
		return past_ns + READ(direct, rq, clock) - since;
	}
	past_ns = READ(direct, queue, throttled_clock_pelt_time);
	if (!READ(direct, queue, throttle_count))
		return past_ns;
	rq = READ(direct, queue, rq);
	return past_ns + READ(direct, rq, clock_pelt) - READ(direct, rq, lost_idle_time) -
	       READ(direct, queue, throttled_clock_pelt);
}

static __always_inline bool may_be_throttled(const struct task_struct *task)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttled_clock_pelt_time) &&
	       task->prio >= MAX_RT_PRIO;
}

static __always_inline void throttle_start(struct hook_wait *wait, const struct task_struct *task)
{
	wait->throttled_ns = wait->cfs_rq = 0;
	if (may_be_throttled(task)) {
		const struct cfs_rq *queue = task->se.cfs_rq;

		wait->cfs_rq = (uint64_t)queue;
		wait->throttle_clock_ns = throttle_clock(queue, true);
	}
}

/* Adds what the clock has gained, unless the task has left that cfs_rq unseen. */
static __always_inline void throttle_stop(struct hook_wait *wait, const struct task_struct *task)
{
	if (may_be_throttled(task) && wait->cfs_rq == (uint64_t)task->se.cfs_rq) {
		const uint64_t clock_ns = throttle_clock(task->se.cfs_rq, true);

		if (clock_ns > wait->throttle_clock_ns)
			wait->throttled_ns += clock_ns - wait->throttle_clock_ns;
	}
	wait->cfs_rq = 0;
}

/* For queue_on(). The task must be on this CPU. */
static __always_inline void throttle_note_rq(struct hook_cpu *cpu, const struct task_struct *task)
{
	if (may_be_throttled(task))
		cpu->rq = (uint64_t)task->se.cfs_rq->rq;
}

/*
 * The same cgroup's cfs_rq on another CPU. task_group.cfs_rq is an array in older kernels. In newer
 * ones it is per-CPU data, whose copies lie as far apart as the CPUs' run queues. A wrong address
 * does no harm, since throttle_stop() compares it with the task's own.
 */
static __always_inline const struct cfs_rq *queue_on(const struct task_struct *task, uint32_t to)
{
	const struct cfs_rq *own = BPF_CORE_READ(task, se.cfs_rq), *found = 0;
	struct cfs_rq *const *array = BPF_CORE_READ(own, tg, cfs_rq);
	const struct hook_cpu *cpu = item_at(&cpus, to);

	bpf_probe_read_kernel(&found, sizeof(found), &array[task->thread_info.cpu]);
	if (found == own) {
		bpf_probe_read_kernel(&found, sizeof(found), &array[to]);
		return found;
	}
	if (!cpu || !cpu->rq)
		return 0;
	return (const void *)((uint64_t)own + cpu->rq - (uint64_t)BPF_CORE_READ(own, rq));
}

/* sched_migrate_task comes before the task's cfs_rq is changed. */
static __always_inline void throttle_migrate(struct hook_wait *wait, const struct task_struct *task,
					     uint32_t to)
{
	throttle_stop(wait, task);
	if (may_be_throttled(task)) {
		const struct cfs_rq *queue = queue_on(task, to);

		wait->cfs_rq = (uint64_t)queue;
		wait->throttle_clock_ns = throttle_clock(queue, false);
	}
}

#endif

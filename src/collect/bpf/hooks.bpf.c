// SPDX-License-Identifier: MIT
/*
 * Times every wait for a CPU, from a wakeup, a fork or a preemption to the switch that ends it, and
 * adds it to its thread's totals. Each CPU also keeps a history of its latest switches, in which
 * user space looks up who ran during a long wait.
 *
 * Waits are stamped with our own clock: a wakeup that preempts does not update the run queue's, so
 * sched_info has such a wait as 0.
 */
#include "collect/bpf/throttle.bpf.h"
#include "collect/bpf/totals.bpf.h"

/* One call in this many is timed. A prime, so that it keeps step with no pattern of calls. */
enum {
	CALLS_PER_TIMED_CALL = 61
};

/* Gives the time if this call is to be timed, and otherwise 0. */
static __always_inline uint64_t start_timing(const struct place *place)
{
	if (place->cpu->calls_until_timed--)
		return 0;
	place->cpu->calls_until_timed = CALLS_PER_TIMED_CALL - 1;
	return bpf_ktime_get_ns();
}

static __always_inline int finish(const struct place *place, uint64_t timed_from_ns)
{
	if (timed_from_ns)
		place->half->cost_ns += (bpf_ktime_get_ns() - timed_from_ns) * CALLS_PER_TIMED_CALL;
	leave_hook(place);
	return 0;
}

static __always_inline void start_wait(struct hook_wait *wait, const struct task_struct *task,
				       uint64_t now_ns)
{
	wait->start_ns = now_ns;
	wait->moved_ns = wait->moved_earlier_ns = 0;
	throttle_start(wait, task);
}

static __always_inline void note_waker(const struct place *place, struct hook_wait *wait,
				       enum wait_cause cause)
{
	const uint64_t ids = bpf_get_current_pid_tgid();

	if (place->cpu->timer_depth)
		cause = CAUSE_TIMER;
	else if (place->cpu->interrupt_depth || !ids)
		cause = CAUSE_INTERRUPT;
	wait->cause = cause;
	wait->waker_pid = (uint32_t)(ids >> 32);
	wait->waker_tid = (uint32_t)ids;
}

/*
 * A thread that was preempted on its way to sleep is woken while it is already waiting. Any other
 * wait that is open at a wakeup is stale: it ended before on_switch() was attached, for example.
 */
static __always_inline bool outlasts_wakeup(const struct hook_wait *wait)
{
	return wait->start_ns && wait->cause == CAUSE_PREEMPTED;
}

/*
 * A wakeup from an interrupt is not the doing of the task that was interrupted. A program cannot
 * read preempt_count on every kernel, so these follow the handlers that wake tasks.
 *
 * Programs are attached in the order of this file. These come before on_waking(), and each exit
 * before its entry, so that the depths are right from the first wakeup.
 */
#define FOLLOW_HANDLER(name, depth)                                                \
	SEC("tp_btf/" #name "_exit") int on_##name##_exit(void *context)           \
	{                                                                          \
		struct hook_cpu *cpu = item_at(&cpus, bpf_get_smp_processor_id()); \
		if (cpu && cpu->depth)                                             \
			cpu->depth--;                                              \
		return 0;                                                          \
	}                                                                          \
	SEC("tp_btf/" #name "_entry") int on_##name##_entry(void *context)         \
	{                                                                          \
		struct hook_cpu *cpu = item_at(&cpus, bpf_get_smp_processor_id()); \
		if (cpu)                                                           \
			cpu->depth++;                                              \
		return 0;                                                          \
	}

FOLLOW_HANDLER(irq_handler, interrupt_depth)
FOLLOW_HANDLER(softirq, interrupt_depth)
FOLLOW_HANDLER(hrtimer_expire, timer_depth)

/* This one runs in the waker's context, and sched_wakeup perhaps on another CPU. */
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, const struct task_struct *task)
{
	struct hook_wait *wait;
	struct place place;
	uint64_t timed_ns;

	if (!enter_hook(&place))
		return 0;
	timed_ns = start_timing(&place);
	wait = claim_wait(&place, task->pid);
	if (wait && !outlasts_wakeup(wait))
		note_waker(&place, wait, CAUSE_TASK);
	return finish(&place, timed_ns);
}

static __always_inline int become_runnable(const struct task_struct *task, bool forked)
{
	struct hook_wait *wait;
	struct place place;
	uint64_t timed_ns;

	if (!enter_hook(&place))
		return 0;
	timed_ns = start_timing(&place);
	wait = claim_wait(&place, task->pid);
	if (wait && (forked || !outlasts_wakeup(wait)))
		start_wait(wait, task, bpf_ktime_get_ns());
	if (wait && forked)
		note_waker(&place, wait, CAUSE_FORKED);
	return finish(&place, timed_ns);
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, const struct task_struct *task)
{
	return become_runnable(task, false);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_wakeup_new, const struct task_struct *task)
{
	return become_runnable(task, true);
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(on_migrate, const struct task_struct *task, int to)
{
	const uint32_t from = task->thread_info.cpu;
	struct hook_total *total;
	struct hook_wait *wait;
	struct place place;
	uint64_t timed_ns;
	uint32_t position;

	if (from == (uint32_t)to || !enter_hook(&place))
		return 0;
	timed_ns = start_timing(&place);
	total = find_total(&place, from << 16 | (uint32_t)to, TOTAL_MIGRATIONS, &position);
	if (total)
		total->count++;
	wait = find_wait(task->pid);
	if (wait && wait->start_ns) {
		throttle_migrate(wait, task, (uint32_t)to);
		wait->moved_earlier_ns = wait->moved_ns;
		wait->moved_ns = bpf_ktime_get_ns();
		wait->moved_from_cpu = (uint16_t)from;
	}
	return finish(&place, timed_ns);
}

static __always_inline void describe(struct hook_total *total, const struct task_struct *task,
				     uint64_t now_ns)
{
	total->pid = task->tgid;
	total->parent_pid = task->real_parent->tgid;
	total->seen_ns = now_ns;
	total->css_set = (uint64_t)task->cgroups;
	__builtin_memcpy(total->comm, __builtin_assume_aligned(task->comm, 4), sizeof(total->comm));
}

/* Of a timeslice that began in an earlier period, user space has counted the earlier part. */
static __always_inline void end_timeslice(const struct place *place, const struct task_struct *prev,
					  uint64_t now_ns)
{
	const struct hook_cpu *cpu = place->cpu;
	const bool whole = cpu->running_period == place->period && cpu->running_tid == prev->pid;
	const uint64_t since_ns =
		cpu->running_since_ns > place->period ? cpu->running_since_ns : place->period;
	uint32_t position;
	struct hook_total *total = whole ? total_at(place, cpu->running_total)
					 : find_total(place, prev->pid, TOTAL_NO_WAIT, &position);

	if (!total)
		return;
	if (whole)
		total->run_ns += prev->se.sum_exec_runtime - cpu->running_exec_ns;
	else if (now_ns > since_ns)
		total->run_ns += now_ns - since_ns;
	describe(total, prev, now_ns);
}

static __always_inline void switch_out(const struct place *place, const struct task_struct *prev,
				       bool preempt, uint64_t now_ns)
{
	const bool runnable = preempt || prev->__state == TASK_RUNNING;
	struct hook_wait *wait = runnable ? claim_wait(place, prev->pid) : find_wait(prev->pid);

	end_timeslice(place, prev, now_ns);
	if (wait && runnable) {
		start_wait(wait, prev, now_ns);
		wait->cause = CAUSE_PREEMPTED;
	} else if (wait) {
		/* A wakeup that came while it was still running began no wait. */
		wait->start_ns = 0;
	}
}

static __always_inline void keep_long_wait(const struct place *place, struct hook_wait *wait,
					   const struct task_struct *task, uint64_t now_ns)
{
	const uint32_t room = constants.capacity / TOTALS_PER_LONG_WAIT;
	struct hook_half *half = place->half;
	struct hook_long_wait *kept =
		half->nr_long_waits < room
			? item_at(&long_waits, place->half_id * room + half->nr_long_waits)
			: 0;

	if (!kept) {
		half->lost++;
		return;
	}
	throttle_stop(wait, task);
	throttle_note_rq(place->cpu, task);
	kept->wait = *wait;
	kept->end_ns = now_ns;
	if (!half->nr_long_waits)
		half->first_long_wait_at = place->cpu->nr_switches;
	if (++half->nr_long_waits > room / 4)
		wake_reader(place);
}

static __always_inline void switch_in(const struct place *place, const struct task_struct *next,
				      uint64_t now_ns)
{
	struct hook_wait *wait = find_wait(next->pid);
	struct hook_cpu *cpu = place->cpu;
	uint16_t what = TOTAL_NO_WAIT;
	struct hook_total *total;
	uint64_t wait_ns = 0;

	if (wait && wait->start_ns) {
		wait_ns = now_ns > wait->start_ns ? now_ns - wait->start_ns : 0;
		what = wait->cause == CAUSE_PREEMPTED ? TOTAL_PREEMPTED : TOTAL_WOKEN;
		what |= bucket_of(wait_ns);
		if (wait_ns >= LONG_WAIT_NS)
			keep_long_wait(place, wait, next, now_ns);
		wait->start_ns = 0;
		wait->cause = CAUSE_UNKNOWN;
	}
	total = find_total(place, next->pid, what, &cpu->running_total);
	cpu->running_period = total ? place->period : 0;
	cpu->running_exec_ns = next->se.sum_exec_runtime;
	if (!total)
		return;
	if (!total->count++)
		describe(total, next, now_ns);
	total->wait_ns += wait_ns;
	if (wait_ns > total->max_wait_ns)
		total->max_wait_ns = wait_ns;
}

/* User space must look at the history before the switches of a long wait are overwritten. */
static __always_inline void add_to_history(const struct place *place, struct hook_switch entry)
{
	struct hook_cpu *cpu = place->cpu;
	struct hook_switch *slot =
		item_at(&history, place->cpu_id * constants.capacity +
					  (cpu->nr_switches & (constants.capacity - 1)));

	if (slot)
		*slot = entry;
	barrier();
	cpu->nr_switches++;
	if (place->half->nr_long_waits &&
	    cpu->nr_switches - place->half->first_long_wait_at > constants.capacity / 4)
		wake_reader(place);
}

/*
 * Some kernels give no event for some switches, not to perf either. If the task that leaves is not
 * the one that we saw arrive, sched_info tells when it got the CPU, and so when its wait ended.
 */
static __always_inline void add_unseen_switch(const struct place *place,
					      const struct task_struct *task, uint64_t now_ns)
{
	const struct hook_wait *wait = find_wait(task->pid);
	struct hook_cpu *cpu = place->cpu;
	uint64_t arrival_ns;

	if (!bpf_core_field_exists(task->sched_info.last_arrival) ||
	    !bpf_core_field_exists(task->se.cfs_rq) || !wait || !wait->start_ns)
		return;
	arrival_ns = now_ns - (task->se.cfs_rq->rq->clock - task->sched_info.last_arrival);
	if (arrival_ns < cpu->running_since_ns)
		arrival_ns = cpu->running_since_ns;
	if (arrival_ns < wait->start_ns || arrival_ns > now_ns)
		return;
	add_to_history(place, (struct hook_switch){ arrival_ns, cpu->running_tid, task->pid });
	switch_in(place, task, arrival_ns);
	cpu->running_since_ns = arrival_ns;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, const struct task_struct *prev,
	     const struct task_struct *next)
{
	uint64_t timed_ns, now_ns;
	struct place place;

	if (!enter_hook(&place))
		return 0;
	timed_ns = start_timing(&place);
	now_ns = bpf_ktime_get_ns();
	if (prev->pid && prev->pid != place.cpu->running_tid && place.cpu->running_since_ns)
		add_unseen_switch(&place, prev, now_ns);
	add_to_history(&place, (struct hook_switch){ now_ns, prev->pid, next->pid });
	if (prev->pid)
		switch_out(&place, prev, preempt, now_ns);
	if (next->pid)
		switch_in(&place, next, now_ns);
	else
		place.half->idle_timeslices++;
	place.cpu->running_tid = place.half->running_tid = next->pid;
	place.cpu->running_since_ns = place.half->last_switch_ns = now_ns;
	/* Under PREEMPT_RT a softirq can be preempted. */
	place.cpu->interrupt_depth = place.cpu->timer_depth = 0;
	return finish(&place, timed_ns);
}

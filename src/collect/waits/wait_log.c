// SPDX-License-Identifier: MIT
#include "collect/waits/wait_log.h"

#include "base/text.h"

/* These bound what a sample holds, and so the size of a recording. */
#define LEAST_WORST_WAIT_NS NS_PER_MS
static const struct worst_limits worst_in_a_poll = { .in_all = 48, .per_process = 2 };
enum {
	NAMED_CULPRITS_IN_A_POLL = 12
};

static void add_waits(struct wait_log *log, const struct hook_total *total, int cpu)
{
	const struct bucket_count waits = { total->what & TOTAL_BUCKET_MASK, total->count };
	struct thread_latency *thread =
		log_builder_thread(&log->builder, (int)total->pid, (int)total->tid);
	struct latency *own = &thread->latency;

	if (!thread->parent_pid)
		thread->parent_pid = (int)total->parent_pid;
	histogram_add(&own->waits, waits, total->wait_ns, total->max_wait_ns);
	histogram_add(machine_latency_cpu(&log->builder.log.latency, cpu), waits, total->wait_ns,
		      total->max_wait_ns);
	if (total->max_wait_ns < LONG_WAIT_NS)
		culprits_add(&own->delayed_by,
			     &(struct culprit){ .kind = CULPRIT_SHORT, .wait_ns = total->wait_ns });
	if (total->what & TOTAL_PREEMPTED)
		log_builder_count_preempted(&log->builder, total->max_wait_ns, total->count);
}

void wait_log_add_total(struct wait_log *log, const struct hook_total *total, int cpu)
{
	struct run_total *run;

	if (total->what & TOTAL_MIGRATIONS) {
		log_builder_count_moves(&log->builder,
					(struct move){ (int)(total->tid >> 16),
						       (int)(total->tid & 0xffff), total->count });
		return;
	}
	seen_tasks_note(&log->seen, total);
	run = log_builder_run(&log->builder, (struct task_id){ (int)total->pid, (int)total->tid },
			      cpu);
	run->run_ns += total->run_ns;
	run->timeslices += total->count;
	if (!(total->what & TOTAL_NO_WAIT))
		add_waits(log, total, cpu);
}

void wait_log_add_running(struct wait_log *log, uint32_t tid, int cpu, uint64_t run_ns)
{
	const struct seen_task *task = seen_tasks_find(&log->seen, tid);

	if (task)
		log_builder_run(&log->builder, (struct task_id){ task->thread.pid, (int)tid }, cpu)
			->run_ns += run_ns;
}

static struct named_thread waker_of(const struct wait_log *log, const struct hook_wait *wait)
{
	const struct task_id id = { (int)wait->waker_pid, (int)wait->waker_tid };
	const struct seen_task *seen = seen_tasks_find(&log->seen, wait->waker_tid);
	const char *name =
		seen ? seen->thread.comm : log->seen.names.find(log->seen.names.context, id);
	struct named_thread waker = { id.pid, id.tid, "" };

	TEXT_COPY(waker.comm, name ? name : "?");
	return waker;
}

void wait_log_add_long_wait(struct wait_log *log, struct blame *blame,
			    const struct hook_long_wait *wait, int cpu, uint64_t realtime_ns)
{
	const struct seen_task *victim = seen_tasks_find(&log->seen, wait->wait.tid);
	const uint64_t wait_ns = wait->end_ns - wait->wait.start_ns;
	struct worst_waits *list = &log->builder.log.latency.worst;
	struct worst_wait worst;

	if (!victim)
		return;
	blame_examine(blame, victim, wait, cpu);
	blame_add_to(blame,
		     &log_builder_thread(&log->builder, victim->thread.pid, victim->thread.tid)
			      ->latency.delayed_by);
	if (wait_ns < LEAST_WORST_WAIT_NS ||
	    !worst_waits_would_keep(list, worst_in_a_poll, victim->thread.pid, wait_ns))
		return;
	worst = (struct worst_wait){ .thread = victim->thread,
				     .cpu = cpu,
				     .realtime_ns = realtime_ns,
				     .wait_ns = wait_ns,
				     .cause = (enum wait_cause)wait->wait.cause };
	if (cause_has_waker(worst.cause))
		worst.waker = waker_of(log, &wait->wait);
	blame_describe(blame, &worst);
	worst_waits_add(list, worst_in_a_poll, &worst);
}

/* What is left over belongs to long waits for which the hooks had no room. */
static void finish_culprits(struct latency *latency)
{
	const uint64_t left_ns =
		clamped_delta(culprits_total_ns(&latency->delayed_by), latency->waits.sum_ns);

	culprits_add(&latency->delayed_by,
		     &(struct culprit){ .kind = CULPRIT_UNKNOWN, .wait_ns = left_ns });
	culprits_trim(&latency->delayed_by, NAMED_CULPRITS_IN_A_POLL);
}

struct switch_log *wait_log_finish(struct wait_log *log, struct intern_set *held)
{
	struct switch_log *done = log_builder_finish(&log->builder);

	done->timed_waits = true;
	for (struct run_total *run = done->runs; run < ARRAY_END(done->runs, done->nr_runs);
	     run++) {
		const struct seen_task *task = seen_tasks_find(&log->seen, (uint32_t)run->tid);

		TEXT_COPY(run->comm, task ? task->thread.comm : run->tid ? "?" : "idle");
	}
	for (size_t i = 0; i < done->nr_threads; i++) {
		struct thread_latency *thread = &done->threads[i];
		const struct seen_task *task = seen_tasks_find(&log->seen, (uint32_t)thread->tid);

		thread->cgroup = task ? task->cgroup : NULL;
		finish_culprits(&thread->latency);
	}
	intern_hold_all(held, &log->seen.held);
	seen_tasks_age(&log->seen);
	return done;
}

void wait_log_free(struct wait_log *log)
{
	switch_log_free(log_builder_finish(&log->builder));
	seen_tasks_free(&log->seen);
}

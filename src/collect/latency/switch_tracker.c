// SPDX-License-Identifier: MIT
#include "collect/latency/switch_tracker.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* An exit record comes a little before the task's last switch, which may fall in the next poll. */
enum {
	POLLS_TO_REMEMBER_EXITED = 2
};

struct followed_cpu {
	bool watched;
	bool known; /* a record has said who is on it */
	struct task_id current;
	struct task_id last_exit;
	uint64_t since_ns;
};

struct followed_task {
	int tid;
	uint64_t start_ticks;  /* 0 unless we saw its fork */
	int last_cpu;	       /* -1 until it has been seen to run */
	uint64_t preempted_ns; /* when it was preempted; 0 unless it is still waiting */
	int polls_since_exit;  /* 0 while it lives */
	char comm[16];
};

void switch_tracker_watch(struct switch_tracker *tracker, int cpu, uint64_t now_ns)
{
	while (tracker->nr_cpus <= (size_t)cpu)
		(void)ARRAY_APPEND(tracker->cpus, tracker->nr_cpus);
	tracker->cpus[cpu] = (struct followed_cpu){ .watched = true, .since_ns = now_ns };
}

void switch_tracker_unwatch(struct switch_tracker *tracker, int cpu)
{
	tracker->cpus[cpu].watched = false;
}

/* Finds or adds the task. The pointer is good until the next call. */
static struct followed_task *follow(struct switch_tracker *tracker, struct task_id id)
{
	const size_t at =
		map_find_or_add(&tracker->tasks_by_tid, (uint64_t)id.tid, tracker->nr_tasks);
	struct followed_task *task;
	const char *name;

	if (at < tracker->nr_tasks)
		return &tracker->tasks[at];
	name = tracker->names.find(tracker->names.context, id);
	task = ARRAY_APPEND(tracker->tasks, tracker->nr_tasks);
	*task = (struct followed_task){ .tid = id.tid, .last_cpu = -1 };
	TEXT_COPY(task->comm, name ? name : "?");
	return task;
}

/* The task's entry in the log for this CPU. */
static struct stay *stay_of(struct switch_tracker *tracker, struct task_id id, int cpu)
{
	const struct followed_task *task = follow(tracker, id);
	struct logged_thread *thread = latency_log_thread(
		&tracker->log, (struct thread_id){ id.pid, id.tid, task->start_ticks });

	memcpy(thread->comm, task->comm, sizeof(thread->comm));
	return logged_thread_stay(thread, cpu);
}

/* Gives the task the CPU's time since the last switch or poll. The idle task's is not logged. */
static void credit(struct switch_tracker *tracker, struct task_id id, int cpu, uint64_t until_ns)
{
	struct followed_cpu *followed = &tracker->cpus[cpu];

	if (id.tid)
		stay_of(tracker, id, cpu)->run_ns += clamped_delta(followed->since_ns, until_ns);
	followed->since_ns = MAX(followed->since_ns, until_ns);
}

/*
 * perf gives no IDs for a task that is exiting. It is taken to be the last task that exited on this
 * CPU, or else on any CPU.
 */
static struct task_id identify(const struct switch_tracker *tracker, int cpu, struct task_id id)
{
	if (id.tid != EXITING_ID && id.pid != EXITING_ID)
		return id;
	return tracker->cpus[cpu].last_exit.tid ? tracker->cpus[cpu].last_exit : tracker->last_exit;
}

static void arrive(struct switch_tracker *tracker, struct task_id id, int cpu, uint64_t time_ns)
{
	struct machine_latency *machine = &tracker->log.machine;
	struct followed_task *task = follow(tracker, id);
	const uint64_t wait_ns = clamped_delta(task->preempted_ns, time_ns);

	machine_latency_cpu(machine, cpu)->switches++;
	if (!id.tid)
		return;
	stay_of(tracker, id, cpu)->timeslices++;
	if (task->last_cpu >= 0 && task->last_cpu != cpu)
		machine_latency_add_move(machine, (struct move){ task->last_cpu, cpu, 1 });
	if (task->preempted_ns)
		histogram_add(&machine->preempted, (struct bucket_count){ bucket_of(wait_ns), 1 },
			      wait_ns, wait_ns);
	task->last_cpu = cpu;
	task->preempted_ns = 0;
}

/* perf has two records of each switch, one for each task. The second changes nothing. */
static void feed_switch(struct switch_tracker *tracker, const struct switch_record *record)
{
	struct followed_cpu *cpu = &tracker->cpus[record->cpu];
	const struct task_id next = identify(tracker, record->cpu, record->other);
	const struct task_id previous =
		cpu->known ? cpu->current : identify(tracker, record->cpu, record->task);
	struct followed_task *leaving;

	if (cpu->known && next.tid == previous.tid)
		return;
	credit(tracker, previous, record->cpu, record->time_ns);
	leaving = follow(tracker, previous);
	leaving->last_cpu = record->cpu;
	leaving->preempted_ns = record->preempted ? record->time_ns : 0;
	arrive(tracker, next, record->cpu, record->time_ns);
	cpu->current = next;
	cpu->known = true;
}

static void feed_fork(struct switch_tracker *tracker, const struct switch_record *record)
{
	struct followed_task child = { .tid = record->task.tid,
				       .start_ticks = record->start_ticks,
				       .last_cpu = -1 };

	TEXT_COPY(child.comm, follow(tracker, record->other)->comm);
	*follow(tracker, record->task) = child;
}

/* After lost records, we no longer know where any task last ran or whether it is waiting. */
static void feed_loss(struct switch_tracker *tracker, const struct switch_record *record)
{
	tracker->log.lost += record->lost;
	switch_tracker_watch(tracker, record->cpu, record->time_ns);
	for (size_t i = 0; i < tracker->nr_tasks; i++) {
		tracker->tasks[i].last_cpu = -1;
		tracker->tasks[i].preempted_ns = 0;
	}
}

void switch_tracker_feed(struct switch_tracker *tracker, const struct switch_record *record)
{
	switch (record->kind) {
	case RECORD_SWITCH:
		feed_switch(tracker, record);
		break;
	case RECORD_FORK:
		feed_fork(tracker, record);
		break;
	case RECORD_NAME:
		TEXT_COPY(follow(tracker, record->task)->comm, record->comm);
		break;
	case RECORD_EXIT:
		follow(tracker, record->task)->polls_since_exit = 1;
		tracker->last_exit = tracker->cpus[record->cpu].last_exit = record->task;
		break;
	case RECORD_LOST:
		feed_loss(tracker, record);
		break;
	}
}

/*
 * Decides who is on each CPU that has had no switch record yet. Such a CPU is idle, or has run one
 * task all along. We take the runnable thread that ran longest there, according to /proc.
 */
static void seed_silent_cpus(struct switch_tracker *tracker, const struct sample *sample)
{
	uint64_t *longest = xcalloc(tracker->nr_cpus, sizeof(*longest));

	for (size_t cpu = 0; cpu < tracker->nr_cpus; cpu++)
		if (!tracker->cpus[cpu].known)
			tracker->cpus[cpu].current = (struct task_id){ 0, 0 };
	for (size_t i = 0; i < sample->nr_threads; i++) {
		const struct thread *thread = &sample->threads[i];
		const size_t cpu = (size_t)thread->now.cpu;
		const uint64_t ran = clamped_delta(thread->before.counters[THREAD_RUN_NS],
						   thread->now.counters[THREAD_RUN_NS]);

		if (cpu >= tracker->nr_cpus || tracker->cpus[cpu].known ||
		    thread->now.state != 'R' || ran <= longest[cpu])
			continue;
		longest[cpu] = ran;
		tracker->cpus[cpu].current = (struct task_id){ thread->pid, thread->tid };
	}
	free(longest);
}

static void forget_exited(struct switch_tracker *tracker)
{
	size_t kept = 0;

	map_free(&tracker->tasks_by_tid);
	for (size_t i = 0; i < tracker->nr_tasks; i++) {
		struct followed_task task = tracker->tasks[i];

		if (task.polls_since_exit && task.polls_since_exit++ == POLLS_TO_REMEMBER_EXITED)
			continue;
		map_set(&tracker->tasks_by_tid, (uint64_t)task.tid, kept);
		tracker->tasks[kept++] = task;
	}
	tracker->nr_tasks = kept;
}

struct latency_log *switch_tracker_close_log(struct switch_tracker *tracker,
					     const struct sample *sample)
{
	seed_silent_cpus(tracker, sample);
	for (int cpu = 0; (size_t)cpu < tracker->nr_cpus; cpu++) {
		if (!tracker->cpus[cpu].watched)
			continue;
		machine_latency_cpu(&tracker->log.machine, cpu);
		credit(tracker, tracker->cpus[cpu].current, cpu, sample->monotonic_ns);
	}
	forget_exited(tracker);
	return latency_log_take(&tracker->log);
}

void switch_tracker_free(struct switch_tracker *tracker)
{
	map_free(&tracker->tasks_by_tid);
	latency_log_free(latency_log_take(&tracker->log));
	free(tracker->cpus);
	free(tracker->tasks);
}

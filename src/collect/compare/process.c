// SPDX-License-Identifier: MIT
#include "collect/compare/process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/compare/descendants.h"
#include "collect/compare/members.h"
#include "collect/compare/threads.h"
#include "parse/task_files.h"

/* What the kernel keeps for a whole process, exited threads included. */
struct process_totals {
	struct thread leader;
	struct process_stat stat;
	uint64_t cpu_ns;
};

struct process_side {
	clockid_t clock;
	struct kfile stat_file;
	struct process_totals start;
	uint64_t start_ns;
	struct compare_events events;
	struct compare_threads threads;
	struct thread_sums sums;
	struct descendants tree;
	struct members family;
	struct compare_process now;
};

enum fate {
	FATE_ALIVE,
	FATE_ZOMBIE, /* exited, with its final totals still there */
	FATE_GONE,
	FATE_UNKNOWN /* ask again at the next poll */
};

int process_side_check(int pid, struct error *error)
{
	struct span status, field;
	uint64_t leader, nr_threads;

	if (!kfile_read(&status, "/proc/%d/status", pid)) {
		if (pid > 0 && (!kill(pid, 0) || errno == EPERM))
			return error_set(error,
					 "/proc does not show process %d to this user; use sudo",
					 pid);
		return error_set(error,
				 "there is no process %d (for a file of that name, write ./%d)",
				 pid, pid);
	}
	if (scan_field(status, "Tgid:", &field) && span_number(field, &leader) &&
	    leader != (uint64_t)pid)
		return error_set(error, "%d is a thread of process %d; compare whole processes",
				 pid, (int)leader);
	if (scan_field(status, "State:", &field) && scan_prefix(&field, "Z") &&
	    scan_field(status, "Threads:", &field) && span_number(field, &nr_threads) &&
	    nr_threads == 1)
		return error_set(error, "process %d has already exited", pid);
	return 0;
}

/* The clock goes by PID alone, so the start time is read after it, to show whose it was. */
static enum fate read_totals(struct process_side *target, struct process_totals *totals)
{
	struct timespec time = { 0 };
	const bool timed = !clock_gettime(target->clock, &time);
	struct span text;

	totals->cpu_ns = timespec_ns(time);
	if (!kfile_poll(&target->stat_file, &text, "/proc/%d/stat", target->now.pid))
		return errno == ESRCH || (errno == ENOENT && !timed) ? FATE_GONE : FATE_UNKNOWN;
	if (!parse_task_stat(text, &totals->leader, &totals->stat) || !totals->stat.nr_threads)
		return FATE_UNKNOWN;
	if (target->start_ns && totals->leader.start_ticks != target->start.leader.start_ticks)
		return FATE_GONE;
	if (!timed)
		return FATE_UNKNOWN;
	/* A main thread that has exited is a zombie too, while the others carry on. */
	return totals->leader.now.state == 'Z' && totals->stat.nr_threads == 1 ? FATE_ZOMBIE
									       : FATE_ALIVE;
}

static uint64_t count_faults(const struct process_totals *totals)
{
	return totals->stat.minor_faults + totals->stat.major_faults;
}

/* They are not counted, but a server whose workers do everything must not look idle. */
static void poll_children(struct process_side *target)
{
	const uint64_t listed_ticks = ticks_since_boot();
	struct compare_process *now = &target->now;

	descendants_update(&target->tree);
	members_poll(&target->family, &target->tree.pids, listed_ticks);
	now->children_ns =
		MAX(now->children_ns, clamped_delta(now->counts[COMPARE_TASK_CLOCK].scaled,
						    target->family.total.cpu_ns));
}

static void poll_present(struct process_side *target, const struct process_totals *totals,
			 enum fate fate)
{
	struct compare_process *now = &target->now;
	const uint64_t cpu_ns = clamped_delta(target->start.cpu_ns, totals->cpu_ns);
	const uint64_t used_ns = clamped_delta(now->counts[COMPARE_TASK_CLOCK].scaled, cpu_ns);
	struct cpumask allowed = { 0 };

	if (fate == FATE_ALIVE)
		now->alive_ns = monotonic_ns() - target->start_ns;
	else
		now->tail_ns = used_ns;
	/* Nothing that is counted can change unless the process runs. */
	if (used_ns) {
		compare_events_read(&target->events, now->counts, used_ns,
				    now->nr_covered < now->nr_threads);
		compare_threads_poll(&target->threads, now->pid, false, &target->sums);
	}
	compare_count_set(&now->counts[COMPARE_TASK_CLOCK], cpu_ns, 0, 0);
	compare_count_set(&now->counts[COMPARE_FAULTS],
			  clamped_delta(count_faults(&target->start), count_faults(totals)), cpu_ns,
			  cpu_ns);
	TEXT_COPY(now->comm, totals->leader.comm);
	if (!cpumask_empty(&target->sums.ran))
		now->ran = cpumask_intern(&target->sums.ran);
	if (fate != FATE_ALIVE)
		return;
	poll_children(target);
	now->nr_threads = (int)target->threads.tids.count;
	now->nr_covered = compare_events_covered(&target->events, &target->threads.tids);
	compare_threads_allowed(&target->threads, &allowed);
	if (!cpumask_empty(&allowed))
		now->allowed = cpumask_intern(&allowed);
}

/* Its clock went with it, but its events can still be read, and they were timed. */
static void poll_gone(struct process_side *target)
{
	struct compare_process *now = &target->now;
	struct compare_count *clock = &now->counts[COMPARE_TASK_CLOCK];
	struct compare_count *faults = &now->counts[COMPARE_FAULTS];

	now->tail_ns = compare_events_read(&target->events, now->counts, 0, false);
	now->tail_lost = !target->events.whole;
	compare_count_set(faults, faults->scaled, clock->scaled + now->tail_ns, clock->scaled);
	compare_count_set(clock, clock->scaled + now->tail_ns, 0, 0);
}

static void poll_target(struct process_side *target)
{
	struct process_totals totals;
	const enum fate fate = read_totals(target, &totals);

	if (fate == FATE_UNKNOWN)
		return;
	if (fate == FATE_GONE)
		poll_gone(target);
	else
		poll_present(target, &totals, fate);
	thread_sums_report(&target->sums, &target->events, target->now.counts);
	target->now.exited = fate != FATE_ALIVE;
	if (target->now.exited)
		compare_events_close(&target->events);
}

/* Threads are read before the clock here and after it later, so only a real loss looks like one. */
static int start_counting(struct process_side *target, struct error *error)
{
	struct compare_process *now = &target->now;

	compare_threads_poll(&target->threads, now->pid, false, &target->sums);
	compare_events_read(&target->events, now->counts, 0, false);
	for (int i = 0; i < MAX_COMPARE_COUNTERS; i++)
		now->counts[i] = (struct compare_count){ .raw.why = now->counts[i].raw.why };
	now->user_only = target->events.user_only;
	if (clock_getcpuclockid(now->pid, &target->clock) ||
	    read_totals(target, &target->start) != FATE_ALIVE)
		return error_set(error, "process %d has already exited", now->pid);
	target->start_ns = monotonic_ns();
	poll_present(target, &target->start, FATE_ALIVE);
	thread_sums_report(&target->sums, &target->events, target->now.counts);
	return 0;
}

struct process_side *process_side_open(int pid, const struct pmu_plan *plan, bool leave_half,
				       struct error *error)
{
	struct process_side *target = xcalloc(1, sizeof(*target));

	compare_process_init(&target->now);
	target->now.pid = target->tree.root = pid;
	target->stat_file.one_record = true;
	target->family.whole_tree = true;
	compare_events_attach(&target->events, plan, pid, leave_half);
	if (!start_counting(target, error))
		return target;
	process_side_close(target);
	return NULL;
}

const struct compare_process *process_side_poll(struct process_side *target)
{
	if (!target->now.exited)
		poll_target(target);
	return &target->now;
}

void process_side_close(struct process_side *target)
{
	if (!target)
		return;
	compare_events_close(&target->events);
	compare_threads_free(&target->threads);
	kfile_close(&target->stat_file);
	descendants_free(&target->tree);
	members_free(&target->family);
	free(target);
}

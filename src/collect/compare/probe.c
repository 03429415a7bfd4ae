// SPDX-License-Identifier: MIT
#include "collect/compare/probe.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/collector.h"
#include "collect/compare/descendants.h"
#include "collect/compare/members.h"
#include "collect/compare/threads.h"
#include "collect/control/privilege.h"
#include "collect/perf/process_events.h"
#include "parse/task_files.h"

/* What the kernel keeps for a whole process, exited threads included. */
struct process_totals {
	struct thread leader;
	struct process_stat stat;
	uint64_t cpu_ns;
};

struct target {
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

struct compare_probe {
	struct target targets[MAX_SIDES];
	int nr_sides;
};

enum fate {
	FATE_ALIVE,
	FATE_ZOMBIE, /* exited, with its final totals still there */
	FATE_GONE,
	FATE_UNKNOWN /* ask again at the next poll */
};

static int check_pid(int pid, struct error *error)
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

int compare_check_pids(const int *pids, int count, struct error *error)
{
	int result = 0;

	if (kfile_is_foreign())
		return error_set(error, "processes cannot be compared or pinned under --sysroot");
	for (int i = 0; i < count; i++)
		for (int other = 0; other < i; other++)
			if (pids[i] == pids[other])
				return error_set(error, "%c and %c are the same process, %d",
						 'A' + other, 'A' + i, pids[i]);
	privilege_raise(PRIVILEGE_SEE_TASKS);
	for (int i = 0; i < count && !result; i++)
		result = check_pid(pids[i], error);
	privilege_lower();
	return result;
}

/* The clock goes by PID alone, so the start time is read after it, to show whose it was. */
static enum fate read_totals(struct target *target, struct process_totals *totals)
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

/* A count from /proc is never scaled. It is a lower bound if @seen_ns falls short of @cpu_ns. */
static void set_count(struct compare_count *count, uint64_t events, uint64_t cpu_ns,
		      uint64_t seen_ns)
{
	*count = (struct compare_count){ { events, cpu_ns, MIN(seen_ns, cpu_ns), REASON_NONE },
					 events,
					 cpu_ns };
}

static void set_thread_count(struct target *target, enum compare_counter counter, uint64_t events,
			     bool supported)
{
	const struct thread_sums *threads = &target->sums;
	const uint64_t cpu_ns = target->now.counts[COMPARE_TASK_CLOCK].scaled;
	struct compare_count *count = &target->now.counts[counter];

	set_count(count, events, cpu_ns,
		  threads->timed ? threads->counters[THREAD_RUN_NS] : cpu_ns);
	if (!supported)
		*count = (struct compare_count){ .raw.why = REASON_UNSUPPORTED };
}

static void set_thread_counts(struct target *target)
{
	const struct thread_sums *threads = &target->sums;
	const bool has_switches = threads->present & COUNTER_BIT(THREAD_FORCED);
	const uint64_t *sums = threads->counters;

	set_thread_count(target, COMPARE_WAIT, sums[THREAD_WAIT_NS], threads->timed);
	set_thread_count(target, COMPARE_VOLUNTARY, sums[THREAD_VOLUNTARY], has_switches);
	set_thread_count(target, COMPARE_FORCED, sums[THREAD_FORCED], has_switches);
	/* perf is preferred for these two, as it keeps what exited threads did. */
	if (target->events.why[COMPARE_SWITCHES])
		set_thread_count(target, COMPARE_SWITCHES,
				 sums[THREAD_VOLUNTARY] + sums[THREAD_FORCED], has_switches);
	if (target->events.why[COMPARE_MIGRATIONS])
		set_thread_count(target, COMPARE_MIGRATIONS, sums[THREAD_MIGRATIONS],
				 threads->present & COUNTER_BIT(THREAD_MIGRATIONS));
}

static uint64_t count_faults(const struct process_totals *totals)
{
	return totals->stat.minor_faults + totals->stat.major_faults;
}

/* They are not counted, but a server whose workers do everything must not look idle. */
static void poll_children(struct target *target)
{
	const uint64_t listed_ticks = ticks_since_boot();
	struct compare_process *now = &target->now;

	descendants_update(&target->tree);
	members_poll(&target->family, &target->tree.pids, listed_ticks);
	now->children_ns =
		MAX(now->children_ns, clamped_delta(now->counts[COMPARE_TASK_CLOCK].scaled,
						    target->family.total.cpu_ns));
}

static void poll_present(struct target *target, const struct process_totals *totals, enum fate fate)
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
	set_count(&now->counts[COMPARE_TASK_CLOCK], cpu_ns, 0, 0);
	set_count(&now->counts[COMPARE_FAULTS],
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
static void poll_gone(struct target *target)
{
	struct compare_process *now = &target->now;
	struct compare_count *clock = &now->counts[COMPARE_TASK_CLOCK];
	struct compare_count *faults = &now->counts[COMPARE_FAULTS];

	now->tail_ns = compare_events_read(&target->events, now->counts, 0, false);
	now->tail_lost = !target->events.whole;
	set_count(faults, faults->scaled, clock->scaled + now->tail_ns, clock->scaled);
	set_count(clock, clock->scaled + now->tail_ns, 0, 0);
}

static void poll_target(struct target *target)
{
	struct process_totals totals;
	const enum fate fate = read_totals(target, &totals);

	if (fate == FATE_UNKNOWN)
		return;
	if (fate == FATE_GONE)
		poll_gone(target);
	else
		poll_present(target, &totals, fate);
	set_thread_counts(target);
	target->now.exited = fate != FATE_ALIVE;
	if (target->now.exited)
		compare_events_close(&target->events);
}

/* Threads are read before the clock here and after it later, so only a real loss looks like one. */
static int start_counting(struct target *target, struct error *error)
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
	set_thread_counts(target);
	return 0;
}

/* Those with fewer threads go first, so that the last can have the descriptors that they leave. */
static void attach_events(struct compare_probe *probe)
{
	struct {
		int nr_threads, side;
	} order[MAX_SIDES];
	struct id_list tids = { 0 };
	struct pmu_plan plan;

	pmu_plan(&plan);
	for (int i = 0; i < probe->nr_sides; i++) {
		kfile_list(&tids, "", "/proc/%d/task", probe->targets[i].now.pid);
		order[i].nr_threads = (int)tids.count;
		order[i].side = i;
	}
	free(tids.ids);
	ARRAY_SORT(order, (size_t)probe->nr_sides, order_by_int);
	for (int i = 0; i < probe->nr_sides; i++) {
		struct target *target = &probe->targets[order[i].side];

		compare_events_attach(&target->events, &plan, target->now.pid,
				      i < probe->nr_sides - 1);
	}
}

struct compare_probe *compare_probe_open(const int *pids, int count, struct error *error)
{
	struct compare_probe *probe;
	int result = 0;

	if (compare_check_pids(pids, count, error))
		return NULL;
	probe = xcalloc(1, sizeof(*probe));
	probe->nr_sides = count;
	for (int i = 0; i < count; i++) {
		compare_process_init(&probe->targets[i].now);
		probe->targets[i].now.pid = probe->targets[i].tree.root = pids[i];
		probe->targets[i].stat_file.one_record = true;
		probe->targets[i].family.whole_tree = true;
	}
	privilege_raise(PRIVILEGE_SEE_TASKS);
	attach_events(probe);
	for (int i = 0; i < count && !result; i++)
		result = start_counting(&probe->targets[i], error);
	privilege_lower();
	if (!result)
		return probe;
	compare_probe_close(probe);
	return NULL;
}

struct compare_sample *compare_probe_read(struct compare_probe *probe)
{
	struct compare_sample *sample = compare_sample_new(probe->nr_sides);

	privilege_raise(PRIVILEGE_SEE_TASKS);
	for (int i = 0; i < probe->nr_sides; i++) {
		if (!probe->targets[i].now.exited)
			poll_target(&probe->targets[i]);
		sample->sides[i] = probe->targets[i].now;
	}
	privilege_lower();
	return sample;
}

void compare_probe_close(struct compare_probe *probe)
{
	if (!probe)
		return;
	for (int i = 0; i < probe->nr_sides; i++) {
		compare_events_close(&probe->targets[i].events);
		compare_threads_free(&probe->targets[i].threads);
		kfile_close(&probe->targets[i].stat_file);
		descendants_free(&probe->targets[i].tree);
		members_free(&probe->targets[i].family);
	}
	free(probe);
}

static void poll_sides(void *state, struct sample *sample)
{
	const struct collection *collection = state;

	if (collection->probe)
		sample->compare = compare_probe_read(collection->probe);
}

static void close_sides(void *state)
{
	compare_probe_close(((struct collection *)state)->probe);
}

const struct collector compare_collector = { .poll = poll_sides, .close = close_sides };

// SPDX-License-Identifier: MIT
/*
 * Each thread's own mask is saved before it is pinned, and the guardian puts them back if we die.
 *
 * Children inherit a pin, so they must be found and freed too. A child that has become a daemon
 * cannot be told from a stranger by its parent, its session or its mask. So a pinned process also
 * gets a mark that its children inherit: a soft RLIMIT_LOCKS that is made from its PID. The kernel
 * has not enforced that limit since Linux 2.4.25, and it is put back with the mask.
 */
#include "collect/control/pin.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/control/guardian.h"
#include "collect/control/privilege.h"
#include "collect/kfile.h"
#include "parse/kernel_files.h"

enum {
	/* A thread born during a pass over the threads may miss the change, so passes repeat. */
	MAX_PASSES = 16,
	MAX_GENERATIONS = 32,
	FIRST_MARK = 1 << 30
};

struct saved_mask {
	int tid;
	uint64_t start_ticks;
	const struct cpumask *cpus;
};

struct pinned_process {
	int pid;
	bool may_have_exited;
	int lock_fd;
	struct cpumask cpus;
	struct saved_mask leader; /* threads born while pinned get this mask at the end */
	struct saved_mask *masks; /* by tid */
	size_t nr_masks;
	struct rlimit locks; /* as it was before the mark */
};

struct pin {
	struct pinned_process *processes; /* by pid */
	size_t count;
	uint64_t since_ticks;
};

bool pin_get_affinity(int tid, struct cpumask *cpus)
{
	return !sched_getaffinity(tid, sizeof(cpus->words), (cpu_set_t *)cpus->words);
}

static int set_affinity(int tid, const struct cpumask *cpus)
{
	int result;

	privilege_raise(PRIVILEGE_SCHEDULE);
	result = sched_setaffinity(tid, sizeof(cpus->words), (const cpu_set_t *)cpus->words);
	privilege_lower();
	return result;
}

static bool has_affinity(int tid, const struct cpumask *cpus)
{
	struct cpumask actual;

	return pin_get_affinity(tid, &actual) && cpumask_equal(&actual, cpus);
}

/* A task that has just exited needs no pinning, and so is no failure. */
int pin_task(int tid, const struct cpumask *cpus, struct error *error)
{
	const int failure = set_affinity(tid, cpus) ? errno : 0;
	struct cpumask actual;

	if (failure == ESRCH || !pin_get_affinity(tid, &actual))
		return 0;
	if (failure == EPERM)
		return error_set(error, "cannot pin task %d, which is not this user's; use sudo",
				 tid);
	/* The kernel succeeds if it can give any of the CPUs, so the result is checked too. */
	if (failure || !cpumask_equal(&actual, cpus))
		return error_set(
			error,
			"cannot pin task %d to CPU %s: a CPU is absent, offline or outside its cpuset, or the kernel keeps the task where it is",
			tid, cpumask_label(cpus).text);
	return 0;
}

/* Reads a thread's start time. Returns the PID of its parent, or -1 if the thread has gone. */
static int read_start(int pid, int tid, uint64_t *start_ticks)
{
	struct process_stat process;
	struct thread thread;
	struct span text;

	if (!kfile_read(&text, "/proc/%d/task/%d/stat", pid, tid) ||
	    !parse_task_stat(text, &thread, &process))
		return -1;
	*start_ticks = thread.start_ticks;
	return process.parent;
}

/* As prlimit(2). Another user's process takes CAP_SYS_RESOURCE. */
static bool swap_locks_limit(int pid, const struct rlimit *new, struct rlimit *old)
{
	int result;

	privilege_raise(PRIVILEGE_SCHEDULE);
	result = prlimit(pid, RLIMIT_LOCKS, new, old);
	privilege_lower();
	return !result;
}

static rlim_t mark_of(const struct pinned_process *process)
{
	return FIRST_MARK + (rlim_t)process->pid;
}

/*
 * Reads the affinity from /proc. sched_getaffinity() leaves out the CPUs that are offline, so
 * restoring its result would take those CPUs from the task for good.
 */
static bool read_whole_mask(int pid, int tid, struct cpumask *cpus)
{
	struct span text, list;

	return kfile_read(&text, "/proc/%d/task/%d/status", pid, tid) &&
	       scan_field(text, "Cpus_allowed_list:", &list) &&
	       cpumask_parse_list(cpus, list.start, list.length);
}

static bool save_mask(int pid, int tid, struct saved_mask *mask)
{
	struct cpumask cpus;

	if (read_start(pid, tid, &mask->start_ticks) < 0 || !read_whole_mask(pid, tid, &cpus))
		return false;
	mask->tid = tid;
	mask->cpus = cpumask_intern(&cpus);
	return true;
}

static int save_process(struct pinned_process *process, struct error *error)
{
	struct id_list tids = { 0 };
	struct saved_mask mask;

	if (!save_mask(process->pid, process->pid, &process->leader) ||
	    !kfile_list(&tids, "", "/proc/%d/task", process->pid))
		return error_errno(error, "cannot read the affinity of process %d", process->pid);
	for (size_t i = 0; i < tids.count; i++)
		if (save_mask(process->pid, tids.ids[i], &mask))
			*ARRAY_APPEND(process->masks, process->nr_masks) = mask;
	swap_locks_limit(process->pid, NULL, &process->locks);
	free(tids.ids);
	return 0;
}

/*
 * Locks /proc/PID, so that no second schedtop pins the process. The second would save our pin as
 * the original mask, and restore that when it ends.
 */
static int lock_process(struct pinned_process *process, struct error *error)
{
	process->lock_fd = kfile_open(O_RDONLY | O_DIRECTORY, "/proc/%d", process->pid);
	if (process->lock_fd < 0)
		return error_errno(error, "cannot pin process %d", process->pid);
	if (flock(process->lock_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_set(
			error,
			"cannot pin process %d: another schedtop has pinned it, and holds a lock on /proc/%d",
			process->pid, process->pid);
	guardian_keep_open(process->lock_fd);
	return 0;
}

/*
 * Since Linux 6.2 the kernel remembers what sched_setaffinity() asked for, and keeps a thread
 * within that when its cpuset grows. So a thread that had all of its cpuset must get back every
 * CPU, not the list that it had. Asking for every CPU shows whether it is such a thread.
 */
static void widen_saved_masks(struct pinned_process *process)
{
	struct cpumask every_cpu, granted;

	memset(&every_cpu, 0xff, sizeof(every_cpu));
	for (size_t i = 0; i < process->nr_masks; i++) {
		struct saved_mask *mask = &process->masks[i];

		if (set_affinity(mask->tid, &every_cpu))
			continue;
		if (read_whole_mask(process->pid, mask->tid, &granted) &&
		    cpumask_equal(&granted, mask->cpus))
			mask->cpus = cpumask_intern(&every_cpu);
		else
			set_affinity(mask->tid, mask->cpus);
		if (mask->tid == process->pid)
			process->leader = *mask;
	}
}

static int pin_process(const struct pinned_process *process, struct error *error)
{
	struct id_list tids = { 0 };
	bool changed = true;
	int result = 0;

	if (process->locks.rlim_max >= mark_of(process))
		swap_locks_limit(process->pid,
				 &(struct rlimit){ mark_of(process), process->locks.rlim_max },
				 NULL);
	for (int pass = 0; pass < MAX_PASSES && changed && !result; pass++) {
		changed = false;
		kfile_list(&tids, "", "/proc/%d/task", process->pid);
		for (size_t i = 0; i < tids.count && !result; i++) {
			if (pass && has_affinity(tids.ids[i], &process->cpus))
				continue;
			result = pin_task(tids.ids[i], &process->cpus, error);
			changed = true;
		}
	}
	free(tids.ids);
	return result;
}

static bool is_same_thread(int pid, const struct saved_mask *mask)
{
	uint64_t start_ticks;

	return mask && read_start(pid, mask->tid, &start_ticks) >= 0 &&
	       start_ticks == mask->start_ticks;
}

/* Gives the main thread's old mask to each thread of @pid that was born with the pin. */
static bool unpin_newborn(const struct pinned_process *process, int pid)
{
	struct id_list tids = { 0 };
	bool changed = false;

	if (!process->leader.cpus || cpumask_equal(process->leader.cpus, &process->cpus))
		return false;
	kfile_list(&tids, "", "/proc/%d/task", pid);
	for (size_t i = 0; i < tids.count; i++) {
		const int tid = tids.ids[i];

		if (has_affinity(tid, &process->cpus) &&
		    !is_same_thread(
			    pid, ARRAY_FIND(&tid, process->masks, process->nr_masks, order_by_int)))
			changed |= !set_affinity(tid, process->leader.cpus);
	}
	free(tids.ids);
	return changed;
}

/*
 * Returns the pinned process that is @pid or an ancestor of it, or NULL. The search up the tree
 * stops at a process that is older than the pin, since that cannot have inherited it.
 */
static const struct pinned_process *pinned_ancestor(const struct pin *pin, int pid)
{
	for (int generation = 0; pid > 0 && generation < MAX_GENERATIONS; generation++) {
		const struct pinned_process *process =
			ARRAY_FIND(&pid, pin->processes, pin->count, order_by_int);
		uint64_t start_ticks = 0;

		if (process && is_same_thread(pid, &process->leader))
			return process;
		pid = read_start(pid, pid, &start_ticks);
		if (start_ticks < pin->since_ticks)
			break;
	}
	return NULL;
}

/*
 * Undoes the pin and the mark that @pid inherited, and returns whether it had any. A process may
 * lack the mark, if we were not allowed to set it or the process has set its own limits. It is then
 * traced to a pinned process through its parents.
 */
static bool unpin_heir(const struct pin *pin, int pid)
{
	const struct pinned_process *process = NULL;
	struct rlimit limit = { 0 };

	swap_locks_limit(pid, NULL, &limit);
	if (limit.rlim_cur > FIRST_MARK && limit.rlim_cur <= INT_MAX)
		process = ARRAY_FIND(&(int){ (int)(limit.rlim_cur - FIRST_MARK) }, pin->processes,
				     pin->count, order_by_int);
	if (!process) {
		process = pinned_ancestor(pin, pid);
		return process && unpin_newborn(process, pid);
	}
	unpin_newborn(process, pid);
	limit.rlim_cur = MIN(process->locks.rlim_cur, limit.rlim_max);
	return swap_locks_limit(pid, &limit, NULL);
}

static void restore_all(void *context)
{
	const struct pin *pin = context;
	struct id_list pids = { 0 };
	bool changed = true;

	privilege_raise(PRIVILEGE_SEE_TASKS);
	for (size_t i = 0; i < pin->count; i++)
		for (size_t k = 0; k < pin->processes[i].nr_masks; k++) {
			const struct saved_mask *mask = &pin->processes[i].masks[k];

			if (is_same_thread(pin->processes[i].pid, mask) &&
			    !has_affinity(mask->tid, mask->cpus))
				set_affinity(mask->tid, mask->cpus);
		}
	for (int pass = 0; pass < MAX_PASSES && changed; pass++) {
		changed = false;
		kfile_list(&pids, "", "/proc");
		for (size_t i = 0; i < pids.count; i++)
			changed |= unpin_heir(pin, pids.ids[i]);
	}
	privilege_lower();
	free(pids.ids);
}

static bool is_excused(const struct pinned_process *process)
{
	return process->may_have_exited && kill(process->pid, 0) && errno == ESRCH;
}

/* Widening and pinning both change masks, so the guardian is brought up to date before each. */
static int save_and_pin(struct pin *pin, struct error *error)
{
	for (size_t i = 0; i < pin->count; i++)
		if ((lock_process(&pin->processes[i], error) ||
		     save_process(&pin->processes[i], error)) &&
		    !is_excused(&pin->processes[i]))
			return -1;
	if (guardian_add(restore_all, pin, error))
		return -1;
	for (size_t i = 0; i < pin->count; i++)
		widen_saved_masks(&pin->processes[i]);
	if (guardian_add(restore_all, pin, error))
		return -1;
	for (size_t i = 0; i < pin->count; i++)
		if (pin_process(&pin->processes[i], error))
			return -1;
	return 0;
}

struct pin *pin_apply(const struct pin_request *requests, size_t count, struct error *error)
{
	struct pin *pin = xcalloc(1, sizeof(*pin));
	int result;

	for (size_t i = 0; i < count; i++)
		*ARRAY_APPEND(pin->processes, pin->count) =
			(struct pinned_process){ .pid = requests[i].pid,
						 .may_have_exited = requests[i].may_have_exited,
						 .cpus = *requests[i].cpus,
						 .lock_fd = -1 };
	ARRAY_SORT(pin->processes, pin->count, order_by_int);
	pin->since_ticks = ticks_since_boot();
	privilege_raise(PRIVILEGE_SEE_TASKS);
	result = save_and_pin(pin, error);
	privilege_lower();
	if (!result)
		return pin;
	pin_restore(pin);
	return NULL;
}

void pin_restore(struct pin *pin)
{
	if (!pin)
		return;
	guardian_undo(restore_all, pin);
	for (size_t i = 0; i < pin->count; i++) {
		if (pin->processes[i].lock_fd >= 0)
			guardian_close(pin->processes[i].lock_fd);
		free(pin->processes[i].masks);
	}
	free(pin->processes);
	free(pin);
}

// SPDX-License-Identifier: MIT
#include "collect/control/pin.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/control/command.h"
#include "collect/control/guardian.h"
#include "collect/control/privilege.h"
#include "collect/kfile.h"
#include "parse/task_files.h"

enum {
	/* A thread born during one pass may have its creator's old mask, and takes another. */
	MAX_PASSES = 16,
	MAX_GENERATIONS = 32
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
	struct saved_mask leader; /* whose mask goes to those born while it is pinned */
	struct saved_mask *masks; /* by tid */
	size_t nr_masks;
	uint64_t since_ticks;
};

struct pin {
	struct pinned_process *processes;
	size_t count;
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
	/* The kernel quietly leaves out the CPUs that it cannot give, unless that is all. */
	if (failure || !cpumask_equal(&actual, cpus))
		return error_set(
			error,
			"cannot pin task %d to CPU %s: a CPU is absent, offline or outside its cpuset, or the kernel keeps the task where it is",
			tid, cpumask_label(cpus).text);
	return 0;
}

static bool read_start(int pid, int tid, uint64_t *start_ticks)
{
	struct process_stat process;
	struct thread thread;
	struct span text;

	if (!kfile_read(&text, "/proc/%d/task/%d/stat", pid, tid) ||
	    !parse_task_stat(text, &thread, &process))
		return false;
	*start_ticks = thread.start_ticks;
	return true;
}

/* sched_getaffinity() leaves out the CPUs that are offline, which the task would lose for good. */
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

	if (!read_start(pid, tid, &mask->start_ticks) || !read_whole_mask(pid, tid, &cpus))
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
	process->since_ticks = ticks_since_boot();
	free(tids.ids);
	return 0;
}

/* A second run would save the first one's pin as the original mask, and put that back. */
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

static int by_tid(const void *tid, const void *mask)
{
	return ORDER(*(const int *)tid, ((const struct saved_mask *)mask)->tid);
}

static bool is_same_thread(int pid, const struct saved_mask *mask)
{
	uint64_t start_ticks;

	return mask && read_start(pid, mask->tid, &start_ticks) && start_ticks == mask->start_ticks;
}

/* Unpins the threads and descendants of @pid that inherited the pin. Says if there were any. */
static bool unpin_descendants(const struct pinned_process *process, int pid, int generation)
{
	struct id_list tids = { 0 }, children = { 0 };
	bool changed = false;
	uint64_t start_ticks;

	kfile_list(&tids, "", "/proc/%d/task", pid);
	for (size_t i = 0; i < tids.count; i++) {
		const int tid = tids.ids[i];

		if (has_affinity(tid, &process->cpus) &&
		    !is_same_thread(pid,
				    ARRAY_FIND(&tid, process->masks, process->nr_masks, by_tid)))
			changed |= !set_affinity(tid, process->leader.cpus);
		command_list_children(pid, tid, &children);
	}
	for (size_t i = 0; i < children.count && generation < MAX_GENERATIONS; i++)
		if (read_start(children.ids[i], children.ids[i], &start_ticks) &&
		    start_ticks >= process->since_ticks)
			changed |= unpin_descendants(process, children.ids[i], generation + 1);
	free(children.ids);
	free(tids.ids);
	return changed;
}

static void restore_process(const struct pinned_process *process)
{
	if (!is_same_thread(process->pid, &process->leader))
		return;
	for (size_t i = 0; i < process->nr_masks; i++) {
		const struct saved_mask *mask = &process->masks[i];

		if (is_same_thread(process->pid, mask) && !has_affinity(mask->tid, mask->cpus))
			set_affinity(mask->tid, mask->cpus);
	}
	if (cpumask_equal(process->leader.cpus, &process->cpus))
		return;
	for (int pass = 0; pass < MAX_PASSES; pass++)
		if (!unpin_descendants(process, process->pid, 0))
			break;
}

static void restore_all(void *context)
{
	const struct pin *pin = context;

	privilege_raise(PRIVILEGE_SEE_TASKS);
	for (size_t i = 0; i < pin->count; i++)
		restore_process(&pin->processes[i]);
	privilege_lower();
}

static bool is_excused(const struct pinned_process *process)
{
	return process->may_have_exited && kill(process->pid, 0) && errno == ESRCH;
}

/* The guardian must know the masks before each of the two steps that change them. */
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

// SPDX-License-Identifier: MIT
#include "collect/command/command_tree.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/control/command.h"
#include "parse/task_files.h"

struct thread_times {
	int tid;
	uint64_t run_ns;
	uint64_t wait_ns;
};

struct descendant {
	int pid;
	clockid_t clock;
	uint64_t start_ticks;
	bool is_our_child;
	const struct command_program *counted_as;
	uint64_t own_ns;
	uint64_t total_ns;	      /* with the children that it has waited for */
	struct thread_times *threads; /* by tid */
	size_t nr_threads;
};

static struct command_program *find_program(struct command_sample *totals, const char *name)
{
	struct command_program *program = totals->programs;

	for (; program < ARRAY_END(totals->programs, totals->nr_programs); program++)
		if (!strcmp(program->name, name))
			return program;
	if (totals->nr_programs == COMMAND_MAX_PROGRAMS)
		return NULL;
	totals->nr_programs++;
	TEXT_COPY(program->name, name);
	return program;
}

static void add_to_program(struct command_tree *tree, struct descendant *process, const char *name,
			   uint64_t own_ns)
{
	const uint64_t gain_ns = clamped_delta(process->own_ns, own_ns);
	struct command_program *program = find_program(tree->totals, name);

	process->own_ns = own_ns;
	tree->programs_ns += gain_ns;
	if (!program)
		return;
	program->run_ns += gain_ns;
	program->processes += process->counted_as != program;
	process->counted_as = program;
}

static struct thread_times read_thread(struct command_sample *totals,
				       const struct descendant *process, int tid)
{
	const struct thread_times *known =
		ARRAY_FIND(&tid, process->threads, process->nr_threads, order_by_int);
	const struct thread_times before = known ? *known : (struct thread_times){ .tid = tid };
	struct thread_state now = { 0 };
	struct span text;

	if (!kfile_read(&text, "/proc/%d/task/%d/schedstat", process->pid, tid) ||
	    !parse_task_schedstat(text, &now))
		return before;
	totals->seen_run_ns += clamped_delta(before.run_ns, now.counters[THREAD_RUN_NS]);
	totals->seen_wait_ns += clamped_delta(before.wait_ns, now.counters[THREAD_WAIT_NS]);
	return (struct thread_times){ tid, now.counters[THREAD_RUN_NS],
				      now.counters[THREAD_WAIT_NS] };
}

/* A thread that has not run since it was last read has not forked either. */
static void read_threads(struct command_sample *totals, struct descendant *process,
			 bool has_several, struct id_list *children)
{
	struct id_list tids = { 0 };
	struct thread_times *threads;

	if (has_several)
		kfile_list(&tids, "", "/proc/%d/task", process->pid);
	else
		*ARRAY_APPEND(tids.ids, tids.count) = process->pid;
	threads = xcalloc(tids.count, sizeof(*threads));
	for (size_t i = 0; i < tids.count; i++) {
		const uint64_t before_ns = totals->seen_run_ns;

		threads[i] = read_thread(totals, process, tids.ids[i]);
		if (!threads[i].run_ns || totals->seen_run_ns != before_ns)
			command_list_children(process->pid, tids.ids[i], children);
	}
	free(process->threads);
	process->threads = threads;
	process->nr_threads = tids.count;
	free(tids.ids);
}

static bool ignores_sigchld(int pid)
{
	struct span status;

	return kfile_read(&status, "/proc/%d/status", pid) && parse_ignores_sigchld(status);
}

/*
 * For a child of ours. Gives false if it has exited and is now gone. The command is left a zombie.
 * Only the raw waitid() gives the usage of one, which unlike cutime is not cut to whole ticks.
 */
static bool wait_if_exited(struct command_tree *tree, struct descendant *process)
{
	const bool is_command = process->pid == tree->totals->pid;
	siginfo_t info = { 0 };
	struct rusage usage;

	if (syscall(SYS_waitid, P_PID, process->pid, &info,
		    WEXITED | WNOHANG | (is_command ? WNOWAIT : 0), &usage) ||
	    !info.si_pid)
		return true;
	process->total_ns = rusage_cpu_ns(&usage);
	if (!is_command) {
		tree->reaped_ns += process->total_ns;
		return false;
	}
	tree->totals->ended = true;
	tree->totals->exit_status = command_exit_status(
		info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : info.si_status);
	return true;
}

/* Gives false if it is gone. One whose clock stood still has done nothing, and costs one call. */
static bool read_process(struct command_tree *tree, struct descendant *process,
			 struct id_list *children)
{
	const size_t nr_children = children->count;
	struct process_stat stat;
	struct thread leader;
	struct timespec time;
	struct span text;

	if (clock_gettime(process->clock, &time))
		return false;
	if (timespec_ns(time) == process->own_ns)
		return true;
	if (!kfile_read(&text, "/proc/%d/stat", process->pid) ||
	    !parse_task_stat(text, &leader, &stat))
		return true;
	if (process->own_ns && leader.start_ticks != process->start_ticks)
		return false;
	process->start_ticks = leader.start_ticks;
	process->total_ns =
		timespec_ns(time) + stat.reaped_ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
	add_to_program(tree, process, leader.comm, timespec_ns(time));
	read_threads(tree->totals, process, stat.nr_threads > 1, children);
	if (children->count > nr_children && ignores_sigchld(process->pid))
		tree->misses_children = true;
	return true;
}

static void add_processes(struct command_tree *tree, struct id_list *pids, bool are_our_children)
{
	for (const int *pid = pids->ids; pids->count; pid++, pids->count--) {
		clockid_t clock;
		size_t at = tree->count;

		if (!map_get(&tree->listed, (uint64_t)*pid, &at) &&
		    !clock_getcpuclockid(*pid, &clock)) {
			map_set(&tree->listed, (uint64_t)*pid, at);
			*ARRAY_APPEND(tree->processes, tree->count) =
				(struct descendant){ .pid = *pid, .clock = clock };
		}
		if (at < tree->count && are_our_children)
			tree->processes[at].is_our_child = true;
	}
}

static void index_processes(struct command_tree *tree)
{
	map_free(&tree->listed);
	for (size_t i = 0; i < tree->unrelated.count; i++)
		if (tree->unrelated.ids[i] != tree->totals->pid)
			map_set(&tree->listed, (uint64_t)tree->unrelated.ids[i], UINT32_MAX);
	for (size_t i = 0; i < tree->count; i++)
		map_set(&tree->listed, (uint64_t)tree->processes[i].pid, i);
}

/* The processes' own clocks show when the total has left children out. */
static void add_up(struct command_tree *tree)
{
	const uint64_t rounding_ns = tree->count * 2 * NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t total_ns = tree->reaped_ns;

	for (size_t i = 0; i < tree->count; i++)
		total_ns += tree->processes[i].total_ns;
	tree->totals->run_ns = MAX(total_ns, tree->programs_ns);
	tree->totals->run_is_lower_bound =
		tree->misses_children || tree->programs_ns > total_ns + rounding_ns;
}

void command_tree_read(struct command_tree *tree)
{
	struct id_list children = { 0 };
	size_t kept = 0;

	index_processes(tree);
	*ARRAY_APPEND(children.ids, children.count) = tree->totals->pid;
	command_list_children(getpid(), getpid(), &children);
	add_processes(tree, &children, true);
	for (size_t i = 0; i < tree->count; i++) {
		struct descendant *process = &tree->processes[i];

		if (read_process(tree, process, &children) &&
		    (!process->is_our_child || wait_if_exited(tree, process)))
			tree->processes[kept++] = *process;
		else
			free(process->threads);
		add_processes(tree, &children, false);
	}
	tree->count = kept;
	add_up(tree);
	free(children.ids);
}

void command_tree_open(struct command_tree *tree, int pid)
{
	*tree = (struct command_tree){ .totals = xcalloc(
					       1, command_sample_size(COMMAND_MAX_PROGRAMS)) };
	tree->totals->pid = pid;
	tree->misses_children = !command_list_children(getpid(), getpid(), &tree->unrelated) ||
				prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void command_tree_close(struct command_tree *tree)
{
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	for (size_t i = 0; i < tree->count; i++)
		free(tree->processes[i].threads);
	map_free(&tree->listed);
	free(tree->processes);
	free(tree->unrelated.ids);
	free(tree->totals);
}

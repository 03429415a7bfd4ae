// SPDX-License-Identifier: MIT
#include "collect/waits/seen_tasks.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/intern.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/kfile.h"
#include "parse/cgroup_files.h"
#include "parse/task_files.h"

enum {
	THREADS_IN_A_GENERATION = 1 << 14,
	/* In a storm of short threads, few are still there to be asked for their cgroup. */
	MOST_FAILED_READS = 64
};

static struct seen_task *find_in(const struct seen_generation *generation, uint64_t key)
{
	size_t at;

	return map_get(&generation->positions, key, &at) ? &generation->tasks[at] : NULL;
}

static struct seen_task *add_to(struct seen_generation *generation, uint64_t key)
{
	map_set(&generation->positions, key, generation->count);
	return ARRAY_APPEND(generation->tasks, generation->count);
}

static const struct seen_task *find_in_either(const struct seen_generation *both, uint64_t key)
{
	const struct seen_task *task = find_in(&both[0], key);

	return task ? task : find_in(&both[1], key);
}

static void drop_older(struct seen_generation *both)
{
	free(both[1].tasks);
	map_free(&both[1].positions);
	both[1] = both[0];
	both[0] = (struct seen_generation){ 0 };
}

const struct seen_task *seen_tasks_find(const struct seen_tasks *seen, uint32_t tid)
{
	return find_in_either(seen->threads, tid);
}

void seen_tasks_note(struct seen_tasks *seen, const struct hook_total *total)
{
	struct seen_task *task = find_in(seen->threads, total->tid);

	if (task && task->seen_ns > total->seen_ns)
		return;
	if (!task) {
		task = add_to(seen->threads, total->tid);
		task->described = true;
	}
	if (task->described)
		*ARRAY_APPEND(seen->undescribed, seen->nr_undescribed) =
			(size_t)(task - seen->threads->tasks);
	*task = (struct seen_task){ .thread = { (int)total->pid, (int)total->tid, "" },
				    .css_set = total->css_set,
				    .seen_ns = total->seen_ns };
	memcpy(task->thread.comm, total->comm, sizeof(task->thread.comm) - 1);
}

/* Under cgroup v1, a thread that has exited reads as being in the root. */
static const char *read_cgroup(struct seen_tasks *seen, const struct named_thread *thread)
{
	struct process_stat process;
	struct thread state;
	struct span text, found;
	char path[PATH_MAX];

	if (!kfile_read(&text, "/proc/%d/task/%d/cgroup", thread->pid, thread->tid) ||
	    !parse_task_cgroup(text, "cpu", &found))
		return NULL;
	span_copy(path, sizeof(path), found);
	if (!kfile_read(&text, "/proc/%d/task/%d/stat", thread->pid, thread->tid) ||
	    !parse_task_stat(text, &state, &process) || state.now.state == 'Z')
		return NULL;
	return intern_text_in(&seen->held, path);
}

/* One living thread tells the cgroup of all that share its css_set, those that exited included. */
static void learn_cgroups(struct seen_tasks *seen)
{
	for (size_t i = 0, failures = 0; i < seen->nr_undescribed && failures < MOST_FAILED_READS;
	     i++) {
		const struct seen_task *task = &seen->threads->tasks[seen->undescribed[i]];
		const char *cgroup;

		if (find_in(seen->cgroups, task->css_set))
			continue;
		cgroup = read_cgroup(seen, &task->thread);
		if (cgroup)
			add_to(seen->cgroups, task->css_set)->cgroup = cgroup;
		else
			failures++;
	}
}

static const char *process_name(const struct seen_tasks *seen, const struct named_thread *thread)
{
	const struct seen_task *leader = seen_tasks_find(seen, (uint32_t)thread->pid);
	const char *polled;

	if (leader)
		return leader->thread.comm;
	polled =
		seen->names.find(seen->names.context, (struct task_id){ thread->pid, thread->pid });
	return polled ? polled : thread->comm;
}

void seen_tasks_describe(struct seen_tasks *seen)
{
	learn_cgroups(seen);
	for (size_t i = 0; i < seen->nr_undescribed; i++) {
		struct seen_task *task = &seen->threads->tasks[seen->undescribed[i]];
		const struct seen_task *alike = find_in_either(seen->cgroups, task->css_set);

		task->cgroup = alike ? alike->cgroup : NULL;
		TEXT_COPY(task->process_comm, process_name(seen, &task->thread));
		task->described = true;
	}
	free(seen->undescribed);
	seen->undescribed = NULL;
	seen->nr_undescribed = 0;
}

static void hold_cgroups(struct intern_set *set, const struct seen_generation *both)
{
	for (int age = 0; age < 2; age++)
		for (size_t i = 0; i < both[age].count; i++)
			intern_hold(set, both[age].tasks[i].cgroup);
}

/* The kernel soon reuses the address of a css_set, so those are asked about again at each poll. */
void seen_tasks_age(struct seen_tasks *seen)
{
	struct intern_set in_use = { 0 };

	drop_older(seen->cgroups);
	if (seen->threads->count > THREADS_IN_A_GENERATION)
		drop_older(seen->threads);
	hold_cgroups(&in_use, seen->cgroups);
	hold_cgroups(&in_use, seen->threads);
	intern_set_free(&seen->held);
	seen->held = in_use;
}

void seen_tasks_free(struct seen_tasks *seen)
{
	for (int i = 0; i < 2; i++) {
		drop_older(seen->cgroups);
		drop_older(seen->threads);
	}
	intern_set_free(&seen->held);
	free(seen->undescribed);
}

// SPDX-License-Identifier: MIT
#include "ui/views/task_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

uint64_t task_line_key(const void *lines, int index)
{
	const struct task_line *line = (const struct task_line *)lines + index;

	return line->is_process ? task_process_key(&line->row->task)
				: map_pair(line->row->task.pid, line->row->task.tid);
}

static bool has_text(const struct task *task, const char *text)
{
	return strcasestr(task->comm, text) || strcasestr(task_command(task), text) ||
	       (task->cgroup && (strcasestr(task->cgroup, text) ||
				 strcasestr(cgroup_label(task->cgroup).text, text))) ||
	       (task->process && !strcmp(task->process->user, text));
}

static bool matches(const struct task *task, const struct task_list *list)
{
	const struct group *group = groups_find(&list->groups, list->group.key);
	char *end;
	const long id = strtol(list->filter, &end, 10);

	if (list->group.key &&
	    !(group && group_contains(group, groups_find_task(&list->groups, task))))
		return false;
	return !list->filter[0] || has_text(task, list->filter) ||
	       (!*end && (id == task->pid || id == task->tid));
}

static int by_id(const void *left, const void *right)
{
	const struct task *a = &((const struct task_row *)left)->task,
			  *b = &((const struct task_row *)right)->task;

	return a->pid != b->pid ? ORDER(a->pid, b->pid) : ORDER(a->tid, b->tid);
}

/* The caller frees the array. */
static const void **sorted(struct task_rows rows, const struct table *order)
{
	const void **sequence = xcalloc(rows.count, sizeof(*sequence));

	ARRAY_SORT(rows.rows, rows.count, by_id);
	for (size_t i = 0; i < rows.count; i++)
		sequence[i] = &rows.rows[i];
	table_sort(order, sequence, rows.count);
	return sequence;
}

/* The threads of each process, as chains of indices that end with the number of threads. */
struct families {
	const void **threads;
	struct map first;
	size_t *next;
};

static struct families families_make(const struct task_list *list, const struct table *order)
{
	struct families families = { sorted(list->threads, order),
				     { 0 },
				     xcalloc(list->threads.count, sizeof(size_t)) };

	for (size_t i = list->threads.count; i--;) {
		const uint64_t key =
			task_process_key(&((const struct task_row *)families.threads[i])->task);

		if (!map_get(&families.first, key, &families.next[i]))
			families.next[i] = list->threads.count;
		map_set(&families.first, key, i);
	}
	return families;
}

/* A process is listed if it or any of its threads passes the filter. */
static void add_process(struct task_list *list, const struct task_row *process,
			const struct families *families)
{
	const uint64_t key = task_process_key(&process->task);
	const bool open =
		process->nr_threads > 1 && folds_is_open(&list->folds, key, list->all_open);
	const bool whole_process = matches(&process->task, list);
	const size_t start = list->count;
	bool wanted = whole_process;
	size_t at = list->threads.count;

	list->lines[list->count++] = (struct task_line){ process, true, open };
	for (map_get(&families->first, key, &at); at < list->threads.count;
	     at = families->next[at]) {
		const struct task_row *thread = families->threads[at];

		if (!whole_process && !matches(&thread->task, list))
			continue;
		wanted = true;
		if (open)
			list->lines[list->count++] = (struct task_line){ thread, false, false };
	}
	if (!wanted)
		list->count = start;
}

void task_list_build(struct task_list *list, const struct interval *interval,
		     const struct table *order)
{
	struct families families;
	const void **processes;

	free(list->processes.rows);
	free(list->threads.rows);
	groups_free(&list->groups);
	if (list->group.key)
		list->groups = groups_make(interval, list->group.by);
	list->processes =
		list->threads_only ? (struct task_rows){ 0 } : task_rows_by_process(interval);
	list->threads = task_rows_by_thread(interval);
	list->lines = xreallocarray(list->lines, list->processes.count + list->threads.count,
				    sizeof(*list->lines));
	list->count = 0;
	families = families_make(list, order);
	processes = sorted(list->processes, order);
	for (size_t i = 0; i < list->processes.count; i++)
		add_process(list, processes[i], &families);
	for (size_t i = 0; list->threads_only && i < list->threads.count; i++)
		if (matches(&((const struct task_row *)families.threads[i])->task, list))
			list->lines[list->count++] =
				(struct task_line){ families.threads[i], false, false };
	free((void *)processes);
	free((void *)families.threads);
	free(families.next);
	map_free(&families.first);
}

// SPDX-License-Identifier: MIT
#include "collect/compare/descendants.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "parse/task_files.h"

enum {
	MOST_GENERATIONS = 64
};

static bool has(const struct id_list *list, int pid)
{
	return ARRAY_FIND(&pid, list->ids, list->count, order_by_int);
}

static bool belongs(const struct descendants *tree, int pid)
{
	for (int generation = 0; pid > 0 && generation < MOST_GENERATIONS; generation++) {
		struct process_stat stat;
		struct thread leader;
		struct span text;

		if (pid == getpid())
			return false;
		if (has(&tree->seen, pid))
			return has(&tree->pids, pid);
		if (pid == tree->root && !tree->seen.count)
			return true;
		if (!kfile_read(&text, "/proc/%d/stat", pid) ||
		    !parse_task_stat(text, &leader, &stat))
			break;
		pid = stat.parent;
	}
	return false;
}

void descendants_update(struct descendants *tree)
{
	struct id_list all = { 0 }, pids = { 0 };

	if (!kfile_list(&all, "", "/proc"))
		return;
	for (size_t i = 0; i < all.count; i++)
		if (belongs(tree, all.ids[i]))
			*ARRAY_APPEND(pids.ids, pids.count) = all.ids[i];
	descendants_free(tree);
	tree->pids = pids;
	tree->seen = all;
}

void descendants_free(struct descendants *tree)
{
	free(tree->pids.ids);
	free(tree->seen.ids);
}

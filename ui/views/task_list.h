/* SPDX-License-Identifier: MIT */
/* The rows of the Tasks view: processes that open into threads, filtered and sorted. */
#ifndef SCHEDTOP_UI_VIEWS_TASK_LIST_H
#define SCHEDTOP_UI_VIEWS_TASK_LIST_H

#include "ui/status.h"
#include "ui/widgets/folds.h"
#include "ui/widgets/table.h"

struct task_line {
	const struct task_row *row;
	bool is_process;
	bool open;
};

struct task_list {
	/* What the user chose. */
	struct folds folds;
	bool all_open;
	bool threads_only;
	char filter[ANSWER_SIZE];
	struct group_choice group;

	struct task_rows processes, threads;
	struct groups groups; /* only while a group is chosen */
	struct task_line *lines;
	size_t count;
};

void task_list_build(struct task_list *list, const struct interval *interval,
		     const struct table *order);
uint64_t task_line_key(const void *lines, int index);

#endif

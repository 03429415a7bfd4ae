/* SPDX-License-Identifier: MIT */
/*
 * The CPU time of a launched command and all its descendants, with no privilege and no cgroup.
 *
 * The kernel adds a process's time to its parent's when the parent waits for it, and as a child
 * subreaper we become the parent of every orphan. So the total is what we have waited for, plus the
 * CPU clock and cutime + cstime of each process that is still there.
 */
#ifndef SCHEDTOP_COLLECT_COMMAND_COMMAND_TREE_H
#define SCHEDTOP_COLLECT_COMMAND_COMMAND_TREE_H

#include "base/map.h"
#include "collect/kfile.h"
#include "model/sample/command_sample.h"

struct command_tree {
	/* Has room for every program. Its times and programs are kept here, the rest by the caller.
	 */
	struct command_sample *totals;

	/* Parents come before their children, so a child that is waited for never counts twice. */
	struct descendant *processes;
	size_t count;
	struct map listed;	  /* the PIDs of those, and of @unrelated */
	struct id_list unrelated; /* our other children */
	uint64_t reaped_ns;
	uint64_t programs_ns; /* all that the processes' own clocks were seen to gain */
	bool misses_children; /* a parent ignores SIGCHLD, or there is no CONFIG_PROC_CHILDREN */
};

/* @pid is our child, and has not started. It is never waited for here; orphans are. */
void command_tree_open(struct command_tree *tree, int pid);
void command_tree_read(struct command_tree *tree);
void command_tree_close(struct command_tree *tree);

#endif

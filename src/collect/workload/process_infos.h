/* SPDX-License-Identifier: MIT */
/*
 * The name, user and ancestors of processes, read from /proc when first asked for and then only now
 * and again. A process keeps the parent that it was first seen with, so that an orphan stays in
 * its tree.
 */
#ifndef SCHEDTOP_COLLECT_WORKLOAD_PROCESS_INFOS_H
#define SCHEDTOP_COLLECT_WORKLOAD_PROCESS_INFOS_H

#include "model/sample/thread.h"

/* Zero-initialise one. */
struct process_infos {
	/*
	 * Reading a command line takes the process's mmap lock, so it is done only if it will be
	 * shown.
	 */
	bool with_cmdlines;

	uint64_t poll;
	struct cached_process *processes;
	size_t nr_processes;
	size_t nr_after_pruning;
	struct map by_pid;
	struct map user_by_uid; /* positions in @users */
	const char **users;
	size_t nr_users;
};

void process_infos_next_poll(struct process_infos *infos);
/*
 * Both give NULL if the process has gone, and otherwise a result that is good until the next call,
 * unless it is held. process_infos_get() may answer from an earlier poll. process_infos_refresh()
 * reads /proc, but at most once a poll for each process.
 */
const struct process_info *process_infos_get(struct process_infos *infos, int pid);
const struct process_info *process_infos_refresh(struct process_infos *infos, int pid);
void process_infos_free(struct process_infos *infos);

#endif

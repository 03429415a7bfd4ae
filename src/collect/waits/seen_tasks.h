/* SPDX-License-Identifier: MIT */
/*
 * The name, process and cgroup of each thread that the hooks have seen lately. A history of
 * switches holds only IDs, and a thread may be long gone by the time that it is blamed.
 */
#ifndef SCHEDTOP_COLLECT_WAITS_SEEN_TASKS_H
#define SCHEDTOP_COLLECT_WAITS_SEEN_TASKS_H

#include "base/map.h"
#include "collect/bpf/hooks_abi.h"
#include "collect/switches/switch_source.h"

struct seen_task {
	struct named_thread thread;
	char process_comm[SHORT_COMM_SIZE];
	const char *cgroup; /* interned; NULL if unknown */
	uint64_t css_set;
	uint64_t seen_ns;
	bool described; /* process_comm and cgroup are up to date */
};

/* What was learnt of threads by tid, or of cgroups by css_set, over some time. */
struct seen_generation {
	struct seen_task *tasks;
	size_t count;
	struct map positions;
};

/* Zero-initialise one, and set the names. */
struct seen_tasks {
	struct task_names names;
	struct seen_generation threads[2]; /* the newer first */
	struct seen_generation cgroups[2];
	size_t *undescribed; /* positions among the newer threads */
	size_t nr_undescribed;
	struct intern_set held; /* every cgroup that has been handed out since the last poll */
};

void seen_tasks_note(struct seen_tasks *seen, const struct hook_total *total);
/* After a round of notes: looks up the processes' names and the cgroups. */
void seen_tasks_describe(struct seen_tasks *seen);
/* NULL if it is not known. The pointer is good until the next note. */
const struct seen_task *seen_tasks_find(const struct seen_tasks *seen, uint32_t tid);
/* After each poll: forgets the oldest, so that memory stays bounded. */
void seen_tasks_age(struct seen_tasks *seen);
void seen_tasks_free(struct seen_tasks *seen);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Every user thread at once, from a BPF task iterator, for about a fiftieth of what its files in
 * /proc cost. Zero-initialise the structure.
 */
#ifndef SCHEDTOP_COLLECT_BPF_TASK_ITERATOR_H
#define SCHEDTOP_COLLECT_BPF_TASK_ITERATOR_H

#include "base/buffer.h"
#include "collect/bpf/task_record.h"
#include "model/sample/thread.h"

struct task_iterator {
	struct object *object;
	bool refused;
	struct buffer records; /* by tid */
	uint32_t present;      /* the counters that they hold */
	uint64_t tick_ns;      /* the unit of start_ticks */
};

/* Whether a read can succeed. The kernel's IDs and clock must be those that /proc shows us. */
bool task_iterator_load(struct task_iterator *iterator);
bool task_iterator_read(struct task_iterator *iterator, bool schedstats_on);
void task_iterator_close(struct task_iterator *iterator);

/* Fills in all that the thread's files would, given its pid and tid. NULL if it has no record. */
const struct task_record *task_iterator_fill(const struct task_iterator *iterator,
					     struct thread *thread);

#endif

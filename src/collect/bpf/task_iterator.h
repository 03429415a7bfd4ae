/* SPDX-License-Identifier: MIT */
/*
 * Reads every user thread at once with a BPF task iterator. That costs about a fiftieth of what
 * reading their files in /proc does. Zero-initialise the structure.
 */
#ifndef SCHEDTOP_COLLECT_BPF_TASK_ITERATOR_H
#define SCHEDTOP_COLLECT_BPF_TASK_ITERATOR_H

#include "base/buffer.h"
#include "base/error.h"
#include "collect/bpf/task_record.h"
#include "model/sample/thread.h"

struct task_iterator {
	struct object *object;
	bool refused;
	struct buffer records; /* by tid */
	uint32_t present;      /* the counters that they hold */
	uint64_t tick_ns;      /* the unit of start_ticks */
};

/* Whether a read can succeed. Only the first call tries to load it, and fills in the error. */
bool task_iterator_load(struct task_iterator *iterator, struct error *error);
bool task_iterator_read(struct task_iterator *iterator, bool schedstats_on);
void task_iterator_close(struct task_iterator *iterator);

/* Fills in all that the thread's files would, given its pid and tid. NULL if it has no record. */
const struct task_record *task_iterator_fill(const struct task_iterator *iterator,
					     struct thread *thread);

#endif

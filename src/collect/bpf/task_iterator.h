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
	uint32_t present;      /* a COUNTER_BIT() for each counter in the records */
	uint64_t tick_ns;      /* the unit of start_ticks */
};

/*
 * Returns whether the iterator is loaded. Only the first call tries to load it, so only that call
 * can fill in @error.
 */
bool task_iterator_load(struct task_iterator *iterator, struct error *error);
bool task_iterator_read(struct task_iterator *iterator, bool schedstats_on);
void task_iterator_close(struct task_iterator *iterator);

/*
 * Fills in @thread, whose pid and tid are set, with what its files in /proc would give. Returns the
 * thread's record, or NULL if there is none.
 */
const struct task_record *task_iterator_fill(const struct task_iterator *iterator,
					     struct thread *thread);

#endif

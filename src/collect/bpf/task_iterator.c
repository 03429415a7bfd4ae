// SPDX-License-Identifier: MIT
#include "collect/bpf/task_iterator.h"

#include <assert.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "collect/bpf/object.h"
#include "collect/kfile.h"
#include "parse/kernel_files.h"

/*
 * A record must have every thread counter. Otherwise the threads would always be read from /proc,
 * to get the missing one.
 */
static_assert((int)RECORD_COUNTERS == (int)THREAD_WAKEUPS &&
		      RECORD_COUNTERS + RECORD_STATS_COUNTERS == (int)NR_THREAD_COUNTERS,
	      "a new task counter also goes in task_record.h and task_iterator.bpf.c");

/* The kernel hands over at most eight pages a read. */
#define READ_SIZE (512 * KIB)

enum {
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_REPORT = 0x7f,
	TASK_NOLOAD = 0x400,
	TASK_RTLOCK_WAIT = 0x1000,
	TASK_FROZEN = 0x8000
};

/* As the kernel's task_state_index() has it. */
static char state_letter(uint32_t state)
{
	const uint32_t reported = state & TASK_REPORT;

	if (state & TASK_UNINTERRUPTIBLE && state & TASK_NOLOAD)
		return 'I';
	if (state & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return 'D';
	return "RSDTtXZP"[reported ? 32 - __builtin_clz(reported) : 0];
}

const struct task_record *task_iterator_fill(const struct task_iterator *iterator,
					     struct thread *thread)
{
	const struct task_record *records = (const void *)iterator->records.data;
	const struct task_record *record = ARRAY_FIND(
		&thread->tid, records, iterator->records.length / sizeof(*records), order_by_int);

	if (!record || record->pid != thread->pid)
		return NULL;
	thread->start_ticks = record->start_ns / iterator->tick_ns;
	TEXT_COPY(thread->comm, record->comm);
	thread->policy = record->policy;
	thread->priority = policy_is_realtime(record->policy) ? record->rt_priority : record->nice;
	thread->now.state = state_letter(record->state);
	thread->now.cpu = record->cpu;
	thread->now.present = iterator->present;
	for (size_t i = 0; i < ARRAY_SIZE(record->counters); i++)
		thread->now.counters[i] =
			iterator->present & COUNTER_BIT(i) ? record->counters[i] : 0;
	return record;
}

/* The kernel walks its table of IDs, so the records come in order of tid. */
bool task_iterator_read(struct task_iterator *iterator, bool schedstats_on)
{
	const int fd = object_iterate(iterator->object);
	ssize_t got = -1;

	buffer_clear(&iterator->records);
	iterator->present =
		COUNTERS_BEFORE(RECORD_COUNTERS + (schedstats_on ? RECORD_STATS_COUNTERS : 0));
	if (fd < 0)
		return false;
	while ((got = read(fd, buffer_reserve(&iterator->records, READ_SIZE), READ_SIZE)) > 0)
		buffer_commit(&iterator->records, (size_t)got);
	close(fd);
	return got == 0;
}

/*
 * Checks that the iterator and /proc agree on our own process. In a PID namespace no record would
 * have our PID, and in a time namespace the start times would differ.
 */
static bool agrees_on_us(struct task_iterator *iterator, struct error *error)
{
	struct thread recorded = { .pid = getpid(), .tid = getpid() }, shown;
	struct process_stat process;
	struct span text;

	if (task_iterator_read(iterator, false) && task_iterator_fill(iterator, &recorded) &&
	    kfile_read(&text, "/proc/self/stat") && parse_task_stat(text, &shown, &process) &&
	    shown.start_ticks == recorded.start_ticks)
		return true;
	error_set(error, "BPF's task IDs or start times would not match /proc in this namespace");
	return false;
}

bool task_iterator_load(struct task_iterator *iterator, struct error *error)
{
	if (iterator->object || iterator->refused)
		return !iterator->refused;
	iterator->tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
	iterator->object =
		object_load(&(struct object_plan){ .image = IMAGE_TASK_ITERATOR }, error);
	if (iterator->object && agrees_on_us(iterator, error))
		return true;
	task_iterator_close(iterator);
	iterator->refused = true;
	return false;
}

void task_iterator_close(struct task_iterator *iterator)
{
	object_close(iterator->object);
	buffer_free(&iterator->records);
	*iterator = (struct task_iterator){ 0 };
}

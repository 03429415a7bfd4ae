// SPDX-License-Identifier: MIT
#include "parse/task_files.h"

#include <signal.h>
#include <string.h>

/* Numbered as in proc(5). */
enum stat_field {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_PROCESS_GROUP = 5,
	STAT_SESSION = 6,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS = 10,
	STAT_CHILD_MINOR_FAULTS = 11,
	STAT_MAJOR_FAULTS = 12,
	STAT_CHILD_MAJOR_FAULTS = 13,
	STAT_CHILD_USER_TIME = 16,
	STAT_CHILD_SYSTEM_TIME = 17,
	STAT_NICE = 19,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_IGNORED_SIGNALS = 33,
	STAT_CPU = 39,
	STAT_RT_PRIORITY = 40,
	STAT_POLICY = 41,
	NR_STAT_FIELDS
};

enum {
	KERNEL_THREAD_FLAG = 0x00200000
};

static bool small_number(struct span text, int limit, int *number)
{
	const bool negative = scan_prefix(&text, "-");
	uint64_t size;

	if (!span_number(text, &size) || size >= (uint64_t)limit)
		return false;
	*number = negative ? -(int)size : (int)size;
	return true;
}

static bool sum_of(struct span first, struct span second, uint64_t *sum)
{
	uint64_t other;

	if (!span_number(first, sum) || !span_number(second, &other))
		return false;
	*sum += other;
	return true;
}

static bool convert_family(const struct span *fields, struct process_stat *process)
{
	uint64_t ignored;

	process->ignores_sigchld =
		span_number(fields[STAT_IGNORED_SIGNALS], &ignored) && ignored >> (SIGCHLD - 1) & 1;
	return small_number(fields[STAT_PARENT], INT32_MAX, &process->parent) &&
	       small_number(fields[STAT_PROCESS_GROUP], INT32_MAX, &process->process_group) &&
	       small_number(fields[STAT_SESSION], INT32_MAX, &process->session) &&
	       sum_of(fields[STAT_CHILD_USER_TIME], fields[STAT_CHILD_SYSTEM_TIME],
		      &process->reaped_ticks) &&
	       sum_of(fields[STAT_CHILD_MINOR_FAULTS], fields[STAT_CHILD_MAJOR_FAULTS],
		      &process->reaped_faults);
}

static bool convert_stat(const struct span *fields, struct thread *thread,
			 struct process_stat *process)
{
	uint64_t flags;

	if (!span_number(fields[STAT_FLAGS], &flags) ||
	    !small_number(fields[STAT_POLICY], UINT8_MAX, &thread->policy))
		return false;
	thread->kernel = flags & KERNEL_THREAD_FLAG;
	thread->now.state = *fields[STAT_STATE].start;
	return small_number(
		       fields[policy_is_realtime(thread->policy) ? STAT_RT_PRIORITY : STAT_NICE],
		       UINT8_MAX, &thread->priority) &&
	       small_number(fields[STAT_CPU], MAX_CPUS, &thread->now.cpu) && thread->now.cpu >= 0 &&
	       span_number(fields[STAT_START_TIME], &thread->start_ticks) &&
	       span_number(fields[STAT_MINOR_FAULTS], &process->minor_faults) &&
	       span_number(fields[STAT_MAJOR_FAULTS], &process->major_faults) &&
	       span_number(fields[STAT_THREADS], &process->nr_threads);
}

/* The name is not escaped and may hold anything, so it ends at the last ")" of the file. */
bool parse_task_stat(struct span text, struct thread *thread, struct process_stat *process)
{
	const char *open = memchr(text.start, '(', text.length);
	const char *close = memrchr(text.start, ')', text.length);
	struct span fields[NR_STAT_FIELDS], rest;

	if (!open || !close || close < open)
		return false;
	span_copy(thread->comm, sizeof(thread->comm),
		  (struct span){ open + 1, (size_t)(close - open - 1) });
	rest = (struct span){ close + 1, (size_t)(text.start + text.length - close - 1) };
	for (int i = STAT_STATE; i < NR_STAT_FIELDS; i++)
		if (!scan_word(&rest, &fields[i]))
			return false;
	return convert_stat(fields, thread, process) && convert_family(fields, process);
}

bool parse_task_schedstat(struct span text, struct thread_state *state)
{
	if (scan_numbers(&text, state->counters, THREAD_VOLUNTARY) != THREAD_VOLUNTARY)
		return false;
	state->present |= COUNTERS_BEFORE(THREAD_VOLUNTARY);
	return true;
}

/* This runs for each line of each thread, so most names are ruled out by their first letter. */
static int sched_counter(struct span key)
{
	for (int i = THREAD_VOLUNTARY; i < NR_THREAD_COUNTERS; i++)
		if (*key.start == *thread_counters[i].name && span_is(key, thread_counters[i].name))
			return i;
	return -1;
}

/* The heading has the thread's name, unescaped. It ends in a rule that is longer than any name. */
static void skip_heading(struct span *text)
{
	static const char rule[] = "\n----------------";
	const char *end = memmem(text->start, text->length, rule, sizeof(rule) - 1);

	if (end)
		*text = (struct span){ end, text->length - (size_t)(end - text->start) };
}

bool parse_task_sched(struct span text, struct thread_state *state)
{
	struct span line, key, colon;

	skip_heading(&text);
	state->present = COUNTERS_BEFORE(THREAD_VOLUNTARY);
	while (scan_line(&text, &line)) {
		int counter;

		scan_prefix(&line, "se.");
		scan_prefix(&line, "statistics.");
		if (!scan_word(&line, &key))
			continue;
		counter = sched_counter(key);
		if (counter >= 0 && scan_word(&line, &colon) &&
		    scan_number(&line, &state->counters[counter]))
			state->present |= COUNTER_BIT(counter);
	}
	return !(COUNTERS_BEFORE(THREAD_WAKEUPS) & ~state->present);
}

bool parse_task_status(struct span text, struct thread_state *state)
{
	struct span voluntary, forced;
	const bool found = scan_field(text, "voluntary_ctxt_switches:", &voluntary) &&
			   scan_field(text, "nonvoluntary_ctxt_switches:", &forced) &&
			   span_number(voluntary, &state->counters[THREAD_VOLUNTARY]) &&
			   span_number(forced, &state->counters[THREAD_FORCED]);

	state->present = COUNTERS_BEFORE(found ? THREAD_MIGRATIONS : THREAD_VOLUNTARY);
	return found;
}

bool parse_passwd(struct span text, uint32_t uid, struct span *name)
{
	struct span line, password, id;
	uint64_t number;

	while (scan_line(&text, &line))
		if (scan_until(&line, ':', name) && scan_until(&line, ':', &password) &&
		    scan_until(&line, ':', &id) && span_number(id, &number) && number == uid)
			return true;
	return false;
}

// SPDX-License-Identifier: MIT
#include "model/latency/worst_waits.h"

#include "base/memory.h"

const char *const wait_cause_keys[NR_WAIT_CAUSES] = {
	[CAUSE_UNKNOWN] = "unknown", [CAUSE_PREEMPTED] = "preempted",
	[CAUSE_FORKED] = "forked",   [CAUSE_TASK] = "task",
	[CAUSE_TIMER] = "timer",     [CAUSE_INTERRUPT] = "interrupt",
};

/* The position of the wait that one more of this process would displace; the count if none. */
static size_t displaced(const struct worst_waits *list, struct worst_limits limits, int pid)
{
	for (size_t i = 0, own = 0; i < list->count; i++)
		if (list->items[i].thread.pid == pid && ++own == limits.per_process)
			return i;
	return list->count < limits.in_all ? list->count : list->count - 1;
}

bool worst_waits_would_keep(const struct worst_waits *list, struct worst_limits limits, int pid,
			    uint64_t wait_ns)
{
	size_t at;

	if (list->count >= limits.in_all && wait_ns <= list->items[list->count - 1].wait_ns)
		return false;
	at = displaced(list, limits, pid);
	return at == list->count || wait_ns > list->items[at].wait_ns;
}

void worst_waits_add(struct worst_waits *list, struct worst_limits limits,
		     const struct worst_wait *wait)
{
	size_t at;

	if (!worst_waits_would_keep(list, limits, wait->thread.pid, wait->wait_ns))
		return;
	at = displaced(list, limits, wait->thread.pid);
	if (at == list->count)
		(void)ARRAY_APPEND(list->items, list->count);
	for (; at && list->items[at - 1].wait_ns < wait->wait_ns; at--)
		list->items[at] = list->items[at - 1];
	list->items[at] = *wait;
}

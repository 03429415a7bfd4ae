// SPDX-License-Identifier: MIT
#include "model/latency/latency.h"

#include <stdlib.h>

#include "base/memory.h"

static const struct worst_limits worst_in_a_window = { .in_all = 256, .per_process = 5 };

void latency_merge(struct latency *total, const struct latency *part)
{
	if (!part)
		return;
	histogram_merge(&total->waits, &part->waits);
	culprits_merge(&total->delayed_by, &part->delayed_by);
}

void latency_free(struct latency *latency)
{
	histogram_free(&latency->waits);
	culprits_free(&latency->delayed_by);
}

void latency_merge_into(struct latency **total, const struct latency *part)
{
	if (part && !*total)
		*total = xcalloc(1, sizeof(**total));
	latency_merge(*total, part);
}

void latency_delete(struct latency *latency)
{
	if (latency)
		latency_free(latency);
	free(latency);
}

struct wait_summary latency_summarize(const struct latency *latency)
{
	if (!latency)
		return (struct wait_summary){ 0 };
	return (struct wait_summary){
		.count = latency->waits.count,
		.sum_ns = latency->waits.sum_ns,
		.p50_ns = histogram_percentile_ns(&latency->waits, 0.5),
		.p99_ns = histogram_percentile_ns(&latency->waits, 0.99),
		.p999_ns = histogram_percentile_ns(&latency->waits, 0.999),
		.max_ns = latency->waits.max_ns,
		.partial = latency->waits.partial,
		.main_culprit = culprits_main(&latency->delayed_by),
		.blamed_ns = culprits_total_ns(&latency->delayed_by),
		.blame_estimate = latency->delayed_by.estimate,
	};
}

const char *const wait_cause_keys[NR_WAIT_CAUSES] = {
	[CAUSE_UNKNOWN] = "unknown", [CAUSE_PREEMPTED] = "preempted",
	[CAUSE_FORKED] = "forked",   [CAUSE_TASK] = "task",
	[CAUSE_TIMER] = "timer",     [CAUSE_INTERRUPT] = "interrupt",
};

/* The position of the wait that a new one of this process would replace, or the count if none. */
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

struct cpu_latency *machine_latency_cpu(struct machine_latency *machine, int cpu)
{
	return ARRAY_FIND_OR_INSERT(cpu, machine->cpus, machine->nr_cpus);
}

void machine_latency_add_move(struct machine_latency *machine, struct move move)
{
	const size_t at = map_find_or_add(&machine->moves_by_pair, map_pair(move.from, move.to),
					  machine->nr_moves);

	if (at < machine->nr_moves)
		machine->moves[at].count += move.count;
	else
		*ARRAY_APPEND(machine->moves, machine->nr_moves) = move;
}

void machine_latency_merge(struct machine_latency *total, const struct machine_latency *part)
{
	for (size_t i = 0; i < part->nr_cpus; i++) {
		struct cpu_latency *cpu = machine_latency_cpu(total, part->cpus[i].cpu);

		cpu->switches += part->cpus[i].switches;
		histogram_merge(&cpu->waits, &part->cpus[i].waits);
	}
	histogram_merge(&total->preempted, &part->preempted);
	for (size_t i = 0; i < part->worst.count; i++)
		worst_waits_add(&total->worst, worst_in_a_window, &part->worst.items[i]);
	for (size_t i = 0; i < part->nr_moves; i++)
		machine_latency_add_move(total, part->moves[i]);
}

void machine_latency_free(struct machine_latency *machine)
{
	for (size_t i = 0; i < machine->nr_cpus; i++)
		histogram_free(&machine->cpus[i].waits);
	histogram_free(&machine->preempted);
	map_free(&machine->moves_by_pair);
	free(machine->cpus);
	free(machine->worst.items);
	free(machine->moves);
	*machine = (struct machine_latency){ 0 };
}

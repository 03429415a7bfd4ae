// SPDX-License-Identifier: MIT
/*
 * Which interrupts keep a CPU busy. /proc/interrupts takes a lock for each IRQ and is megabytes
 * on a large machine, so it is read only while /proc/stat shows such a CPU.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "collect/collector.h"
#include "collect/kfile.h"
#include "parse/sched_files.h"

enum {
	BUSY_PCT = 15,
	/* A count needs a poll before it, so a CPU is still read between bursts. */
	POLLS_WATCHED = 30
};

struct interrupt_reader {
	bool polled;
	struct watched_cpu {
		uint64_t interrupt_ticks;
		uint64_t all_ticks;
		int polls_left;
	} cpus[MAX_CPUS];
};

static void *interrupts_open(struct collection *collection)
{
	(void)collection;
	return xcalloc(1, sizeof(struct interrupt_reader));
}

static bool keep_watching(struct watched_cpu *watched, const struct cpu_sample *cpu)
{
	const uint64_t interrupt_ticks = cpu->ticks[TICKS_IRQ] + cpu->ticks[TICKS_SOFTIRQ];
	uint64_t all_ticks = 0;

	for (int kind = 0; kind < NR_TICK_KINDS; kind++)
		all_ticks += cpu->ticks[kind];
	if (100 * clamped_delta(watched->interrupt_ticks, interrupt_ticks) >
	    BUSY_PCT * clamped_delta(watched->all_ticks, all_ticks))
		watched->polls_left = POLLS_WATCHED;
	else if (watched->polls_left)
		watched->polls_left--;
	watched->interrupt_ticks = interrupt_ticks;
	watched->all_ticks = all_ticks;
	return watched->polls_left > 0;
}

static void interrupts_scan(void *state, struct sample *sample)
{
	struct interrupt_reader *reader = state;
	struct cpumask cpus = { 0 };
	struct span text;

	for (const struct cpu_sample *cpu = sample->cpus;
	     cpu < ARRAY_END(sample->cpus, sample->nr_cpus); cpu++)
		if (keep_watching(&reader->cpus[cpu->id], cpu))
			cpumask_add(&cpus, cpu->id);
	if (!cpumask_empty(&cpus) && kfile_read(&text, "/proc/interrupts"))
		parse_interrupts(text, false, &cpus, &sample->sched);
	/* Softirqs are few, and with them a run's first interval can name its cause. */
	if (!reader->polled)
		cpus = sample_online(sample);
	reader->polled = true;
	if (!cpumask_empty(&cpus) && kfile_read(&text, "/proc/softirqs"))
		parse_interrupts(text, true, &cpus, &sample->sched);
	sched_sample_sort(&sample->sched);
}

const struct collector interrupts_collector = {
	.open = interrupts_open,
	.scan = interrupts_scan,
	.close = free,
};

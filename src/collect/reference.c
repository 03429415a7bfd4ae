// SPDX-License-Identifier: MIT
/*
 * Its three parts are slowed by different things. Nearly all of their time is spent in libc, in
 * the kernel or waiting for memory, so it hardly depends on how schedtop was compiled.
 */
#include "collect/reference.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "collect/control/pin.h"

#define MEMORY_SIZE (8 * MIB)

enum {
	NR_NUMBERS = 10000,
	NR_LOADS = 100000,
	SMALL_PAGE = 4096
};

/* It keeps a core's units busy, so a lower clock or a busy SMT sibling slows it. */
static void compute(void)
{
	char text[64];

	for (int i = 0; i < NR_NUMBERS; i++)
		snprintf(text, sizeof(text), "%d %x %g", i, (unsigned int)i, i / 7.0);
}

/* Page faults stand for all that a command asks of the kernel and of a hypervisor. */
static void fault_in(volatile uint8_t *memory)
{
	for (size_t at = 0; at < MEMORY_SIZE; at += SMALL_PAGE)
		memory[at] = 0;
}

/* Each address depends on the load before, so it goes at the speed of the shared caches. */
static void chase(const volatile uint8_t *memory)
{
	uint32_t state = 1;

	for (int i = 0; i < NR_LOADS; i++)
		state = state * 1664525 + 1013904223 + memory[(state >> 8) % MEMORY_SIZE];
}

/* The CPU time since *@last_ns, which becomes now. */
static uint64_t lap_ns(uint64_t *last_ns)
{
	const uint64_t before_ns = *last_ns;

	*last_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return *last_ns - before_ns;
}

static void time_parts(uint64_t times_ns[NR_REFERENCE_TIMES])
{
	uint8_t *memory =
		mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint64_t start_ns = monotonic_ns();
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (memory == MAP_FAILED)
		return;
	/* Whether a huge page is free would otherwise decide the time. */
	madvise(memory, MEMORY_SIZE, MADV_NOHUGEPAGE);
	fault_in(memory);
	times_ns[REFERENCE_KERNEL] = lap_ns(&cpu_ns);
	chase(memory);
	times_ns[REFERENCE_MEMORY] = lap_ns(&cpu_ns);
	compute();
	times_ns[REFERENCE_COMPUTING] = lap_ns(&cpu_ns);
	times_ns[REFERENCE_ELAPSED] = monotonic_ns() - start_ns;
	munmap(memory, MEMORY_SIZE);
}

void reference_measure(const struct cpumask *cpus, uint64_t times_ns[NR_REFERENCE_TIMES])
{
	struct error ignored;
	struct cpumask own;
	const bool moves = cpus && pin_get_affinity(0, &own);

	if (!moves || !pin_task(0, cpus, &ignored))
		time_parts(times_ns);
	if (moves)
		pin_task(0, &own, &ignored);
}

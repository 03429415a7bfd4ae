// SPDX-License-Identifier: MIT
/*
 * The reference work: a fixed job of about 15 ms, which is timed beside each run of a command that
 * is saved or set against saved runs. If it takes longer today than when the baseline was saved,
 * the machine has slowed, and the comparison does not blame the command for that. Saved runs hold
 * its times, so if the job is ever changed, store them under a new name.
 *
 * Its three parts are slowed by different things. Nearly all of their time is spent in libc, in the
 * kernel or waiting for memory, so it hardly depends on how schedtop was compiled.
 */
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "collect/control/pin.h"
#include "collect/workload/runs.h"

#define MEMORY_SIZE (8 * MIB)

enum {
	NR_NUMBERS = 10000,
	NR_LOADS = 25000,
	SMALL_PAGE = 4096
};

/*
 * This part keeps a core's execution units busy, so a lower clock or a busy SMT sibling slows it.
 */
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

/*
 * Each address depends on the load before, so this part measures the latency of the shared caches.
 */
static void chase(const volatile uint8_t *memory)
{
	uint32_t state = 1;

	for (int i = 0; i < NR_LOADS; i++)
		state = state * 1664525 + 1013904223 + memory[(state >> 8) % MEMORY_SIZE];
}

static void time_parts(uint64_t times_ns[NR_REFERENCE_TIMES])
{
	uint8_t *memory =
		mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t start_ns, cpu_ns, computing_ns;

	if (memory == MAP_FAILED)
		return;
	/* Without this, the time would depend on whether a huge page happened to be free. */
	madvise(memory, MEMORY_SIZE, MADV_NOHUGEPAGE);
	/*
	 * A hypervisor may have taken free pages back, and their first use then costs ten times as
	 * much. So they are used and freed once, and the kernel hands the same ones out again.
	 */
	fault_in(memory);
	madvise(memory, MEMORY_SIZE, MADV_DONTNEED);
	start_ns = monotonic_ns();
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	fault_in(memory);
	chase(memory);
	computing_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	compute();
	times_ns[REFERENCE_COMPUTING] = clock_ns(CLOCK_THREAD_CPUTIME_ID) - computing_ns;
	times_ns[REFERENCE_CPU] = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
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

// SPDX-License-Identifier: MIT
/* Where polled threads that moved spent their time is a guess, which each CPU's busy time limits.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "model/interval/steps.h"

struct account {
	uint64_t room_ns; /* busy time that threads which stayed do not explain */
	uint64_t guessed_ns;
};

static struct account *account_of(const struct interval *interval, struct account *accounts,
				  const struct placement *placement)
{
	const struct cpu_interval *cpu = interval_cpu(interval, placement->cpu);

	return cpu ? &accounts[cpu - interval->cpus] : NULL;
}

/* Busy time may be short by one unit of /proc/stat. */
static uint64_t capacity_ns(const struct interval *interval, const struct cpu_interval *cpu)
{
	const struct tally *busy = &cpu->tallies[TALLY_BUSY_NS];

	if (!tally_known(busy))
		return interval->elapsed_ns;
	return MIN(busy->sum + NS_PER_S / (uint64_t)interval->machine->user_hz,
		   interval->elapsed_ns);
}

static struct account *open_accounts(const struct interval *interval)
{
	struct account *accounts = xcalloc(interval->nr_cpus, sizeof(*accounts));

	for (size_t i = 0; i < interval->nr_cpus; i++)
		accounts[i].room_ns = capacity_ns(interval, &interval->cpus[i]);
	for (size_t i = 0; i < interval->tasks.nr_placements; i++) {
		const struct placement *placement = &interval->tasks.placements[i];
		struct account *account = account_of(interval, accounts, placement);

		if (account && placement->estimate)
			account->guessed_ns += placement->run_ns;
		else if (account)
			account->room_ns = clamped_delta(placement->run_ns, account->room_ns);
	}
	return accounts;
}

/* A thread's two placements lie side by side. NULL if it has only the one. */
static struct placement *other_end(const struct task_table *table, size_t at)
{
	struct placement *placement = &table->placements[at];

	if (at && placement[-1].task == placement->task)
		return placement - 1;
	if (at + 1 < table->nr_placements && placement[1].task == placement->task)
		return placement + 1;
	return NULL;
}

/* What fits at neither end was spent on a CPU that no poll saw the thread on, and is not placed. */
void interval_fit_placements(struct interval *interval)
{
	struct account *accounts = open_accounts(interval);

	for (size_t i = 0; i < interval->tasks.nr_placements; i++) {
		struct placement *placement = &interval->tasks.placements[i];
		struct placement *other = other_end(&interval->tasks, i);
		const struct account *here = account_of(interval, accounts, placement);
		struct account *there = other ? account_of(interval, accounts, other) : NULL;
		uint64_t fitting_ns, handed_ns;

		if (!placement->estimate || !here || here->guessed_ns <= here->room_ns)
			continue;
		fitting_ns = round_to_u64((double)placement->run_ns * (double)here->room_ns /
					  (double)here->guessed_ns);
		if (there) {
			handed_ns = MIN(clamped_delta(fitting_ns, placement->run_ns),
					clamped_delta(there->guessed_ns, there->room_ns));
			other->run_ns += handed_ns;
			there->guessed_ns += handed_ns;
		}
		placement->run_ns = fitting_ns;
	}
	free(accounts);
}

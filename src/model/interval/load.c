// SPDX-License-Identifier: MIT
/* Each CPU's waiting, switches and migrations, from the best source that the machine has. */
#include <stdlib.h>

#include "base/memory.h"
#include "model/interval/steps.h"

/*
 * When switches are shared out among the CPUs, each counts as at least this idle and this busy.
 * Even a CPU that looks full has some switches of tasks that no poll saw.
 */
#define LEAST_IDLE_SHARE 0.05
/* Waits that polls missed are shared among the CPUs that are at least this busy. */
#define FULL_SHARE 0.9
/*
 * Below this rate of switches on the whole machine, an error in dividing them among the CPUs is too
 * small to matter.
 */
#define FEW_SWITCHES_PER_S 5000

static bool was_online(const struct cpu_interval *cpu)
{
	return cpu->tallies[TALLY_BUSY_NS].coverage.why != REASON_HOTPLUG;
}

static void make_wait(const struct interval *interval, struct cpu_interval *cpu,
		      const struct cpu_sums *sums, bool incomplete)
{
	struct tally *wait = &cpu->tallies[TALLY_WAIT_NS];
	struct tally *timeslices = &cpu->tallies[TALLY_TIMESLICES];
	const bool rebooked = sums->wait_unbooked_ns || sums->wait_overdue_ns;

	*wait = cpu->tallies[CPU_RUN_DELAY];
	*timeslices = cpu->tallies[CPU_PCOUNT];
	if (tally_known(wait)) {
		wait->sum =
			clamped_delta(sums->wait_overdue_ns, wait->sum) + sums->wait_unbooked_ns;
		wait->coverage.estimate |= rebooked;
	} else if (!interval->no_tasks) {
		const bool estimate = incomplete || sums->guessed;

		*wait = tally_of(sums->wait_ns, interval->elapsed_ns, estimate || rebooked);
		*timeslices = tally_of(sums->timeslices, interval->elapsed_ns, estimate);
	}
}

static bool is_full(const struct cpu_interval *cpu)
{
	return share_of(cpu, TALLY_BUSY_NS) >= FULL_SHARE;
}

/*
 * Without /proc/schedstat, the waits of threads that exit or go unread are lost. /proc/stat still
 * counts the runnable tasks at each poll. Less schedtop itself and the tasks that were running,
 * that is the length of the queue. If it is far longer than the threads' own waits imply, the
 * difference is shared among the CPUs that were full.
 */
static void add_missed_waits(struct interval *interval)
{
	const struct optional from = interval->first->runnable, to = interval->last->runnable;
	double queue = ((double)from.value + (double)to.value) / 2 - 1, seen = 0, nr_full = 0;

	for (const struct cpu_interval *cpu = interval->cpus;
	     cpu < ARRAY_END(interval->cpus, interval->nr_cpus); cpu++) {
		if (tally_known(&cpu->tallies[CPU_RUN_DELAY]))
			return;
		queue -= share_of(cpu, TALLY_BUSY_NS);
		seen += share_of(cpu, TALLY_WAIT_NS);
		nr_full += is_full(cpu);
	}
	if (!from.present || !to.present || queue <= 1.5 * seen + nr_full)
		return;
	for (struct cpu_interval *cpu = interval->cpus;
	     cpu < ARRAY_END(interval->cpus, interval->nr_cpus); cpu++) {
		if (!is_full(cpu))
			continue;
		cpu->tallies[TALLY_WAIT_NS].sum +=
			round_to_u64((queue - seen) / nr_full * (double)interval->elapsed_ns);
		/*
		 * The timeslices of the missed threads were not counted, so dividing this wait by
		 * those that were would overstate the mean wait.
		 */
		cpu->tallies[TALLY_TIMESLICES] = tally_missing(REASON_LOWER_BOUND);
	}
}

/* A figure proportional to the CPU's switches to its idle task, which pcount omits. */
static double idling_weight(const struct cpu_interval *cpu)
{
	if (tally_known(&cpu->tallies[CPU_SCHED_GOIDLE]))
		return (double)cpu->tallies[CPU_SCHED_GOIDLE].sum;
	return (double)cpu->tallies[TALLY_TIMESLICES].sum *
	       MAX(1 - share_of(cpu, TALLY_BUSY_NS), LEAST_IDLE_SHARE);
}

static double busy_weight(const struct cpu_interval *cpu)
{
	return was_online(cpu) ? MAX(share_of(cpu, TALLY_BUSY_NS), LEAST_IDLE_SHARE) : 0;
}

/*
 * Divides @all switches among the CPUs. Each timeslice began with a switch, and the rest were
 * switches to idle. Where timeslices were not counted, the division is by busy time.
 */
static void share_switches(const struct interval *interval, double all, double *shares)
{
	double timeslices = 0, idling = 0, busy = 0;
	bool all_counted = true;

	for (const struct cpu_interval *cpu = interval->cpus;
	     cpu < ARRAY_END(interval->cpus, interval->nr_cpus); cpu++) {
		timeslices += (double)cpu->tallies[TALLY_TIMESLICES].sum;
		idling += idling_weight(cpu);
		busy += busy_weight(cpu);
		all_counted &= !was_online(cpu) || tally_known(&cpu->tallies[TALLY_TIMESLICES]);
	}
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		const struct cpu_interval *cpu = &interval->cpus[i];
		const double own = (double)cpu->tallies[TALLY_TIMESLICES].sum;

		if (!all_counted || timeslices == 0)
			shares[i] = all * busy_weight(cpu) / busy;
		else if (all > timeslices && idling > 0)
			shares[i] = own + (all - timeslices) * idling_weight(cpu) / idling;
		else
			shares[i] = all * own / timeslices;
	}
}

/* The machine's count of switches is exact, but does not say on which CPUs they happened. */
static void make_switches(struct interval *interval, const struct task_sums *all_sums)
{
	const struct tally *all = &interval->tallies[TALLY_SWITCHES];
	double *shares = xcalloc(interval->nr_cpus, sizeof(*shares));

	share_switches(interval, (double)all->sum, shares);
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		struct cpu_interval *cpu = &interval->cpus[i];
		struct tally *switches = &cpu->tallies[TALLY_EVENTS + EVENT_SWITCHES];

		if (tally_known(switches) || !was_online(cpu))
			continue;
		if (all_sums->cpus[i].recorded)
			*switches = tally_of(all_sums->cpus[i].recorded_switches,
					     interval->elapsed_ns, false);
		else if (tally_known(all))
			*switches = tally_of(round_to_u64(shares[i]), interval->elapsed_ns, true);
		switches->coverage.close = value_or(tally_rate(all), 0) < FEW_SWITCHES_PER_S;
	}
	free(shares);
}

static bool threads_count_migrations(const struct interval *interval)
{
	for (size_t i = 0; i < interval->tasks.nr_tasks; i++)
		if (interval->tasks.tasks[i].present & COUNTER_BIT(THREAD_MIGRATIONS))
			return true;
	return false;
}

static void make_migrations(struct interval *interval, const struct task_sums *all_sums)
{
	if (!threads_count_migrations(interval))
		return;
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		struct tally *migrations =
			&interval->cpus[i].tallies[TALLY_EVENTS + EVENT_MIGRATIONS];

		if (tally_known(migrations) || !was_online(&interval->cpus[i]))
			continue;
		*migrations = interval->last->threads_unread
				      ? tally_missing(REASON_LOWER_BOUND)
				      : tally_of(all_sums->cpus[i].migrations, interval->elapsed_ns,
						 true);
	}
}

/* The time that the CPU spent in tasks, less that of the tasks that were seen. May be negative. */
static double shortfall(const struct interval *interval, const struct cpu_interval *cpu,
			const struct cpu_sums *sums)
{
	const struct tally *tallies = cpu->tallies;
	const struct tally *accounted = &tallies[TALLY_ACCOUNTED_NS];
	const uint64_t interrupts =
		tallies[TALLY_TICKS + TICKS_IRQ].sum + tallies[TALLY_TICKS + TICKS_SOFTIRQ].sum;
	const uint64_t in_tasks = tally_known(accounted) && !accounted->coverage.estimate
					  ? accounted->sum
					  : clamped_delta(interrupts, tallies[TALLY_BUSY_NS].sum);
	/* If the first scan was the slower, the threads were watched for that much less. */
	const uint64_t unwatched_ns =
		clamped_delta(interval->last->scan_ns.value, interval->first->scan_ns.value);

	if (sums->recorded)
		return (double)in_tasks - (double)sums->recorded_ns;
	return (double)in_tasks * (double)clamped_delta(unwatched_ns, interval->elapsed_ns) /
		       (double)MAX(interval->elapsed_ns, 1) -
	       (double)sums->polled_ns;
}

/*
 * The busy time that no listed task explains. A thread that moved makes one CPU seem to have too
 * much and another too little, so the total is worked out first, and then shared among the CPUs
 * that have time left over.
 */
static void make_unattributed(struct interval *interval, const struct task_sums *all_sums,
			      bool incomplete)
{
	double net = 0, gross = 0;

	for (size_t i = 0; i < interval->nr_cpus; i++) {
		const double missing = shortfall(interval, &interval->cpus[i], &all_sums->cpus[i]);

		net += missing;
		gross += MAX(missing, 0);
	}
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		struct cpu_interval *cpu = &interval->cpus[i];
		const double missing = MAX(shortfall(interval, cpu, &all_sums->cpus[i]), 0);
		const uint64_t ns = incomplete && net > 0 ? round_to_u64(missing * net / gross) : 0;

		if (tally_known(&cpu->tallies[TALLY_BUSY_NS]))
			cpu->tallies[TALLY_UNATTRIBUTED_NS] =
				tally_of(ns, interval->elapsed_ns, incomplete);
	}
}

/*
 * Marks a CPU's estimated wait as close if its error cannot matter. The error is the waiting that
 * was moved between intervals or CPUs, and that of tasks that no poll saw. If such tasks hardly
 * ran, they are taken to have hardly waited.
 */
static void judge_wait(const struct interval *interval, struct cpu_interval *cpu,
		       const struct cpu_sums *sums)
{
	struct tally *tallies = cpu->tallies;
	uint64_t error_ns = sums->wait_unbooked_ns + sums->wait_overdue_ns;

	if (!tally_known(&tallies[CPU_RUN_DELAY])) {
		if (interval->last->threads_hidden || interval->last->threads_unread ||
		    !tally_known(&tallies[TALLY_TIMESLICES]) ||
		    value_or(tally_share(&tallies[TALLY_UNATTRIBUTED_NS]), 1) > CLOSE_SHARE)
			return;
		error_ns += sums->moved_wait_ns / 2;
	}
	tallies[TALLY_WAIT_NS].coverage.close = tallies[TALLY_TIMESLICES].coverage.close =
		(double)error_ns <=
		CLOSE_SHARE * (double)MAX(interval->elapsed_ns, tallies[TALLY_WAIT_NS].sum);
}

void interval_make_load(struct interval *interval, const struct task_sums *all_sums)
{
	const bool hidden = interval->last->threads_hidden;
	const struct tally *lost = &interval->tallies[TALLY_LOST_RECORDS];
	const bool all_recorded =
		tally_known(lost) && !lost->sum && !interval->last->threads_unread;

	for (size_t i = 0; i < interval->nr_cpus; i++)
		if (was_online(&interval->cpus[i]))
			make_wait(interval, &interval->cpus[i], &all_sums->cpus[i],
				  hidden || all_sums->turnover);
	make_switches(interval, all_sums);
	make_migrations(interval, all_sums);
	if (!interval->no_tasks && (hidden || all_sums->turnover))
		add_missed_waits(interval);
	if (!interval->no_tasks)
		make_unattributed(interval, all_sums,
				  hidden || (all_sums->turnover && !all_recorded));
	for (size_t i = 0; i < interval->nr_cpus; i++)
		judge_wait(interval, &interval->cpus[i], &all_sums->cpus[i]);
}

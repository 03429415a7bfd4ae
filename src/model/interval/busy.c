// SPDX-License-Identifier: MIT
/*
 * How busy was a CPU? No one source can say.
 *
 * /proc/stat samples at each tick, so a workload in step with the tick can read as anything.
 * rq_cpu_time is exact, but books a run only when it ends. Threads' own times are exact too, but
 * miss the threads that came and went, and do not say where one that moved spent its time.
 *
 * So the nanosecond sources set bounds, and the ticks are believed as far as those allow.
 */
#include <math.h>

#include "model/interval/steps.h"

/* Ticks really disagree when they are this far out of bounds, beyond their own sampling noise. */
#define ALIASING_MARGIN 0.05
#define ALIASING_SIGMAS 4

/* Fractions of the interval. */
struct bounds {
	double low;
	double high;
	double likely;
	bool known;
};

static double share_of(const struct cpu_interval *cpu, int tally)
{
	return value_or(tally_share(&cpu->tallies[tally]), 0);
}

static struct bounds exactly(double share)
{
	return (struct bounds){ share, share, share, true };
}

static struct bounds bounds_from_threads(const struct interval *interval,
					 const struct cpu_interval *cpu,
					 const struct task_sums *all_sums)
{
	const struct cpu_sums *sums = &all_sums->cpus[cpu - interval->cpus];
	const double elapsed = (double)interval->elapsed_ns;
	const double booked = share_of(cpu, CPU_RQ_CPU_TIME);
	/* A slow scan reads threads late, so their window may start and end after ours. */
	const double missed = (double)interval->first->scan_ns.value / elapsed;
	struct bounds bounds = {
		(double)clamped_delta(interval->last->scan_ns.value, sums->stayed_ns) / elapsed, 1,
		(double)sums->polled_ns / elapsed, true
	};

	if (interval->last->threads_hidden)
		return bounds;
	if (!all_sums->turnover)
		bounds.high = (double)(sums->stayed_ns + all_sums->moved_ns) / elapsed + missed;
	if (!tally_known(&cpu->tallies[CPU_RQ_CPU_TIME]))
		return bounds;
	bounds.high = MIN(bounds.high, booked + (double)sums->pending_ns / elapsed + missed);
	if (!sums->runnable_at_start)
		bounds.low = MAX(bounds.low, booked);
	if (all_sums->turnover || sums->guessed)
		bounds.likely = booked;
	return bounds;
}

/* The threads' times then cover another stretch than the interval. */
static bool scan_was_slow(const struct interval *interval)
{
	return (double)MAX(interval->first->scan_ns.value, interval->last->scan_ns.value) >
	       ALIASING_MARGIN * (double)interval->elapsed_ns;
}

static struct bounds bounds_from_accounting(const struct interval *interval,
					    const struct cpu_interval *cpu,
					    const struct sample *from,
					    const struct task_sums *all_sums)
{
	const struct cpu_sums *sums = &all_sums->cpus[cpu - interval->cpus];
	const struct optional before = sample_cpu(from, cpu->id)->usage_ns;
	const struct optional now = sample_cpu(interval->last, cpu->id)->usage_ns;
	const double elapsed = (double)interval->elapsed_ns;

	/* The switch log gives tasks of other PID namespaces the idle task's ID. */
	if (sums->recorded && !interval->last->threads_hidden && !scan_was_slow(interval))
		return exactly((double)sums->recorded_ns / elapsed);
	if (before.present && now.present && now.value >= before.value)
		return exactly((double)(now.value - before.value) / elapsed);
	if (!interval->no_tasks)
		return bounds_from_threads(interval, cpu, all_sums);
	return (struct bounds){ .high = 1 };
}

/* Kernels differ in whether a task's time takes in interrupts and what the hypervisor stole. */
static void widen(struct bounds *bounds, const struct cpu_interval *cpu, bool may_lag)
{
	bounds->low = CLAMP(bounds->low - share_of(cpu, TALLY_TICKS + TICKS_STEAL), 0, 1);
	bounds->high +=
		share_of(cpu, TALLY_TICKS + TICKS_IRQ) + share_of(cpu, TALLY_TICKS + TICKS_SOFTIRQ);
	bounds->high = may_lag ? 1 : CLAMP(bounds->high, bounds->low, 1);
	bounds->likely = CLAMP(bounds->likely, bounds->low, bounds->high);
}

static double tick_tolerance(const struct interval *interval)
{
	const double elapsed = seconds(interval->elapsed_ns);
	const double ticks = elapsed * interval->machine->hz;
	const double rounding = 2 / (elapsed * interval->machine->user_hz);

	return ALIASING_MARGIN + ALIASING_SIGMAS * 0.5 / sqrt(ticks) + rounding;
}

static double tick_busy(const struct cpu_interval *cpu)
{
	static const enum tick_kind busy_kinds[] = { TICKS_USER, TICKS_NICE, TICKS_SYSTEM,
						     TICKS_IRQ, TICKS_SOFTIRQ };
	double busy = 0;

	for (size_t i = 0; i < ARRAY_SIZE(busy_kinds); i++)
		busy += share_of(cpu, TALLY_TICKS + (int)busy_kinds[i]);
	return MIN(busy, 1);
}

static void set_share(const struct interval *interval, struct cpu_interval *cpu, int tally,
		      double share, bool estimate)
{
	cpu->tallies[tally] = tally_of(round_to_u64(share * (double)interval->elapsed_ns),
				       interval->elapsed_ns, estimate);
}

static void mark_tick_kinds(struct cpu_interval *cpu, bool estimate)
{
	for (int kind = 0; kind < NR_TICK_KINDS; kind++)
		cpu->tallies[TALLY_TICKS + kind].coverage.estimate = estimate;
}

static void reconcile(const struct interval *interval, struct cpu_interval *cpu,
		      const struct bounds *bounds)
{
	const double ticks = tick_busy(cpu);
	const double nearest = CLAMP(ticks, bounds->low, bounds->high);
	const double tolerance = tick_tolerance(interval);
	const bool aliased = fabs(ticks - nearest) > tolerance;
	const bool loose = bounds->high - bounds->low > tolerance;

	set_share(interval, cpu, TALLY_TICK_BUSY_NS, ticks, false);
	set_share(interval, cpu, TALLY_BUSY_NS, aliased ? bounds->likely : nearest,
		  aliased && loose);
	if (bounds->known)
		set_share(interval, cpu, TALLY_ALIASED_NS, aliased, false);
	mark_tick_kinds(cpu, aliased);
}

static void make_busy(const struct interval *interval, struct cpu_interval *cpu,
		      const struct sample *from, const struct task_sums *all_sums)
{
	struct bounds bounds = bounds_from_accounting(interval, cpu, from, all_sums);
	const bool firm = bounds.high - bounds.low < ALIASING_MARGIN;
	/* The time of a thread that never stops is only as fresh as its CPU's last tick. */
	const bool may_lag = all_sums->cpus[cpu - interval->cpus].never_idle ||
			     cpumask_has(&interval->last->topology->tickless, cpu->id);

	if (bounds.known)
		set_share(interval, cpu, TALLY_ACCOUNTED_NS, MIN(bounds.likely, 1), !firm);
	widen(&bounds, cpu, may_lag);
	cpu->tallies[TALLY_TICK_BUSY_NS] = cpu->tallies[TALLY_BUSY_NS] =
		tally_missing(cpu->tallies[TALLY_TICKS].coverage.why);
	if (tally_known(&cpu->tallies[TALLY_TICKS]))
		reconcile(interval, cpu, &bounds);
	else if (bounds.known)
		set_share(interval, cpu, TALLY_BUSY_NS, bounds.likely, true);
	else if (tally_known(&cpu->tallies[CPU_RQ_CPU_TIME]))
		set_share(interval, cpu, TALLY_BUSY_NS, MIN(share_of(cpu, CPU_RQ_CPU_TIME), 1),
			  true);
}

/* The share of one CPU that threads are known to have used, beyond all the CPUs' busy time. */
static double shortfall(const struct interval *interval, const struct task_sums *all_sums)
{
	double missing = 0;

	for (size_t i = 0; i < interval->nr_cpus; i++)
		missing += (double)all_sums->cpus[i].polled_ns / (double)interval->elapsed_ns -
			   share_of(&interval->cpus[i], TALLY_BUSY_NS) -
			   share_of(&interval->cpus[i], TALLY_TICKS + TICKS_STEAL);
	return missing;
}

/* A thread that moved bounds no one CPU, but ticks that miss it everywhere are wrong somewhere. */
static void find_missed_movers(struct interval *interval, const struct task_sums *all_sums)
{
	if (shortfall(interval, all_sums) <=
	    tick_tolerance(interval) * sqrt((double)interval->nr_cpus))
		return;
	for (size_t i = 0; i < interval->nr_cpus; i++) {
		struct cpu_interval *cpu = &interval->cpus[i];
		const double accounted = share_of(cpu, TALLY_ACCOUNTED_NS);

		if (all_sums->cpus[i].guessed && accounted > share_of(cpu, TALLY_BUSY_NS)) {
			set_share(interval, cpu, TALLY_BUSY_NS, accounted, true);
			mark_tick_kinds(cpu, true);
		}
	}
}

void interval_make_busy(struct interval *interval, const struct sample *from,
			const struct task_sums *all_sums)
{
	for (struct cpu_interval *cpu = interval->cpus;
	     cpu < ARRAY_END(interval->cpus, interval->nr_cpus); cpu++) {
		if (!sample_cpu(from, cpu->id))
			continue;
		if (interval->elapsed_ns)
			make_busy(interval, cpu, from, all_sums);
		else
			cpu->tallies[TALLY_BUSY_NS] = tally_missing(REASON_TOO_SHORT);
	}
	if (interval->elapsed_ns)
		find_missed_movers(interval, all_sums);
}

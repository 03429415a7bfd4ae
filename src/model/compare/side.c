// SPDX-License-Identifier: MIT
#include "model/compare/side.h"

#include "base/util.h"

void compare_side_init(struct compare_side *side, enum reason why)
{
	*side = (struct compare_side){ .elapsed_s = value_missing(why) };
	for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
		side->counters[i] = side->coverage_pct[i] = value_missing(why);
	for (int i = 0; i < NR_SLOT_KINDS; i++)
		side->stated_slots_pct[i] = value_missing(why);
}

static struct value plus(struct value a, struct value b)
{
	if (!value_known(a) || !value_known(b))
		return value_known(a) ? b : a;
	return value_estimate(a.number + b.number, a.estimate || b.estimate);
}

/* Counters that took turns on the hardware can leave a little less than nothing. */
static struct value minus(struct value a, struct value b)
{
	struct value rest = plus(a, value_scale(b, -1));

	rest.number = MAX(rest.number, 0);
	return rest;
}

static struct fraction percent(struct value part, struct value whole)
{
	return (struct fraction){ value_scale(part, 100), whole };
}

/* Haswell to Skylake count two of the four kinds, and leave the others to be worked out. */
static struct value slots_of_kind(const struct value *counters, int counter)
{
	const struct value retired = counters[COMPARE_RETIRING_SLOTS];
	const struct value wasted = minus(
		plus(counters[COMPARE_ISSUED_SLOTS], counters[COMPARE_RECOVERY_SLOTS]), retired);

	if (value_known(counters[counter]) || !value_known(wasted))
		return counters[counter];
	if (counter == COMPARE_BACKEND_SLOTS)
		return minus(counters[COMPARE_SLOTS],
			     plus(plus(retired, wasted), counters[COMPARE_FRONTEND_SLOTS]));
	return counter == COMPARE_BAD_SPEC_SLOTS ? wasted : counters[counter];
}

/* Small cores have no count of all slots, so the sum of the kinds is preferred. */
static struct fraction slot_share(const struct compare_side *side, int kind)
{
	const struct value part = slots_of_kind(side->counters, COMPARE_RETIRING_SLOTS + kind);
	struct value whole = value_of(0);

	for (int i = 0; i < NR_SLOT_KINDS; i++)
		whole = plus(whole, side->counters[COMPARE_RETIRING_SLOTS + i]);
	if (!value_known(whole))
		whole = side->counters[COMPARE_SLOTS];
	if (!value_known(plus(part, whole)) && value_known(side->stated_slots_pct[kind]))
		return (struct fraction){ side->stated_slots_pct[kind], value_of(1) };
	return percent(part, whole);
}

/* As in perf, the larger of the two, or the only one that there is. */
static struct value worst_stalls(const struct value *counters)
{
	const struct value front = counters[COMPARE_FRONTEND_STALLS];
	const struct value back = counters[COMPARE_BACKEND_STALLS];

	return value_or(back, -1) > value_or(front, -1) ? back : front;
}

/* CPU time includes the kernel even if the cycles do not, which then understates the clock. */
static struct fraction frequency(const struct compare_side *side)
{
	struct value cycles = side->counters[COMPARE_CYCLES];

	cycles.estimate |= side->user_only;
	return (struct fraction){ cycles,
				  value_scale(side->counters[COMPARE_TASK_CLOCK], NS_PER_MS) };
}

static struct value complete(const struct compare_side *side, int counter)
{
	return side->lower_bound[counter] ? value_missing(REASON_LOWER_BOUND)
					  : side->counters[counter];
}

struct fraction compare_fraction(const struct compare_side *side, enum compare_metric metric)
{
	const struct value *c = side->counters;
	const struct value cpu_ms = complete(side, COMPARE_TASK_CLOCK);

	switch (metric) {
	case COMPARE_CPUS_UTILIZED:
		return (struct fraction){ cpu_ms, value_scale(side->elapsed_s, 1000) };
	case COMPARE_GHZ:
		return frequency(side);
	case COMPARE_IPC:
		return (struct fraction){ c[COMPARE_INSTRUCTIONS], c[COMPARE_CYCLES] };
	case COMPARE_FRONTEND_STALL_PCT:
		return percent(c[COMPARE_FRONTEND_STALLS], c[COMPARE_CYCLES]);
	case COMPARE_BACKEND_STALL_PCT:
		return percent(c[COMPARE_BACKEND_STALLS], c[COMPARE_CYCLES]);
	case COMPARE_EXECUTION_STALL_PCT:
		return percent(c[COMPARE_EXECUTION_STALLS], c[COMPARE_CYCLES]);
	case COMPARE_STALLS_PER_INSTRUCTION:
		return (struct fraction){ worst_stalls(c), c[COMPARE_INSTRUCTIONS] };
	case COMPARE_RETIRING_SLOTS_PCT:
	case COMPARE_BAD_SPEC_SLOTS_PCT:
	case COMPARE_FRONTEND_SLOTS_PCT:
	case COMPARE_BACKEND_SLOTS_PCT:
		return slot_share(side, (int)metric - COMPARE_RETIRING_SLOTS_PCT);
	case COMPARE_BRANCH_MISS_PCT:
		return percent(c[COMPARE_BRANCH_MISSES], c[COMPARE_BRANCHES]);
	case COMPARE_CACHE_MISS_PCT:
		return percent(c[COMPARE_CACHE_MISSES], c[COMPARE_CACHE_REFERENCES]);
	case COMPARE_WAIT_PCT:
		return percent(complete(side, COMPARE_WAIT), plus(c[COMPARE_WAIT], cpu_ms));
	default: /* the rates, which are in the order of their counters */
		return (struct fraction){ complete(side, COMPARE_FAULTS + (int)metric -
								 COMPARE_FAULT_RATE),
					  value_scale(cpu_ms, 1e-3) };
	}
}

/* The zeros of a comparison to which nothing has been added are not measurements. */
static bool is_empty(const struct compare_side *side)
{
	return value_or(side->elapsed_s, 1) == 0;
}

static struct value counter(const void *subject, int which)
{
	const struct compare_side *side = subject;

	return is_empty(side) ? value_missing(REASON_TOO_SHORT) : side->counters[which];
}

static struct value quotient(const void *side, int which)
{
	const struct fraction fraction = compare_fraction(side, (enum compare_metric)which);

	return is_empty(side) ? value_missing(REASON_TOO_SHORT)
			      : value_ratio(fraction.numerator, fraction.denominator);
}

#define CLOCK(id, name, heading, help) \
	[id] = { name, heading, UNIT_MILLISECONDS, counter, id, help }
#define COUNT(id, name, heading, help) [id] = { name, heading, UNIT_COUNT, counter, id, help }
#define METRIC(id, name, heading, unit, help) [id] = { name, heading, unit, quotient, id, help }

const struct metric compare_counters[NR_COMPARE_COUNTERS] = {
	CLOCK(COMPARE_TASK_CLOCK, "task-clock", "CPU time", "time on a CPU, over all threads"),
	COUNT(COMPARE_CYCLES, "cycles", "cycles", "CPU cycles"),
	COUNT(COMPARE_INSTRUCTIONS, "instructions", "instructions", "instructions retired"),
	COUNT(COMPARE_FRONTEND_STALLS, "stalled-cycles-frontend", "front-end cycles",
	      "cycles in which the front end delivered nothing"),
	COUNT(COMPARE_BACKEND_STALLS, "stalled-cycles-backend", "back-end cycles",
	      "cycles in which the back end was stalled"),
	COUNT(COMPARE_EXECUTION_STALLS, "cycle_activity.stalls_total", "no-exec cycles",
	      "cycles in which nothing executed, whatever the cause"),
	COUNT(COMPARE_BRANCHES, "branches", "branches", "branch instructions"),
	COUNT(COMPARE_BRANCH_MISSES, "branch-misses", "branches missed", "mispredicted branches"),
	COUNT(COMPARE_CACHE_REFERENCES, "cache-references", "cache references",
	      "cache accesses, on most CPUs to the last level"),
	COUNT(COMPARE_CACHE_MISSES, "cache-misses", "cache refs missed",
	      "those accesses that missed"),
	COUNT(COMPARE_SLOTS, "slots", "slots", "chances to issue an operation, several a cycle"),
	COUNT(COMPARE_RETIRING_SLOTS, "topdown-retiring", "slots retired",
	      "slots that did useful work"),
	COUNT(COMPARE_BAD_SPEC_SLOTS, "topdown-bad-spec", "slots mis-spec",
	      "slots lost to wrong speculation"),
	COUNT(COMPARE_FRONTEND_SLOTS, "topdown-fe-bound", "slots front end",
	      "slots that the front end left empty"),
	COUNT(COMPARE_BACKEND_SLOTS, "topdown-be-bound", "slots back end",
	      "slots that the back end could not take"),
	COUNT(COMPARE_ISSUED_SLOTS, "topdown-slots-issued", "slots issued",
	      "slots that issued an operation, useful or not"),
	COUNT(COMPARE_RECOVERY_SLOTS, "topdown-recovery-bubbles", "slots recovering",
	      "slots spent recovering from wrong speculation"),
	COUNT(COMPARE_FAULTS, "page-faults", "page faults", "minor and major page faults"),
	COUNT(COMPARE_SWITCHES, "context-switches", "switches", "times a thread left a CPU"),
	COUNT(COMPARE_VOLUNTARY, "voluntary-switches", "voluntary", "times it left to sleep"),
	COUNT(COMPARE_FORCED, "forced-switches", "forced", "times it left while still runnable"),
	COUNT(COMPARE_MIGRATIONS, "cpu-migrations", "migrations", "moves to another CPU"),
	CLOCK(COMPARE_WAIT, "wait-time", "wait for a CPU",
	      "time runnable but not running, over all threads"),
};

const struct metric compare_metrics[NR_COMPARE_METRICS] = {
	METRIC(COMPARE_CPUS_UTILIZED, "cpus_utilized", "CPUs used", UNIT_RATIO,
	       "CPU time over elapsed time"),
	METRIC(COMPARE_GHZ, "ghz", "GHz", UNIT_GHZ, "cycles a nanosecond of CPU time"),
	METRIC(COMPARE_IPC, "ipc", "insns a cycle", UNIT_RATIO, "instructions over cycles"),
	METRIC(COMPARE_FRONTEND_STALL_PCT, "frontend_stall_pct", "front-end stalls", UNIT_PERCENT,
	       "share of cycles stalled in the front end"),
	METRIC(COMPARE_BACKEND_STALL_PCT, "backend_stall_pct", "back-end stalls", UNIT_PERCENT,
	       "share of cycles stalled in the back end"),
	METRIC(COMPARE_EXECUTION_STALL_PCT, "execution_stall_pct", "execution stalls", UNIT_PERCENT,
	       "share of cycles in which nothing executed"),
	METRIC(COMPARE_STALLS_PER_INSTRUCTION, "stalled_cycles_per_insn", "stalls an insn",
	       UNIT_RATIO,
	       "the larger of front-end and back-end stalled cycles, over instructions"),
	METRIC(COMPARE_RETIRING_SLOTS_PCT, "retiring_slots_pct", "retiring slots", UNIT_PERCENT,
	       "share of slots, not cycles, that did useful work"),
	METRIC(COMPARE_BAD_SPEC_SLOTS_PCT, "bad_speculation_slots_pct", "mis-spec slots",
	       UNIT_PERCENT, "share of slots, not cycles, lost to wrong speculation"),
	METRIC(COMPARE_FRONTEND_SLOTS_PCT, "frontend_bound_slots_pct", "front-end slots",
	       UNIT_PERCENT, "share of slots, not cycles, that the front end left empty"),
	METRIC(COMPARE_BACKEND_SLOTS_PCT, "backend_bound_slots_pct", "back-end slots", UNIT_PERCENT,
	       "share of slots, not cycles, that the back end could not take"),
	METRIC(COMPARE_BRANCH_MISS_PCT, "branch_miss_pct", "branch misses", UNIT_PERCENT,
	       "share of branches that were mispredicted"),
	METRIC(COMPARE_CACHE_MISS_PCT, "cache_miss_pct", "cache misses", UNIT_PERCENT,
	       "share of cache references that missed"),
	METRIC(COMPARE_FAULT_RATE, "faults_per_cpu_s", "faults/CPU s", UNIT_RATE,
	       "page faults a second of CPU time"),
	METRIC(COMPARE_SWITCH_RATE, "switches_per_cpu_s", "switches/CPU s", UNIT_RATE,
	       "context switches a second of CPU time"),
	METRIC(COMPARE_VOLUNTARY_RATE, "voluntary_per_cpu_s", "voluntary/CPU s", UNIT_RATE,
	       "voluntary switches a second of CPU time"),
	METRIC(COMPARE_FORCED_RATE, "forced_per_cpu_s", "forced/CPU s", UNIT_RATE,
	       "forced switches a second of CPU time"),
	METRIC(COMPARE_MIGRATION_RATE, "migrations_per_cpu_s", "migrations/CPU s", UNIT_RATE,
	       "migrations a second of CPU time"),
	METRIC(COMPARE_WAIT_PCT, "wait_pct", "waiting", UNIT_PERCENT,
	       "share of its runnable time that it spent waiting for a CPU"),
};

// SPDX-License-Identifier: MIT
#include "collect/perf/checks.h"

#include "base/clock.h"
#include "base/text.h"
#include "collect/collector.h"
#include "collect/kfile.h"
#include "collect/perf/process_events.h"
#include "model/compare/side.h"
#include "model/perf_remedy.h"

/* Events that share the PMU take turns of one tick. This is long enough for each to have a turn. */
#define TRIAL_NS (40 * NS_PER_MS)

/* Counts a loop of our own, exactly as --compare would count another process. */
static enum reason try_counting(struct compare_side *side)
{
	struct compare_count counts[MAX_COMPARE_COUNTERS] = { 0 };
	struct compare_events events;
	struct pmu_plan plan;
	enum reason why;

	compare_side_init(side, REASON_NOT_RECORDED);
	if (kfile_is_foreign())
		return REASON_NOT_RECORDED;
	pmu_plan(&plan);
	compare_events_try(&events, &plan);
	for (const uint64_t start_ns = monotonic_ns();
	     !events.why[COMPARE_CYCLES] && monotonic_ns() - start_ns < TRIAL_NS;)
		;
	side->counters[COMPARE_TASK_CLOCK] =
		value_of(1000 * seconds(compare_events_read(&events, counts, 0, false)));
	for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++)
		if (compare_counter_is_hardware((int)i))
			side->counters[i] = compare_count_value(&counts[i]);
	side->user_only = events.settings.user_only;
	compare_side_drop_dead_counters(side);
	why = events.nr_sets ? REASON_NONE : events.why[COMPARE_CYCLES];
	compare_events_close(&events);
	return why;
}

static bool read_paranoid(int *level)
{
	struct span text;
	uint64_t size;
	bool negative;

	if (!kfile_read(&text, "/proc/sys/kernel/perf_event_paranoid"))
		return false;
	negative = scan_prefix(&text, "-");
	if (!scan_number(&text, &size) || size >= 100)
		return false;
	*level = negative ? -(int)size : (int)size;
	return true;
}

static void advise(struct check *check, enum reason why, enum perf_scope scope)
{
	const struct perf_remedy *remedy = perf_remedy(why, scope);

	check_remedy(check, remedy->words, remedy->command);
}

static void explain_perf(struct check *check, enum reason why, enum perf_scope scope)
{
	int level;

	if (why == REASON_DENIED && read_paranoid(&level))
		check_state(check, false, "denied to this user: kernel.perf_event_paranoid is %d",
			    level);
	else if (why == REASON_NOT_RECORDED)
		check_state(check, false, "perf is not used under --sysroot");
	else
		check_state(check, false, "%s", reasons[why].sentence);
	advise(check, why, scope);
}

static enum reason why_no_cpu_events(const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_cpus; i++)
		if (sample->cpus[i].events[EVENT_MIGRATIONS].why != REASON_ISOLATED)
			return sample->cpus[i].events[EVENT_MIGRATIONS].why;
	return REASON_ISOLATED;
}

bool perf_check_cpus_refused(const struct sample *sample, struct check *check)
{
	const enum reason why = why_no_cpu_events(sample);

	if (why)
		explain_perf(check, why, PERF_SCOPE_CPUS);
	return why;
}

static void check_own_events(struct check *check, enum reason why, bool user_only)
{
	if (why) {
		explain_perf(check, why, PERF_SCOPE_TASKS);
		return;
	}
	check_state(check, true, "your own processes are counted%s",
		    user_only ? ", in user space only" : "");
	if (user_only)
		advise(check, REASON_USER_ONLY, PERF_SCOPE_TASKS);
}

static void check_cycles(struct check *check, const struct value *counters)
{
	if (!value_known(counters[COMPARE_CYCLES])) {
		explain_perf(check, counters[COMPARE_CYCLES].why, PERF_SCOPE_TASKS);
		return;
	}
	check_state(check, true, "the PMU counts cycles");
	for (enum compare_counter i = COMPARE_CYCLES + 1; i < NR_COMPARE_COUNTERS; i++)
		if (value_known(counters[i]))
			TEXT_APPEND(check->state, ", %s", compare_counters[i].name);
}

static void pmu_check(void *state, const struct sample *sample, struct checks *checks)
{
	struct compare_side side;
	const enum reason why = try_counting(&side);

	(void)state;
	(void)sample;
	check_own_events(check_add(checks, "process-events", "--compare"), why, side.user_only);
	check_cycles(check_add(checks, "pmu", "cycles, stalls"), side.counters);
}

const struct collector pmu_collector = { .check = pmu_check };

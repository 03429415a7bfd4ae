// SPDX-License-Identifier: MIT
/* Random runs are fed in as a kernel would count them, and what comes out is what was put in. */
#include "tests/unit/unit.h"

#include "base/text.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "tests/unit/dice.h"
#include "tests/unit/samples.h"

enum {
	ROUNDS = 200,
	POLLS = 40,
	NR_CPUS = 4
};

enum mishap {
	NOTHING,
	REBUILD,
	HOTPLUG,
	REBOOT,
	NR_MISHAPS
};

/* Only the last CPU ever goes offline. */
struct kernel {
	uint64_t second;
	int boots;
	bool all_online;
	uint32_t entries[NR_CPUS];
	uint32_t attempts[NR_CPUS];
};

/* What a window over the run should come to. */
struct truth {
	uint64_t elapsed_s;
	uint64_t entries[NR_CPUS], entries_s[NR_CPUS];
	uint64_t attempts[NR_CPUS];
};

static struct sample *poll_kernel(const struct kernel *kernel)
{
	const char *online = kernel->all_online ? "0-3" : "0-2";
	struct sample *sample = sample_at(kernel->second, online);

	TEXT_APPEND(sample->boot_id, "%d", kernel->boots);
	add_domain(sample, online, "MC", online, 0);
	for (size_t i = 0; i < sample->nr_cpus; i++) {
		sample->cpus[i].sched[CPU_SCHED_COUNT] = kernel->entries[i];
		sample->cpus[i].domains->counters[LB(BALANCE_IDLE, LB_COUNT)] = kernel->attempts[i];
	}
	return sample;
}

/* A rebuild that keeps the masks shows only as a count that fell too far to have wrapped. */
static bool rebuild_would_show(const struct kernel *kernel)
{
	return kernel->attempts[0] > 0 && kernel->attempts[0] < INT32_MAX;
}

static void run_for_a_second(struct kernel *kernel, enum mishap mishap, struct truth *truth)
{
	const bool online_before = kernel->all_online;

	kernel->second++;
	kernel->boots += mishap == REBOOT;
	kernel->all_online ^= mishap == HOTPLUG;
	truth->elapsed_s += mishap != REBOOT;
	for (int i = 0; i < NR_CPUS; i++) {
		const uint32_t entries = (uint32_t)roll(1000000),
			       attempts = (uint32_t)roll(1000000);

		if (i == NR_CPUS - 1 && !(online_before && kernel->all_online))
			continue;
		kernel->entries[i] = mishap == REBOOT ? roll32() : kernel->entries[i] + entries;
		kernel->attempts[i] = mishap ? 0 : kernel->attempts[i] + attempts;
		truth->entries[i] += mishap == REBOOT ? 0 : entries;
		truth->entries_s[i] += mishap != REBOOT;
		truth->attempts[i] += mishap ? 0 : attempts;
	}
}

static void check_window(const struct interval *window, const struct truth *truth)
{
	assert_int_equal(window->elapsed_ns, truth->elapsed_s * NS_PER_S);
	for (int i = 0; i < NR_CPUS; i++) {
		const struct cpu_interval *cpu = interval_cpu(window, i);
		const struct tally *entries = &cpu->tallies[CPU_SCHED_COUNT];

		assert_int_equal(entries->sum, truth->entries[i]);
		assert_value(tally_rate(entries),
			     (double)truth->entries[i] / (double)truth->entries_s[i], 1e-6);
		assert_int_equal(entries->coverage.estimate, truth->entries_s[i] < POLLS);
		assert_int_equal(cpu->domains->counters[LB(BALANCE_IDLE, LB_COUNT)],
				 truth->attempts[i]);
	}
}

static void check_a_run(int mishaps_in_100)
{
	struct kernel kernel = { .all_online = true };
	struct interval window = { 0 };
	struct truth truth = { 0 };

	for (int i = 0; i < NR_CPUS; i++)
		kernel.entries[i] = kernel.attempts[i] = UINT32_MAX - (uint32_t)roll(10000000);
	for (int poll = 0; poll < POLLS; poll++) {
		enum mishap mishap = poll && roll(100) < mishaps_in_100
					     ? (enum mishap)(1 + roll(NR_MISHAPS - 1))
					     : NOTHING;
		struct sample *from = poll_kernel(&kernel);
		struct interval interval;

		if (mishap == REBUILD && !rebuild_would_show(&kernel))
			mishap = NOTHING;
		run_for_a_second(&kernel, mishap, &truth);
		interval = interval_of(from, poll_kernel(&kernel));
		assert_int_equal(interval.cpus->domains->coverage.why, mishap == REBOOT
									       ? REASON_REBOOT
								       : mishap ? REASON_RESET
										: REASON_NONE);
		interval_add(&window, &interval);
		interval_free(&interval);
	}
	check_window(&window, &truth);
	interval_free(&window);
}

TEST(wraps_lose_nothing)
{
	for (int round = 0; round < ROUNDS; round++)
		check_a_run(0);
}

TEST(rebuilds_hotplug_and_reboots_leave_gaps_and_no_spikes)
{
	for (int round = 0; round < ROUNDS; round++)
		check_a_run(20);
}

TEST(a_window_outlasts_several_wraps)
{
	struct interval window = { 0 };

	for (uint32_t hour = 0; hour < 10; hour++) {
		struct sample *from = sample_at(3600 * (uint64_t)hour, "0"),
			      *to = sample_at(3600 * (uint64_t)(hour + 1), "0");
		struct interval interval;

		from->cpus->sched[CPU_TTWU_COUNT] = (uint32_t)(hour * 1800000000U);
		to->cpus->sched[CPU_TTWU_COUNT] = (uint32_t)((hour + 1) * 1800000000U);
		interval = interval_of(from, to);
		interval_add(&window, &interval);
		interval_free(&interval);
	}
	assert_int_equal(window.cpus->tallies[CPU_TTWU_COUNT].sum, 18000000000);
	assert_value(cpu_value(window.cpus, CPU_WAKEUPS), 500000, 0);
	interval_free(&window);
}

TEST(a_rebuild_spares_the_other_partition)
{
	struct sample *from = sample_at(1, "0-3"), *to = sample_at(2, "0-3");
	struct interval interval;

	add_domain(from, "0-1", "MC", "0-1", 50);
	add_domain(to, "0", "MC", "0-1", 2);
	add_domain(to, "1", "MC", "0-1", 60);
	add_domain(from, "2-3", "MC", "2-3", 50);
	add_domain(to, "2-3", "MC", "2-3", 60);
	interval = interval_of(from, to);
	assert_missing(domain_value(interval.cpus[1].domains, 0), REASON_RESET);
	assert_value(domain_value(interval.cpus[2].domains, 0), 10, 0);
	interval_free(&interval);
}

TEST(a_balance_in_flight_is_not_four_billion_successes)
{
	struct sample *from = sample_at(1, "0"), *to = sample_at(2, "0");
	struct interval interval;

	add_domain(from, "0", "MC", "0-1", 5);
	add_domain(to, "0", "MC", "0-1", 5);
	to->cpus->domains->counters[LB(BALANCE_BUSY, LB_BALANCED)] = 1;
	interval = interval_of(from, to);
	assert_value(
		domain_value(interval.cpus->domains, BALANCE_RATE(BALANCE_BUSY, RATE_SUCCESSES)), 0,
		0);
	interval_free(&interval);
}

TEST(schedstats_must_be_on_at_both_ends)
{
	struct sample *from = sample_at(1, "0"), *to = sample_at(2, "0");
	struct interval interval;

	from->schedstats = SCHEDSTATS_OFF;
	to->cpus->sched[CPU_TTWU_COUNT] = 9;
	to->cpus->sched[CPU_RUN_DELAY] = NS_PER_S / 2;
	interval = interval_of(from, to);
	assert_missing(cpu_value(interval.cpus, CPU_WAKEUPS), REASON_OFF);
	assert_value(cpu_value(interval.cpus, CPU_QUEUE), 0.5, 1e-9);
	interval_free(&interval);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wraps_lose_nothing),
		cmocka_unit_test(rebuilds_hotplug_and_reboots_leave_gaps_and_no_spikes),
		cmocka_unit_test(a_window_outlasts_several_wraps),
		cmocka_unit_test(a_rebuild_spares_the_other_partition),
		cmocka_unit_test(a_balance_in_flight_is_not_four_billion_successes),
		cmocka_unit_test(schedstats_must_be_on_at_both_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

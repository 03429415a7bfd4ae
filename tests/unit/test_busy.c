// SPDX-License-Identifier: MIT
/* Holding the ticks against nanosecond accounting, and sharing figures out among CPUs. */
#include "polls.h"

static const struct activity spinning = { 'R', 'R', .run_ms = 1000 };

static struct activity bursts(uint64_t run_ms)
{
	return (struct activity){ 'S', 'S', .run_ms = run_ms, .timeslices = 250, .sleeps = 250 };
}

static void assert_busy(double ms, bool aliased)
{
	assert_value(tally_ms(0, TALLY_BUSY_NS), ms, 1);
	assert_value(tally_ms(0, TALLY_ALIASED_NS), aliased ? 1000 : 0, 0);
}

TEST(work_between_ticks_is_found_in_the_threads)
{
	thread_did(5, bursts(795));
	end_second();
	assert_busy(795, true);
	assert_value(tally_ms(0, TALLY_TICK_BUSY_NS), 0, 0);
	assert_true(tally_ms(0, TALLY_TICKS + TICKS_USER).estimate);
}

TEST(work_across_ticks_is_cut_down_to_size)
{
	thread_did(5, bursts(147));
	ticks_say(0, 1000);
	end_second();
	assert_busy(147, true);
}

TEST(sampling_noise_is_corrected_but_is_no_disagreement)
{
	thread_did(5, bursts(500));
	ticks_say(0, 440);
	end_second();
	assert_busy(500, false);
}

TEST(a_slow_scan_is_no_disagreement_at_either_end)
{
	later->scan_ns.value = 600 * NS_PER_MS;
	thread_did(5, bursts(800));
	ticks_say(0, 500);
	end_second();
	assert_busy(500, false);
	thread_did(5, bursts(200));
	ticks_say(0, 500);
	end_second();
	assert_busy(500, false);
}

TEST(after_forks_the_ticks_may_be_tasks_that_no_poll_saw)
{
	thread_did(5, bursts(100));
	ticks_say(0, 900);
	later->forks.value += 200;
	end_second();
	assert_busy(900, false);
	assert_value(tally_ms(0, TALLY_UNATTRIBUTED_NS), 800, 1);
}

TEST(ticks_that_nothing_can_check_are_an_estimate)
{
	thread_did(5, bursts(147));
	ticks_say(0, 1000);
	end_second();
	assert_false(tally_ms(0, TALLY_BUSY_NS).estimate);
	thread_did(5, bursts(147));
	ticks_say(0, 1000);
	later->forks.value++;
	end_second();
	assert_true(value_is_rough(tally_ms(0, TALLY_BUSY_NS)));
	assert_true(tally_ms(1, TALLY_BUSY_NS).estimate && tally_ms(1, TALLY_BUSY_NS).close);
	later->threads_hidden = true;
	ticks_say(0, 1000);
	end_second();
	assert_true(value_is_rough(tally_ms(0, TALLY_BUSY_NS)));
}

TEST(cpuacct_settles_it_even_after_forks)
{
	earlier->cpus[0].usage_ns = (struct optional){ 0, true };
	later->cpus[0].usage_ns = (struct optional){ 300 * NS_PER_MS, true };
	thread_did(5, bursts(100));
	ticks_say(0, 900);
	later->forks.value += 200;
	end_second();
	assert_busy(300, true);
	assert_value(tally_ms(0, TALLY_UNATTRIBUTED_NS), 200, 1);
}

TEST(hidden_tasks_may_be_the_busy_ones)
{
	later->threads_hidden = true;
	ticks_say(0, 900);
	end_second();
	assert_busy(900, false);
	assert_value(tally_ms(0, TALLY_UNATTRIBUTED_NS), 900, 1);
}

TEST(a_thread_that_moved_may_have_spent_its_time_on_either)
{
	thread_did(5, (struct activity){ 'R', 'R', 0, 1, .run_ms = 1000, .timeslices = 1,
					 .migrations = 1 });
	ticks_say(0, 950);
	ticks_say(1, 50);
	later->forks.value++;
	end_second();
	assert_busy(950, false);
	assert_value(tally_ms(0, TALLY_UNATTRIBUTED_NS), 0, 1);
}

TEST(a_mover_that_all_ticks_miss_is_an_estimate_and_not_idle_time)
{
	thread_did(5, (struct activity){ 'R', 'R', 0, 1, .run_ms = 800, .timeslices = 250,
					 .sleeps = 250, .migrations = 1 });
	end_second();
	for (int cpu = 0; cpu < 2; cpu++) {
		assert_value(tally_ms(cpu, TALLY_BUSY_NS), 400, 1);
		assert_true(tally_ms(cpu, TALLY_BUSY_NS).estimate);
		assert_true(tally_ms(cpu, TALLY_TICKS + TICKS_USER).estimate);
	}
}

TEST(a_long_run_that_is_booked_late_is_neither_idle_nor_a_spike)
{
	boot_with_schedstat();
	for (int second = 0; second < 7; second++) {
		thread_did(5, spinning);
		ticks_say(0, 1000);
		end_second();
		assert_busy(1000, false);
	}
	thread_did(5, (struct activity){ 'R', 'S', .run_ms = 590, .sleeps = 1 });
	ticks_say(0, 590);
	later->cpus[0].sched[CPU_RQ_CPU_TIME] = 7590 * NS_PER_MS;
	end_second();
	assert_busy(590, false);
}

TEST(switches_to_idle_go_to_the_cpu_that_idles)
{
	thread_did(5, (struct activity){ 'R', 'R', .run_ms = 1000, .timeslices = 1000 });
	thread_did(6, (struct activity){ 'S', 'S', 1, 1, .run_ms = 10, .timeslices = 1000,
					 .sleeps = 1000 });
	ticks_say(0, 1000);
	later->switches.value += 3000;
	end_second();
	for (int cpu = 0; cpu < NR_CPUS; cpu++) {
		const struct value switches =
			tally_total(&interval.cpus[cpu].tallies[TALLY_EVENTS + EVENT_SWITCHES]);

		assert_value(switches, cpu ? 2000 : 1000, 50);
		assert_true(switches.estimate);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLLED(work_between_ticks_is_found_in_the_threads),
		POLLED(work_across_ticks_is_cut_down_to_size),
		POLLED(sampling_noise_is_corrected_but_is_no_disagreement),
		POLLED(a_slow_scan_is_no_disagreement_at_either_end),
		POLLED(after_forks_the_ticks_may_be_tasks_that_no_poll_saw),
		POLLED(ticks_that_nothing_can_check_are_an_estimate),
		POLLED(cpuacct_settles_it_even_after_forks),
		POLLED(hidden_tasks_may_be_the_busy_ones),
		POLLED(a_thread_that_moved_may_have_spent_its_time_on_either),
		POLLED(a_mover_that_all_ticks_miss_is_an_estimate_and_not_idle_time),
		POLLED(a_long_run_that_is_booked_late_is_neither_idle_nor_a_spike),
		POLLED(switches_to_idle_go_to_the_cpu_that_idles),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

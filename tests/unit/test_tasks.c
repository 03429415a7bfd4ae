// SPDX-License-Identifier: MIT
/* Who ran where and who waited, from polls and from switch records. */
#include "polls.h"

static const struct activity starving = { .was = 'R', .is = 'R' };

static double placed_ms(int tid, int cpu, bool estimate)
{
	const struct task_table *table = &interval.tasks;

	for (const struct placement *at = table->placements;
	     at < table->placements + table->nr_placements; at++) {
		if (table->tasks[at->task].tid == tid && at->cpu == cpu) {
			assert_int_equal(at->estimate, estimate);
			return 1000 * seconds(at->run_ns);
		}
	}
	return 0;
}

static void assert_waited(double ms, bool estimate)
{
	assert_near(1000 * seconds(interval.tasks.tasks[0].counters[THREAD_WAIT_NS]), ms, 0.1);
	assert_int_equal(interval.tasks.tasks[0].wait_estimate, estimate);
	assert_value(tally_ms(0, TALLY_WAIT_NS), ms, 0.1);
}

static void record(int tid, int cpu, uint64_t run_ms)
{
	struct logged_thread *thread;

	if (!later->latency)
		later->latency = xcalloc(1, sizeof(*later->latency));
	machine_latency_cpu(&later->latency->machine, cpu)->switches++;
	if (!tid)
		return;
	thread = latency_log_thread(later->latency, (struct thread_id){ tid, tid, 0 });
	strcpy(thread->comm, "recorded");
	*logged_thread_stay(thread, cpu) = (struct stay){ cpu, run_ms * NS_PER_MS, 1 };
}

TEST(a_sleeper_that_wakes_elsewhere_ran_only_there)
{
	thread_did(5, (struct activity){ 'S', 'S', 0, 1, .run_ms = 200, .timeslices = 1,
					 .sleeps = 1, .migrations = 1 });
	ticks_say(1, 200);
	end_second();
	assert_near(placed_ms(5, 0, true), 0, 0);
	assert_near(placed_ms(5, 1, true), 200, 0.1);
}

TEST(a_runner_that_moves_is_shared_and_not_counted_twice)
{
	thread_did(5, (struct activity){ 'R', 'R', 0, 1, .run_ms = 300, .timeslices = 1,
					 .migrations = 1 });
	ticks_say(0, 150);
	ticks_say(1, 150);
	end_second();
	assert_near(placed_ms(5, 0, true), 150, 0.1);
	assert_near(placed_ms(5, 1, true), 150, 0.1);
}

TEST(a_round_trip_is_an_estimate_too)
{
	thread_did(5,
		   (struct activity){ 'R', 'R', .run_ms = 300, .timeslices = 2, .migrations = 2 });
	ticks_say(0, 300);
	end_second();
	assert_near(placed_ms(5, 0, true), 300, 0.1);
}

TEST(guesses_fit_each_cpus_busy_time)
{
	thread_did(4, (struct activity){ 'R', 'R', .run_ms = 900 });
	thread_did(5, (struct activity){ 'R', 'R', 0, 1, .run_ms = 800, .timeslices = 1,
					 .migrations = 1 });
	ticks_say(0, 1000);
	ticks_say(1, 700);
	end_second();
	assert_near(placed_ms(4, 0, false), 900, 0.1);
	assert_near(placed_ms(5, 0, true), 100, 0.1);
	assert_near(placed_ms(5, 1, true), 700, 0.1);
}

TEST(after_a_slow_scan_times_are_estimates_and_the_rest_is_no_unseen_task)
{
	earlier->scan_ns.value = 700 * NS_PER_MS;
	thread_did(5, (struct activity){ 'R', 'R', .run_ms = 300 });
	ticks_say(0, 1000);
	later->forks.value++;
	end_second();
	assert_near(placed_ms(5, 0, true), 300, 0.1);
	assert_value(tally_ms(0, TALLY_BUSY_NS), 1000, 0.1);
	assert_value(tally_ms(0, TALLY_UNATTRIBUTED_NS), 0, 0.1);
}

TEST(a_starved_thread_waits_while_it_starves_and_not_all_at_the_end)
{
	boot_with_schedstat();
	for (int second = 0; second < 7; second++) {
		thread_did(5, starving);
		end_second();
		assert_waited(1000, true);
	}
	thread_did(5,
		   (struct activity){ 'R', 'R', .run_ms = 300, .wait_ms = 7700, .timeslices = 1 });
	later->cpus[0].sched[CPU_RUN_DELAY] = 7700 * NS_PER_MS;
	end_second();
	assert_waited(700, true);
}

TEST(a_wait_that_was_shown_early_is_not_shown_again)
{
	thread_did(5, starving);
	end_second();
	thread_did(5, (struct activity){ 'R', 'S', .run_ms = 1, .wait_ms = 1040, .timeslices = 1,
					 .sleeps = 1 });
	end_second();
	assert_waited(40, true);
}

static void ran_and_was_preempted(uint64_t run_ms)
{
	thread_did(5, (struct activity){ 'R', 'R', .run_ms = run_ms })
		->now.counters[THREAD_FORCED]++;
	end_second();
}

TEST(a_thread_that_loses_its_cpu_after_a_poll_waits_from_then)
{
	ran_and_was_preempted(40);
	assert_waited(960, true);
	thread_did(5, (struct activity){ 'R', 'S', .run_ms = 1, .wait_ms = 990, .timeslices = 1,
					 .sleeps = 1 });
	end_second();
	assert_waited(30, true);
}

TEST(time_that_may_have_been_stolen_is_not_made_a_wait)
{
	ran_and_was_preempted(700);
	assert_waited(0, false);
}

/* A run's first sample follows its baseline so closely that any thread may look frozen in it. */
TEST(the_first_interval_keeps_all_of_its_wait)
{
	thread_did(5, starving);
	later->monotonic_ns = earlier->monotonic_ns + NS_PER_MS;
	end_second();
	thread_did(5,
		   (struct activity){ 'R', 'R', .run_ms = 330, .wait_ms = 670, .timeslices = 80 });
	end_second();
	assert_waited(670, false);
}

TEST(an_ordinary_wait_is_left_as_booked)
{
	thread_did(5,
		   (struct activity){ 'R', 'R', .run_ms = 500, .wait_ms = 504, .timeslices = 125 });
	end_second();
	assert_waited(504, false);
}

TEST(a_reused_id_is_another_task)
{
	struct interval window = { 0 };
	struct thread *heir;

	thread_did(5, (struct activity){ 'R', 'R', .run_ms = 900 });
	end_second();
	interval_add(&window, &interval);
	heir = thread_did(5, starving);
	heir->start_ticks = 150;
	heir->before = (struct thread_state){ .present = COUNTERS_BEFORE(THREAD_WAKEUPS) };
	heir->now.counters[THREAD_RUN_NS] = 30 * NS_PER_MS;
	end_second();
	assert_near(placed_ms(5, 0, false), 30, 0.1);
	interval_add(&window, &interval);
	assert_int_equal(window.tasks.nr_tasks, 2);
	interval_free(&window);
}

TEST(a_leader_replaced_through_execve_counts_from_its_new_baseline)
{
	struct thread *leader;

	thread_did(5, (struct activity){ 'S', 'S', .run_ms = 10, .timeslices = 1 });
	end_second();
	leader = thread_did(5, (struct activity){ 'S', 'S', .run_ms = 900, .timeslices = 9 });
	leader->before = leader->now;
	leader->exited_threads_ns = 30 * NS_PER_MS;
	ticks_say(0, 30);
	end_second();
	assert_int_equal(interval.tasks.nr_tasks, 2);
	assert_int_equal(interval.tasks.tasks[0].counters[THREAD_RUN_NS], 0);
	assert_int_equal(interval.tasks.tasks[1].counters[THREAD_RUN_NS], 30 * NS_PER_MS);
}

TEST(records_replace_the_guess_and_name_threads_that_exited)
{
	thread_did(5, (struct activity){ 'R', 'R', 0, 1, .run_ms = 300, .timeslices = 1,
					 .migrations = 1 });
	record(5, 0, 200);
	record(5, 1, 100);
	record(6, 1, 40);
	end_second();
	assert_near(placed_ms(5, 0, false), 200, 0.1);
	assert_near(placed_ms(5, 1, false), 100, 0.1);
	assert_false(interval.tasks.tasks[0].short_lived);
	assert_true(interval.tasks.tasks[1].short_lived);
	assert_string_equal(interval.tasks.tasks[1].comm, "recorded");
	assert_value(tally_ms(1, TALLY_BUSY_NS), 140, 0.1);
}

TEST(records_split_the_kernels_total_and_do_not_replace_it)
{
	thread_did(5, (struct activity){ 'R', 'R', 0, 1, .run_ms = 600, .timeslices = 9000 });
	thread_did(6, (struct activity){ 'S', 'S', 1, 1, .run_ms = 16, .timeslices = 2 });
	thread_did(7, (struct activity){ 'S', 'R', 0, 0, .run_ms = 3, .timeslices = 1 });
	record(5, 0, 280);
	record(5, 1, 140);
	record(6, 1, 810);
	end_second();
	assert_int_equal(interval.tasks.tasks[0].counters[THREAD_RUN_NS], 600 * NS_PER_MS);
	assert_near(placed_ms(5, 0, false), 400, 0.1);
	assert_near(placed_ms(5, 1, false), 200, 0.1);
	assert_near(placed_ms(6, 1, false), 16, 0.1);
	assert_near(placed_ms(7, 0, false), 3, 0.1);
	assert_value(tally_ms(0, TALLY_BUSY_NS), 403, 0.1);
	assert_value(tally_ms(1, TALLY_BUSY_NS), 216, 0.1);
}

TEST(once_records_are_lost_the_poll_is_believed)
{
	thread_did(5, (struct activity){ 'R', 'R', .run_ms = 700, .timeslices = 9000 });
	record(5, 0, 70);
	record(6, 0, 100);
	later->latency->lost = 1;
	later->forks.value++;
	ticks_say(0, 1000);
	end_second();
	assert_near(placed_ms(5, 0, false), 700, 0.1);
	assert_near(placed_ms(6, 0, true), 100, 0.1);
	assert_value(tally_ms(0, TALLY_UNATTRIBUTED_NS), 200, 0.1);
}

TEST(a_thread_that_the_poll_skipped_is_not_taken_for_dead)
{
	thread_did(5, (struct activity){ 'R', 'R', .run_ms = 300, .timeslices = 1 });
	record(5, 0, 300);
	record(6, 0, 500);
	later->threads_unread = 1;
	ticks_say(0, 800);
	end_second();
	assert_int_equal(interval.tasks.nr_tasks, 1);
	assert_value(tally_ms(0, TALLY_BUSY_NS), 800, 0.1);
	assert_value(tally_ms(0, TALLY_UNATTRIBUTED_NS), 500, 0.1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLLED(a_sleeper_that_wakes_elsewhere_ran_only_there),
		POLLED(a_runner_that_moves_is_shared_and_not_counted_twice),
		POLLED(a_round_trip_is_an_estimate_too),
		POLLED(guesses_fit_each_cpus_busy_time),
		POLLED(after_a_slow_scan_times_are_estimates_and_the_rest_is_no_unseen_task),
		POLLED(a_starved_thread_waits_while_it_starves_and_not_all_at_the_end),
		POLLED(a_wait_that_was_shown_early_is_not_shown_again),
		POLLED(a_thread_that_loses_its_cpu_after_a_poll_waits_from_then),
		POLLED(time_that_may_have_been_stolen_is_not_made_a_wait),
		POLLED(the_first_interval_keeps_all_of_its_wait),
		POLLED(an_ordinary_wait_is_left_as_booked),
		POLLED(a_reused_id_is_another_task),
		POLLED(a_leader_replaced_through_execve_counts_from_its_new_baseline),
		POLLED(records_replace_the_guess_and_name_threads_that_exited),
		POLLED(records_split_the_kernels_total_and_do_not_replace_it),
		POLLED(once_records_are_lost_the_poll_is_believed),
		POLLED(a_thread_that_the_poll_skipped_is_not_taken_for_dead),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: MIT
/* Polls that miss threads: those that exit, and those that there is no time to read. */
#include "polls.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/proc/tasks.h"
#include "model/groups/groups.h"
#include "model/latency/latency_metrics.h"
#include "model/metrics/task_metrics.h"

static struct value figure(const struct task_row *row, enum task_metric metric)
{
	return metric_value(&task_metrics[metric], row);
}

TEST(exited_threads_belong_to_their_process)
{
	struct task_rows rows;

	thread_did(5, (struct activity){ 'S', 'S', .run_ms = 30, .timeslices = 9, .sleeps = 9 })
		->exited_threads_ns = 1470 * NS_PER_MS;
	ticks_say(0, 1000);
	ticks_say(1, 500);
	later->forks.value += 700;
	end_second();
	rows = task_rows_by_process(&interval);
	assert_int_equal(rows.count, 1);
	assert_value(figure(rows.rows, TASK_CPU), 150, 0.01);
	assert_false(figure(rows.rows, TASK_CPU).estimate);
	assert_true(figure(rows.rows, TASK_VOLUNTARY).estimate);
	assert_true(figure(rows.rows, TASK_WAITING).estimate);
	assert_value(unattributed_s(&interval), 0, 0.001);
	free(rows.rows);
}

TEST(a_thread_that_was_skipped_is_right_in_the_interval_and_in_the_window)
{
	struct interval window = { 0 };

	for (int second = 1; second <= 3; second++) {
		if (second < 3)
			later->threads_unread = 1;
		else
			thread_did(5,
				   (struct activity){ 'R', 'R', .run_ms = 2400, .timeslices = 30 })
				->unread_ns = 2 * NS_PER_S;
		ticks_say(0, 800);
		end_second();
		interval_add(&window, &interval);
	}
	assert_int_equal(interval.tasks.tasks[0].counters[THREAD_RUN_NS], 800 * NS_PER_MS);
	assert_true(interval.tasks.tasks[0].run_estimate);
	assert_int_equal(window.tasks.tasks[0].counters[THREAD_RUN_NS], 2400 * NS_PER_MS);
	assert_value(unattributed_s(&window), 0, 0.001);
	interval_free(&window);
}

TEST(switches_that_were_not_read_are_missing_and_mark_their_process)
{
	struct task_rows threads, processes;

	thread_did(5, (struct activity){ 'S', 'S', .run_ms = 30, .timeslices = 9, .sleeps = 9 });
	thread_did(6, (struct activity){ 'S', 'S', .timeslices = 1 })->pid = 5;
	later->threads[1].now.present = COUNTERS_BEFORE(THREAD_VOLUNTARY);
	later->many_active = true;
	end_second();
	threads = task_rows_by_thread(&interval);
	processes = task_rows_by_process(&interval);
	assert_int_equal(figure(&threads.rows[1], TASK_VOLUNTARY).why, REASON_MANY_ACTIVE);
	assert_value(figure(processes.rows, TASK_VOLUNTARY), 9, 0);
	assert_true(figure(processes.rows, TASK_VOLUNTARY).estimate);
	free(threads.rows);
	free(processes.rows);
}

TEST(cgroups_are_estimates_if_a_poll_had_too_many_threads_to_see_them_move)
{
	for (int many = 0; many < 2; many++) {
		struct groups groups;

		thread_did(5, (struct activity){ 'S', 'S', .run_ms = 3, .timeslices = 1 })->cgroup =
			"/db";
		later->many_active = many;
		end_second();
		groups = groups_make(&interval, GROUP_BY_CGROUP);
		assert_int_equal(groups_find_task(&groups, interval.tasks.tasks)->partial, many);
		groups_free(&groups);
	}
}

static void time_a_wait(int tid, uint64_t ns)
{
	const struct bucket_count one = { bucket_of(ns), 1 };
	struct latency_log log = { .timed = true };

	histogram_add(&latency_log_thread(&log, (struct thread_id){ tid, tid, 0 })->latency.waits,
		      one, ns, ns);
	histogram_add(&machine_latency_cpu(&log.machine, 0)->waits, one, ns, ns);
	later->latency = latency_log_take(&log);
}

TEST(the_longest_wait_is_an_estimate_for_as_long_as_a_thread_starves)
{
	static const struct activity seconds_of_it[] = {
		{ 'S', 'R', .run_ms = 1, .wait_ms = 1, .timeslices = 1 },
		{ .was = 'R', .is = 'R' },
		{ 'R', 'S', .run_ms = 1, .wait_ms = 1500, .timeslices = 1, .sleeps = 1 },
	};
	struct interval window = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(seconds_of_it); i++) {
		const bool starves = !seconds_of_it[i].timeslices;
		struct wait_summary summaries[2];
		struct latency all;

		thread_did(5, seconds_of_it[i]);
		thread_did(6, (struct activity){ 'S', 'S', .run_ms = 990, .timeslices = 1 });
		time_a_wait(starves ? 6 : 5, (1 + seconds_of_it[i].wait_ms) * NS_PER_MS);
		end_second();
		interval_add(&window, &interval);
		all = latency_of_machine(&window);
		summaries[0] = latency_summarize(&all);
		summaries[1] = latency_summarize(task_table_find(&window.tasks, 5, 5)->latency);
		for (size_t k = 0; k < ARRAY_SIZE(summaries); k++)
			assert_int_equal(
				latency_value(&window, &summaries[k], LATENCY_MAX).estimate,
				starves);
		latency_free(&all);
	}
	interval_free(&window);
}

static void exit_with_runnable(uint64_t at_start, uint64_t busy_ms)
{
	earlier->runnable = (struct optional){ at_start, true };
	later->runnable = (struct optional){ 1, true };
	later->exits = earlier->exits + at_start;
	ticks_say(0, busy_ms);
	ticks_say(1, busy_ms);
	end_second();
}

TEST(the_queue_of_tasks_that_exit_comes_from_the_kernels_count)
{
	exit_with_runnable(401, 1000);
	assert_value(tally_ms(0, TALLY_WAIT_NS), 99 * 1000, 1);
	assert_true(tally_ms(0, TALLY_WAIT_NS).estimate);
}

TEST(a_burst_at_one_poll_makes_no_queue_on_idle_cpus)
{
	exit_with_runnable(41, 50);
	assert_value(tally_ms(0, TALLY_WAIT_NS), 0, 0);
}

TEST(switches_outlast_timeslices_that_were_missed)
{
	later->switches.value += 5000;
	exit_with_runnable(401, 1000);
	for (int cpu = 0; cpu < NR_CPUS; cpu++) {
		const struct tally *switches =
			&interval.cpus[cpu].tallies[TALLY_EVENTS + EVENT_SWITCHES];

		assert_value(tally_total(switches), 2500, 0);
		assert_true(tally_total(switches).estimate);
	}
}

TEST(migrations_are_not_summed_from_some_of_the_threads)
{
	thread_did(5,
		   (struct activity){ 'S', 'S', .run_ms = 30, .timeslices = 9, .migrations = 2 });
	later->threads_unread = 300;
	end_second();
	assert_int_equal(tally_ms(0, TALLY_EVENTS + EVENT_MIGRATIONS).why, REASON_LOWER_BOUND);
}

static struct value wait_of_one_that_moved(uint64_t wait_ms)
{
	thread_did(5, (struct activity){ 'S', 'S', 0, 1, 300, wait_ms, 9, 9, 1 });
	ticks_say(0, 150);
	ticks_say(1, 150);
	end_second();
	return tally_ms(1, TALLY_WAIT_NS);
}

TEST(a_wait_is_a_rough_estimate_only_if_much_of_it_may_belong_elsewhere)
{
	const struct value small = wait_of_one_that_moved(20), large = wait_of_one_that_moved(400);

	assert_true(small.estimate);
	assert_false(value_is_rough(small));
	assert_true(value_is_rough(large));
}

static void *spin_until(void *cpu_ns)
{
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < *(const uint64_t *)cpu_ns)
		continue;
	return NULL;
}

static struct sample *poll_for(struct task_reader *reader, uint64_t limit_ns)
{
	struct sample *sample = sample_new(NULL);

	sample->monotonic_ns = monotonic_ns() - 1;
	reader->limit.ns = limit_ns;
	tasks_read(reader, sample);
	return sample;
}

TEST(a_scan_that_runs_out_of_time_loses_nothing)
{
	uint64_t work_ns = 20 * NS_PER_MS;
	struct sample *skipped, *complete;
	const struct thread *self;
	struct task_reader reader;
	pthread_t thread;

	tasks_open(&reader, NULL, (struct scan_limit){ 0 });
	assert_int_equal(pthread_create(&thread, NULL, spin_until, &work_ns), 0);
	pthread_join(thread, NULL);
	skipped = poll_for(&reader, 1);
	assert_true(skipped->threads_unread > 0);
	assert_null(sample_thread(skipped, getpid()));
	complete = poll_for(&reader, 0);
	assert_int_equal(complete->threads_unread, 0);
	self = sample_thread(complete, getpid());
	assert_non_null(self);
	assert_true(self->unread_ns > work_ns);
	assert_true(self->exited_threads_ns > work_ns / 2);
	sample_release(skipped);
	sample_release(complete);
	tasks_close(&reader);
}

TEST(a_thread_that_no_earlier_poll_read_gets_no_figures_yet)
{
	struct sample *first, *second;
	struct task_reader reader;

	tasks_open(&reader, NULL, (struct scan_limit){ .ns = 1 });
	/* As if we had been running for long. */
	reader.scan.query.newborn_ticks = UINT64_MAX;
	first = poll_for(&reader, 0);
	assert_null(sample_thread(first, getpid()));
	assert_true(first->threads_unread > 0);
	second = poll_for(&reader, 0);
	assert_non_null(sample_thread(second, getpid()));
	sample_release(first);
	sample_release(second);
	tasks_close(&reader);
}

TEST(a_scan_reads_its_least_number_of_threads_however_late)
{
	struct task_reader reader;
	struct sample *sample;

	tasks_open(&reader, NULL, (struct scan_limit){ 1, UINT32_MAX });
	sample = poll_for(&reader, 1);
	assert_non_null(sample_thread(sample, getpid()));
	sample_release(sample);
	tasks_close(&reader);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLLED(exited_threads_belong_to_their_process),
		POLLED(a_thread_that_was_skipped_is_right_in_the_interval_and_in_the_window),
		POLLED(switches_that_were_not_read_are_missing_and_mark_their_process),
		POLLED(cgroups_are_estimates_if_a_poll_had_too_many_threads_to_see_them_move),
		POLLED(the_longest_wait_is_an_estimate_for_as_long_as_a_thread_starves),
		POLLED(the_queue_of_tasks_that_exit_comes_from_the_kernels_count),
		POLLED(a_burst_at_one_poll_makes_no_queue_on_idle_cpus),
		POLLED(switches_outlast_timeslices_that_were_missed),
		POLLED(migrations_are_not_summed_from_some_of_the_threads),
		POLLED(a_wait_is_a_rough_estimate_only_if_much_of_it_may_belong_elsewhere),
		cmocka_unit_test(a_scan_reads_its_least_number_of_threads_however_late),
		cmocka_unit_test(a_scan_that_runs_out_of_time_loses_nothing),
		cmocka_unit_test(a_thread_that_no_earlier_poll_read_gets_no_figures_yet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

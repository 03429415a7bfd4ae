// SPDX-License-Identifier: MIT
/* Adding up context-switch records. Times are in microseconds, and a task's pid is its tid. */
#include "unit.h"

#include "base/memory.h"
#include "collect/latency/switch_tracker.h"

enum {
	IDLE = 0,
	OLD_TASK = 7
};

static struct switch_tracker tracker;
static struct sample *sample;

static const char *name_of(const void *context, struct task_id id)
{
	(void)context;
	return id.tid == OLD_TASK ? "elder" : NULL;
}

static int set_up(void **state)
{
	(void)state;
	tracker = (struct switch_tracker){ .names.find = name_of };
	switch_tracker_watch(&tracker, 0, 0);
	switch_tracker_watch(&tracker, 2, 0);
	sample = sample_new(NULL);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	switch_tracker_free(&tracker);
	sample_release(sample);
	return 0;
}

static void feed(struct switch_record record, uint64_t us, int task, int other)
{
	record.time_ns = us * NS_PER_US;
	record.task = (struct task_id){ task, task };
	record.other = (struct task_id){ other, other };
	switch_tracker_feed(&tracker, &record);
}

/* The kernel tells of it twice, and only the first time says whether it was a preemption. */
static void switch_to(int cpu, uint64_t us, int from, int to, bool preempted)
{
	feed((struct switch_record){ .cpu = cpu, .preempted = preempted }, us, from, to);
	feed((struct switch_record){ .cpu = cpu }, us + 1, from, to);
}

static const struct latency_log *poll_at(uint64_t us)
{
	latency_log_free(sample->latency);
	sample->monotonic_ns = us * NS_PER_US;
	sample->latency = switch_tracker_close_log(&tracker, sample);
	return sample->latency;
}

/* The first thread of the log with that ID. */
static struct logged_thread *logged(int tid)
{
	for (size_t i = 0; i < sample->latency->nr_threads; i++)
		if (sample->latency->threads[i].id.tid == tid)
			return &sample->latency->threads[i];
	return NULL;
}

static struct stay stay_of(int tid, int cpu)
{
	return logged(tid) ? *logged_thread_stay(logged(tid), cpu) : (struct stay){ 0 };
}

#define assert_ran(tid, cpu, us) assert_int_equal(stay_of(tid, cpu).run_ns, (us)*NS_PER_US)

TEST(time_goes_to_the_cpu_where_it_was_spent)
{
	const struct latency_log *log;

	switch_to(0, 1000, IDLE, 5, false);
	switch_to(0, 3000, 5, IDLE, false);
	switch_to(2, 5000, IDLE, 5, false);
	switch_to(2, 6000, 5, IDLE, false);
	log = poll_at(10000);
	assert_ran(5, 0, 2000);
	assert_ran(5, 2, 1000);
	assert_int_equal(log->machine.cpus[0].switches, 2);
	assert_int_equal(stay_of(5, 0).timeslices, 1);
	assert_int_equal(log->machine.nr_moves, 1);
	assert_memory_equal(log->machine.moves, &((struct move){ 0, 2, 1 }),
			    sizeof(*log->machine.moves));
}

TEST(a_run_is_credited_at_both_ends_of_the_window)
{
	switch_to(0, 400, OLD_TASK, 5, false);
	poll_at(1000);
	assert_ran(OLD_TASK, 0, 400);
	assert_ran(5, 0, 600);
	poll_at(2500);
	assert_ran(5, 0, 1500);
	assert_int_equal(stay_of(5, 0).timeslices, 0);
}

TEST(a_silent_cpu_belongs_to_whoever_the_poll_found_running_there)
{
	*ARRAY_APPEND(sample->threads, sample->nr_threads) =
		(struct thread){ .pid = 4, .tid = 4, .now = { .state = 'R', .cpu = 2 } };
	*ARRAY_APPEND(sample->threads, sample->nr_threads) = (struct thread){
		.pid = 5, .tid = 5, .now = { .state = 'R', .cpu = 2, .counters = { 900 } }
	};
	poll_at(1000);
	assert_ran(5, 2, 1000);
	assert_ran(4, 2, 0);
	assert_int_equal(sample->latency->nr_threads, 1);
	assert_int_equal(sample->latency->machine.nr_cpus, 2);
}

TEST(only_a_preemption_starts_a_wait)
{
	const struct latency_log *log;

	switch_to(0, 1000, 5, 6, true);
	switch_to(0, 1100, 6, 5, false);
	switch_to(0, 9000, 5, 6, false);
	log = poll_at(10000);
	assert_int_equal(log->machine.preempted.count, 1);
	assert_int_equal(log->machine.preempted.sum_ns, 100 * NS_PER_US);
}

TEST(a_very_long_wait_lands_in_the_last_bucket)
{
	switch_to(0, 1000, 5, 6, true);
	poll_at(2000);
	switch_to(2, 3600000000, IDLE, 5, false);
	assert_int_equal(histogram_count_in_doubling(&poll_at(3600001000)->machine.preempted,
						     NR_DOUBLINGS - 1),
			 1);
}

TEST(names_come_from_the_poll_the_parent_and_exec)
{
	feed((struct switch_record){ .kind = RECORD_FORK }, 10, 8, OLD_TASK);
	feed((struct switch_record){ .kind = RECORD_FORK }, 20, 9, OLD_TASK);
	switch_to(0, 100, OLD_TASK, 8, false);
	switch_to(0, 200, 8, 9, false);
	feed((struct switch_record){ .kind = RECORD_NAME, .comm = "grep" }, 250, 9, 0);
	poll_at(1000);
	assert_string_equal(logged(OLD_TASK)->comm, "elder");
	assert_string_equal(logged(8)->comm, "elder");
	assert_string_equal(logged(9)->comm, "grep");
}

TEST(a_task_that_has_lost_its_id_keeps_its_time)
{
	switch_to(0, 100, IDLE, 5, false);
	feed((struct switch_record){ .kind = RECORD_EXIT }, 150, 5, 1);
	switch_to(0, 200, EXITING_ID, 6, true);
	switch_to(0, 300, 6, EXITING_ID, false);
	switch_to(0, 350, EXITING_ID, IDLE, false);
	poll_at(1000);
	assert_ran(5, 0, 150);
	assert_ran(EXITING_ID, 0, 0);
}

TEST(a_reused_id_has_not_migrated_and_the_dead_are_forgotten)
{
	switch_to(0, 100, 5, IDLE, true);
	feed((struct switch_record){ .kind = RECORD_FORK }, 200, 5, OLD_TASK);
	switch_to(2, 300, IDLE, 5, false);
	feed((struct switch_record){ .kind = RECORD_EXIT, .cpu = 2 }, 400, 5, OLD_TASK);
	switch_to(2, 500, EXITING_ID, IDLE, false);
	assert_int_equal(poll_at(1000)->machine.nr_moves, 0);
	assert_int_equal(tracker.nr_tasks, 3);
	poll_at(2000);
	assert_int_equal(tracker.nr_tasks, 2);
}

TEST(each_holder_of_an_id_has_its_own_entry)
{
	for (uint64_t holder = 1; holder <= 3; holder++) {
		feed((struct switch_record){ .kind = RECORD_FORK, .start_ticks = holder },
		     1000 * holder, 5, OLD_TASK);
		switch_to(0, 1000 * holder, IDLE, 5, false);
		switch_to(0, 1100 * holder, 5, IDLE, false);
	}
	assert_int_equal(poll_at(5000)->nr_threads, 3);
	assert_ran(5, 0, 100);
}

TEST(nobody_is_credited_with_a_hole_in_the_records)
{
	const struct latency_log *log;

	switch_to(0, 100, 6, 5, true);
	feed((struct switch_record){ .kind = RECORD_LOST, .lost = 40 }, 800, 0, 0);
	switch_to(2, 900, IDLE, 6, false);
	log = poll_at(1000);
	assert_int_equal(log->lost, 40);
	assert_ran(5, 0, 0);
	assert_int_equal(log->machine.nr_moves, 0);
	assert_int_equal(poll_at(2000)->lost, 0);
}

#define TRACKED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRACKED(time_goes_to_the_cpu_where_it_was_spent),
		TRACKED(a_run_is_credited_at_both_ends_of_the_window),
		TRACKED(a_silent_cpu_belongs_to_whoever_the_poll_found_running_there),
		TRACKED(only_a_preemption_starts_a_wait),
		TRACKED(a_very_long_wait_lands_in_the_last_bucket),
		TRACKED(names_come_from_the_poll_the_parent_and_exec),
		TRACKED(a_task_that_has_lost_its_id_keeps_its_time),
		TRACKED(a_reused_id_has_not_migrated_and_the_dead_are_forgotten),
		TRACKED(each_holder_of_an_id_has_its_own_entry),
		TRACKED(nobody_is_credited_with_a_hole_in_the_records),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

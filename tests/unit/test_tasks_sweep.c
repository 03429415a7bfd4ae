// SPDX-License-Identifier: MIT
/* When the search for starved threads is worth its cost. */
#include "polls.h"

#include <sched.h>

#include "collect/proc/tasks.h"

struct situation {
	uint64_t unfound;
	size_t nr_threads;
	bool idles;
	uint64_t realtime_sleeps; /* a second, of a real-time thread; 0 for no such thread */
};

/* Gives the number of sweeps, none of which finds anything. */
static int count_sweeps(struct sweep_policy *policy, int polls, struct situation now)
{
	int sweeps = 0;

	while (polls--) {
		struct sweep_evidence evidence = { .unfound = now.unfound,
						   .nr_threads = now.nr_threads };

		if (now.realtime_sleeps)
			thread_did(5, (struct activity){ 'R', 'R', .run_ms = 900,
							 .sleeps = now.realtime_sleeps })
				->policy = SCHED_FIFO;
		ticks_say(0, now.idles ? 900 : 1000);
		end_second();
		evidence.previous = interval.first;
		evidence.sample = interval.last;
		if (sweep_is_due(policy, &evidence)) {
			sweep_note_result(policy, &evidence, now.unfound);
			sweeps++;
		}
	}
	return sweeps;
}

TEST(no_sweep_if_every_runnable_task_was_found_or_every_cpu_idles)
{
	struct sweep_policy policy = { 0 };

	assert_int_equal(count_sweeps(&policy, 50, (struct situation){ 0, 100, false, 1 }), 0);
	assert_int_equal(count_sweeps(&policy, 50, (struct situation){ 3, 100, true, 0 }), 0);
}

TEST(an_unfound_task_on_a_full_cpu_starts_a_sweep_at_the_second_poll)
{
	const struct situation situation = { .unfound = 1, .nr_threads = 100 };
	struct sweep_policy policy = { 0 };

	assert_int_equal(count_sweeps(&policy, 1, situation), 0);
	assert_int_equal(count_sweeps(&policy, 1, situation), 1);
}

TEST(fruitless_sweeps_are_rationed_until_a_realtime_hog_appears)
{
	struct situation situation = { .unfound = 1, .nr_threads = 10000 };
	struct sweep_policy policy = { 0 };

	assert_int_equal(count_sweeps(&policy, 250, situation), 3);
	situation.realtime_sleeps = 1000;
	assert_int_equal(count_sweeps(&policy, 1, situation), 0);
	situation.realtime_sleeps = 1;
	assert_int_equal(count_sweeps(&policy, 1, situation), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLLED(no_sweep_if_every_runnable_task_was_found_or_every_cpu_idles),
		POLLED(an_unfound_task_on_a_full_cpu_starts_a_sweep_at_the_second_poll),
		POLLED(fruitless_sweeps_are_rationed_until_a_realtime_hog_appears),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

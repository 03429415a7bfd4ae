// SPDX-License-Identifier: MIT
/* The files of /proc in forms that the machine at hand may not have. */
#include "unit.h"

#include "parse/kernel_files.h"

#define RULE "-------------------------------------------------------------------\n"

TEST(a_name_may_imitate_the_rest_of_stat)
{
	const char *text =
		"9 (a) S 1\n(b) R 1 9 9 0 -1 2097216 5 0 6 0 0 0 0 0 -51 0 3 0 777 0 0 0 "
		"0 0 0 0 0 0 0 0 0 0 0 0 17 300 50 1 0 0 0\n";
	struct process_stat process;
	struct thread thread;

	assert_true(parse_task_stat(span_of(text), &thread, &process));
	assert_string_equal(thread.comm, "a) S 1\n(b");
	assert_int_equal(thread.now.state, 'R');
	assert_int_equal(thread.start_ticks, 777);
	assert_int_equal(thread.now.cpu, 300);
	assert_string_equal(policy_name(thread.policy), "fifo");
	assert_int_equal(thread.priority, 50);
	assert_true(thread.kernel);
	assert_int_equal(process.nr_threads, 3);
	assert_false(parse_task_stat((struct span){ text, 80 }, &thread, &process));
}

TEST(a_name_cannot_add_a_counter_to_sched)
{
	struct thread_state thread;

	assert_true(parse_task_sched(
		span_of("\nnr_wakeups : 9 (9, #threads: 1)\n" RULE
			"se.nr_migrations : 3\nnr_switches : 12\n"
			"nr_voluntary_switches : 7\nnr_involuntary_switches : 5\n"),
		&thread));
	assert_int_equal(thread.present, COUNTERS_BEFORE(THREAD_WAKEUPS));
	assert_memory_equal(&thread.counters[THREAD_VOLUNTARY], ((uint64_t[]){ 7, 5, 3 }),
			    3 * sizeof(uint64_t));
}

TEST(old_kernels_prefix_the_wakeup_counts)
{
	struct thread_state thread;

	assert_true(parse_task_sched(
		span_of("db (9, #threads: 1)\n" RULE
			"se.nr_migrations : 3\nse.statistics.nr_wakeups : 40\n"
			"nr_voluntary_switches : 7\nnr_involuntary_switches : 5\n"),
		&thread));
	assert_int_equal(thread.present, COUNTERS_BEFORE(THREAD_WAKEUPS + 1));
	assert_int_equal(thread.counters[THREAD_WAKEUPS], 40);
}

TEST(the_cgroup_is_the_one_with_the_cpu_controller)
{
	struct span path;

	assert_true(parse_task_cgroup(span_of("4:cpuset:/no\n3:cpu,cpuacct:/a:b\n0::/two\n"), "cpu",
				      &path));
	assert_true(span_is(path, "/a:b"));
	assert_true(parse_task_cgroup(span_of("4:cpuset:/no\n0::/two\n"), "cpu", &path));
	assert_true(span_is(path, "/two"));
}

TEST(a_mounts_paths_are_unescaped)
{
	const char *text = "30 1 0:26 /a\\134x2db /my\\040groups rw shared:4 - cgroup2 none rw\n";
	struct cgroup_mount mount;
	char path[16];

	assert_true(parse_cgroup_mount(span_of(text), "cpu", &mount));
	mount_path_copy(path, sizeof(path), mount.root);
	assert_string_equal(path, "/a\\x2db");
	mount_path_copy(path, sizeof(path), mount.point);
	assert_string_equal(path, "/my groups");
}

TEST(softirqs_have_columns_for_cpus_that_are_offline)
{
	struct sample *sample = sample_new(NULL);

	assert_true(parse_proc_stat(
		span_of("cpu  9 9 9 9 9 9 9 9 9 9\ncpu2 1 2 3 4 5 6 7 8 1 2\nctxt 0\n"), sample));
	parse_softirqs(span_of("   CPU0 CPU1 CPU2\n  TIMER: 1 2 3\n  SCHED: 4 5 6\n"), sample);
	assert_int_equal(sample->nr_cpus, 1);
	assert_int_equal(sample->cpus[0].ticks[TICKS_STEAL], 8);
	assert_int_equal(sample->cpus[0].softirqs.value, 6);
	assert_false(sample->switches.present);
	sample_release(sample);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_may_imitate_the_rest_of_stat),
		cmocka_unit_test(a_name_cannot_add_a_counter_to_sched),
		cmocka_unit_test(old_kernels_prefix_the_wakeup_counts),
		cmocka_unit_test(the_cgroup_is_the_one_with_the_cpu_controller),
		cmocka_unit_test(a_mounts_paths_are_unescaped),
		cmocka_unit_test(softirqs_have_columns_for_cpus_that_are_offline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

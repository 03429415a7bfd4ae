// SPDX-License-Identifier: MIT
/* The BPF task iterator, against the files of the same thread. */
#include "unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/control/pin.h"
#include "collect/proc/thread_files.h"

static struct task_iterator iterator;
static int child;

/* Stopped, so that its counters stand still. */
static int start_child(void **state)
{
	(void)state;
	child = fork();
	if (!child) {
		prctl(PR_SET_NAME, "a (name)");
		setpriority(PRIO_PROCESS, 0, 19);
		usleep(1000);
		raise(SIGSTOP);
		_exit(0);
	}
	return waitpid(child, NULL, WUNTRACED) != child;
}

static int end_child(void **state)
{
	(void)state;
	task_iterator_close(&iterator);
	kill(child, SIGKILL);
	return waitpid(child, NULL, 0) != child;
}

static void require_iterator(void)
{
	struct error error;

	require("bpf-iterator");
	if (!task_iterator_load(&iterator, &error))
		fail_msg("%s", error.message);
}

static struct thread read_child(struct known_thread *known, bool iterated, bool schedstats_on)
{
	const struct thread_query query = { .pid = child,
					    .poll = 1,
					    .condition = IN_ANY_CASE,
					    .own_ids = true,
					    .iterator = iterated ? &iterator : NULL };
	struct thread thread;
	uint64_t nr_siblings;

	known->tid = child;
	assert_true(!iterated || task_iterator_read(&iterator, schedstats_on));
	assert_int_equal(thread_read(known, &query, &thread, &nr_siblings), THREAD_ACTIVE);
	assert_int_equal(nr_siblings, 1);
	assert_int_equal(known->stat.open, !iterated);
	thread_close_files(known);
	return thread;
}

TEST(a_record_says_what_the_files_say)
{
	static struct known_thread known[2]; /* they hold what the threads point to */
	struct thread files, record;
	struct span text;

	require_iterator();
	/* wchan is not 0 once it is really off its CPU, which comes after waitpid() returns. */
	while (kfile_read(&text, "/proc/%d/wchan", child) && span_is(text, "0"))
		usleep(100);
	files = read_child(&known[0], false, false);
	record = read_child(&known[1], true, files.now.present & COUNTER_BIT(THREAD_WAKEUPS));
	assert_string_equal(record.comm, "a (name)");
	assert_int_equal(record.now.state, 'T');
	assert_int_equal(record.priority, 19);
	assert_int_equal(record.policy, files.policy);
	assert_int_equal(record.start_ticks, files.start_ticks);
	assert_int_equal(record.now.cpu, files.now.cpu);
	assert_int_equal(record.now.present, files.now.present);
	assert_memory_equal(record.now.counters, files.now.counters, sizeof(files.now.counters));
	assert_ptr_equal(record.affinity, files.affinity);
}

TEST(a_new_affinity_is_noticed)
{
	static struct known_thread known;
	struct cpumask one = { 0 };
	struct error error;

	require_iterator();
	cpumask_add(&one, read_child(&known, true, false).now.cpu);
	assert_int_equal(pin_task(child, &one, &error), 0);
	assert_true(cpumask_equal(read_child(&known, true, false).affinity, &one));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_record_says_what_the_files_say, start_child,
						end_child),
		cmocka_unit_test_setup_teardown(a_new_affinity_is_noticed, start_child, end_child),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

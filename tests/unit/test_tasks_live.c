// SPDX-License-Identifier: MIT
/*
 * The scan that trusts CPU clocks, against one that reads every thread. They watch puppets:
 * processes whose threads run only when told to, and are all asleep whenever there is a poll.
 */
#include "unit.h"

#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/proc/tasks.h"
#include "parse/system_files.h"

enum {
	NR_PUPPETS = 4,
	NR_LIMBS = 6,
	NR_POLLS = 300,
	LONG_ENOUGH_TO_GO_COLD = 20
};

struct puppet {
	int pid;
	int strings[NR_LIMBS]; /* a socket to each of its threads */
};

enum order {
	TWITCH,
	FLASH,	/* start a thread that ends at once */
	REGROW, /* hand the string to a new thread, and end */
	NR_ORDERS
};

static struct task_reader fast, full;
static struct puppet puppets[NR_PUPPETS];

static void *do_nothing(void *unused)
{
	return unused;
}

static void *obey(void *string)
{
	const int fd = *(int *)string;
	pthread_t other;
	char order;

	while (write(fd, "", 1) == 1 && read(fd, &order, 1) == 1) {
		if (order == FLASH && !pthread_create(&other, NULL, do_nothing, NULL))
			pthread_join(other, NULL);
		if (order == REGROW && !pthread_create(&other, NULL, obey, string)) {
			pthread_detach(pthread_self());
			break;
		}
	}
	return NULL;
}

static void await_answer(int string)
{
	char answer;

	assert_int_equal(read(string, &answer, 1), 1);
}

static struct puppet make_puppet(void)
{
	struct puppet puppet;
	int far_ends[NR_LIMBS];
	pthread_t limb;

	for (int i = 0; i < NR_LIMBS; i++) {
		int ends[2];

		assert_return_code(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
		puppet.strings[i] = ends[0];
		far_ends[i] = ends[1];
	}
	puppet.pid = fork();
	if (!puppet.pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (int i = 0; i < NR_LIMBS; i++)
			pthread_create(&limb, NULL, obey, &far_ends[i]);
		pause();
		_exit(EXIT_FAILURE);
	}
	for (int i = 0; i < NR_LIMBS; i++) {
		close(far_ends[i]);
		await_answer(puppet.strings[i]);
	}
	return puppet;
}

static void end_process(int pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static void end_puppet(const struct puppet *puppet)
{
	end_process(puppet->pid);
	for (int i = 0; i < NR_LIMBS; i++)
		close(puppet->strings[i]);
}

static void pull(const struct puppet *puppet, long limb, long order)
{
	assert_int_equal(write(puppet->strings[limb], &(char){ (char)order }, 1), 1);
	await_answer(puppet->strings[limb]);
}

/* The kernel answers through "syscall" only once a thread is off its CPU. */
static bool is_at_rest(int pid, size_t nr_threads)
{
	struct id_list tids = { 0 };
	bool resting = kfile_list(&tids, "", "/proc/%d/task", pid) && tids.count == nr_threads;
	struct span text;

	for (size_t i = 0; resting && i < tids.count; i++) {
		if (!kfile_read(&text, "/proc/%d/task/%d/syscall", pid, tids.ids[i]) && i == 0)
			skip();
		resting = !scan_prefix(&text, "running");
	}
	free(tids.ids);
	return resting;
}

static void await_rest(int pid, size_t nr_threads)
{
	while (!is_at_rest(pid, nr_threads))
		usleep(100);
}

static struct sample *poll_with(struct task_reader *reader)
{
	struct sample *sample = sample_new(NULL);
	struct span text;

	assert_true(kfile_read(&text, "/proc/stat") && parse_proc_stat(text, sample));
	tasks_read(reader, sample);
	return sample;
}

static bool is_puppet(int pid)
{
	for (int i = 0; i < NR_PUPPETS; i++)
		if (puppets[i].pid == pid)
			return true;
	return false;
}

/* Gives the number of the puppets' threads in @sample. */
static size_t assert_included(const struct sample *sample, const struct sample *other)
{
	size_t count = 0;

	for (const struct thread *a = sample->threads; a < sample->threads + sample->nr_threads;
	     a++) {
		const struct thread *b = sample_thread(other, a->tid);

		if (!is_puppet(a->pid))
			continue;
		assert_non_null(b);
		assert_int_equal(a->pid, b->pid);
		assert_memory_equal(a->before.counters, b->before.counters,
				    sizeof(a->now.counters));
		assert_memory_equal(a->now.counters, b->now.counters, sizeof(a->now.counters));
		count++;
	}
	return count;
}

static size_t poll_both(void)
{
	struct sample *quick, *thorough;
	size_t count;

	for (int i = 0; i < NR_PUPPETS; i++)
		await_rest(puppets[i].pid, NR_LIMBS + 1);
	quick = poll_with(&fast);
	thorough = poll_with(&full);
	count = assert_included(thorough, quick);
	assert_included(quick, thorough);
	sample_release(quick);
	sample_release(thorough);
	return count;
}

static int set_up(void **state)
{
	(void)state;
	tasks_open(&fast, NULL);
	tasks_open(&full, NULL);
	full.scan.trust_clocks = false;
	for (int i = 0; i < NR_PUPPETS; i++)
		puppets[i] = make_puppet();
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	for (int i = 0; i < NR_PUPPETS; i++)
		end_puppet(&puppets[i]);
	tasks_close(&fast);
	tasks_close(&full);
	return 0;
}

TEST(the_fast_path_agrees_with_a_full_scan)
{
	size_t compared = 0;

	assert_true(fast.scan.trust_clocks);
	srand48(1);
	for (int poll = 0; poll < NR_POLLS; poll++) {
		for (long deeds = lrand48() % 4; deeds--;) {
			struct puppet *puppet = &puppets[lrand48() % NR_PUPPETS];
			const long limb = lrand48() % NR_LIMBS;

			if (lrand48() % 20) {
				pull(puppet, limb, lrand48() % 2 ? TWITCH : lrand48() % NR_ORDERS);
			} else {
				end_puppet(puppet);
				*puppet = make_puppet();
			}
		}
		compared += poll_both();
	}
	assert_true(compared > NR_POLLS);
}

static size_t count_reads(int pid)
{
	size_t count = 0;

	for (const struct known_process *process = fast.processes;
	     process < fast.processes + fast.nr_processes; process++)
		for (size_t i = 0; process->pid == pid && i < process->nr_threads; i++)
			count += process->threads[i].read_at == fast.scan.query.poll;
	return count;
}

TEST(only_threads_that_ran_lately_are_read_but_a_cold_one_is_not_missed)
{
	/* Other tasks of a busy machine must not start a sweep. */
	fast.sweeps = (struct sweep_policy){ .tolerated_unfound = UINT64_MAX,
					     .polls_of_tolerance = SIZE_MAX };
	for (int poll = 0; poll < LONG_ENOUGH_TO_GO_COLD; poll++) {
		pull(&puppets[0], 0, TWITCH);
		poll_both();
	}
	assert_int_equal(count_reads(puppets[0].pid), 1);
	assert_int_equal(count_reads(puppets[1].pid), 0);
	pull(&puppets[0], 0, TWITCH);
	pull(&puppets[0], 1, TWITCH);
	assert_int_equal(poll_both(), 2);
}

/* Takes CAP_CHECKPOINT_RESTORE. */
static int fork_as(int pid)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD,
					.set_tid = (uintptr_t)&pid,
					.set_tid_size = 1 };
	const long child = syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "heir");
		pause();
		_exit(EXIT_FAILURE);
	}
	return (int)child;
}

static void assert_heir_starts_afresh(int quiet_polls)
{
	const int pid = puppets[0].pid;
	const struct thread *heir;
	struct sample *sample;

	for (int poll = 0; poll < quiet_polls; poll++)
		poll_both();
	/* Start times are in hundredths of a second. */
	usleep(20000);
	end_puppet(&puppets[0]);
	puppets[0] = make_puppet();
	if (fork_as(pid) < 0)
		skip();
	await_rest(puppets[0].pid, NR_LIMBS + 1);
	await_rest(pid, 1);
	sample = poll_with(&fast);
	end_process(pid);
	sample_release(poll_with(&full));
	heir = sample_thread(sample, pid);
	assert_non_null(heir);
	assert_string_equal(heir->comm, "heir");
	assert_int_equal(heir->before.counters[THREAD_RUN_NS], 0);
	sample_release(sample);
}

TEST(a_reused_pid_starts_afresh_whether_or_not_its_files_were_open)
{
	assert_heir_starts_afresh(1);
	assert_heir_starts_afresh(2 * LONG_ENOUGH_TO_GO_COLD);
}

TEST(a_pid_that_has_become_a_threads_is_not_a_second_copy_of_its_process)
{
	struct id_list tids = { 0 };
	struct known_process stale = { 0 };

	kfile_list(&tids, "", "/proc/%d/task", puppets[0].pid);
	stale.pid = tids.ids[tids.ids[0] == puppets[0].pid];
	free(tids.ids);
	assert_false(process_scan(&stale, &fast.scan, IF_IT_RAN));
}

#define WITH_PUPPETS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_PUPPETS(the_fast_path_agrees_with_a_full_scan),
		WITH_PUPPETS(only_threads_that_ran_lately_are_read_but_a_cold_one_is_not_missed),
		WITH_PUPPETS(a_reused_pid_starts_afresh_whether_or_not_its_files_were_open),
		WITH_PUPPETS(a_pid_that_has_become_a_threads_is_not_a_second_copy_of_its_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

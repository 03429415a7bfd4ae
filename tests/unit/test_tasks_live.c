// SPDX-License-Identifier: MIT
/*
 * The scan that trusts CPU clocks, against one that reads every thread. They watch child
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

#include "base/clock.h"
#include "collect/proc/tasks.h"
#include "parse/kernel_files.h"

enum {
	NR_CHILDREN = 4,
	NR_WORKERS = 6,
	NR_POLLS = 300,
	LONG_ENOUGH_TO_GO_COLD = 20
};

struct child {
	int pid;
	int sockets[NR_WORKERS]; /* a socket to each of its threads */
};

enum order {
	JUST_ANSWER,
	SHORT_THREAD,	/* start a thread that ends at once */
	REPLACE_THREAD, /* hand the socket to a new thread, and end */
	NR_RANDOM_ORDERS,
	SPIN,
	EXECUTE /* a shell, which answers and then reads */
};

static struct task_reader fast, full;
static struct child children[NR_CHILDREN];

static void *do_nothing(void *unused)
{
	return unused;
}

static void *serve_orders(void *channel)
{
	const int fd = *(int *)channel;
	pthread_t other;
	char order;

	while (write(fd, "", 1) == 1 && read(fd, &order, 1) == 1) {
		while (order == SPIN && clock_ns(CLOCK_THREAD_CPUTIME_ID) < 100 * NS_PER_MS)
			;
		if (order == EXECUTE && dup2(fd, STDIN_FILENO) >= 0 && dup2(fd, STDOUT_FILENO) >= 0)
			execlp("sh", "sh", "-c", "echo; read line", NULL);
		if (order == SHORT_THREAD && !pthread_create(&other, NULL, do_nothing, NULL))
			pthread_join(other, NULL);
		if (order == REPLACE_THREAD &&
		    !pthread_create(&other, NULL, serve_orders, channel)) {
			pthread_detach(pthread_self());
			break;
		}
	}
	return NULL;
}

static _Noreturn void sleep_for_ever(void)
{
	int ends[2];
	char byte;

	_exit(pipe(ends) || read(ends[0], &byte, 1));
}

static void await_answer(int channel)
{
	char answer;

	assert_int_equal(read(channel, &answer, 1), 1);
}

static struct child make_child(void)
{
	struct child child;
	int far_ends[NR_WORKERS];
	pthread_t worker;

	for (int i = 0; i < NR_WORKERS; i++) {
		int ends[2];

		assert_return_code(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
		child.sockets[i] = ends[0];
		far_ends[i] = ends[1];
	}
	child.pid = fork();
	if (!child.pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (int i = 0; i < NR_WORKERS; i++)
			pthread_create(&worker, NULL, serve_orders, &far_ends[i]);
		sleep_for_ever();
	}
	for (int i = 0; i < NR_WORKERS; i++) {
		close(far_ends[i]);
		await_answer(child.sockets[i]);
	}
	return child;
}

static void end_process(int pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static void end_child(const struct child *child)
{
	end_process(child->pid);
	for (int i = 0; i < NR_WORKERS; i++)
		close(child->sockets[i]);
}

static void send_order(const struct child *child, long worker, long order)
{
	assert_int_equal(write(child->sockets[worker], &(char){ (char)order }, 1), 1);
	await_answer(child->sockets[worker]);
}

/*
 * The "syscall" file waits until a thread is off its CPU, so that its counters are final. But it
 * also names the call of a thread in TASK_WAKING, which is about to run; "stat" shows that as R.
 */
static bool sleeps_in_read(int pid, int tid)
{
	struct span text;
	uint64_t call;

	if (!kfile_read(&text, "/proc/%d/task/%d/stat", pid, tid) ||
	    !memmem(text.start, text.length, ") S ", 4))
		return false;
	if (!kfile_read(&text, "/proc/%d/task/%d/syscall", pid, tid)) {
		if (tid == pid) {
			print_message("/proc/PID/syscall cannot be read\n");
			skip();
		}
		return false;
	}
	return scan_number(&text, &call) && call == SYS_read;
}

static bool is_at_rest(int pid, size_t nr_threads)
{
	struct id_list tids = { 0 };
	bool resting = kfile_list(&tids, "", "/proc/%d/task", pid) && tids.count == nr_threads;

	for (size_t i = 0; resting && i < tids.count; i++)
		resting = sleeps_in_read(pid, tids.ids[i]);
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

static bool is_child(int pid)
{
	for (int i = 0; i < NR_CHILDREN; i++)
		if (children[i].pid == pid)
			return true;
	return false;
}

/* Gives the number of the children's threads in @sample. */
static size_t assert_included(const struct sample *sample, const struct sample *other)
{
	size_t count = 0;

	for (const struct thread *a = sample->threads; a < sample->threads + sample->nr_threads;
	     a++) {
		const struct thread *b = sample_thread(other, a->tid);

		/* Only the fast scan reads clocks, and adds a leader to hold what they show. */
		if (!is_child(a->pid) || (a->exited_threads_ns && !b))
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

	for (int i = 0; i < NR_CHILDREN; i++)
		await_rest(children[i].pid, NR_WORKERS + 1);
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
	tasks_open(&fast, NULL, (struct scan_limit){ 0 });
	tasks_open(&full, NULL, (struct scan_limit){ 0 });
	full.scan.trust_clocks = false;
	for (int i = 0; i < NR_CHILDREN; i++)
		children[i] = make_child();
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	for (int i = 0; i < NR_CHILDREN; i++)
		end_child(&children[i]);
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
		for (long nr_orders = lrand48() % 4; nr_orders--;) {
			struct child *child = &children[lrand48() % NR_CHILDREN];
			const long worker = lrand48() % NR_WORKERS;

			if (lrand48() % 20) {
				send_order(child, worker,
					   lrand48() % 2 ? JUST_ANSWER
							 : lrand48() % NR_RANDOM_ORDERS);
			} else {
				end_child(child);
				*child = make_child();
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
		send_order(&children[0], 0, JUST_ANSWER);
		poll_both();
	}
	assert_int_equal(count_reads(children[0].pid), 1);
	assert_int_equal(count_reads(children[1].pid), 0);
	send_order(&children[0], 0, JUST_ANSWER);
	send_order(&children[0], 1, JUST_ANSWER);
	assert_int_equal(poll_both(), 2);
}

/* Takes CAP_CHECKPOINT_RESTORE. */
static int fork_as(int pid)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD,
					.set_tid = (uintptr_t)&pid,
					.set_tid_size = 1 };
	const long forked = syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (!forked) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "successor");
		sleep_for_ever();
	}
	return (int)forked;
}

static void assert_reused_pid_starts_afresh(int quiet_polls)
{
	const int pid = children[0].pid;
	const struct thread *successor;
	struct sample *sample;

	for (int poll = 0; poll < quiet_polls; poll++)
		poll_both();
	/* Start times are in hundredths of a second. */
	usleep(20000);
	end_child(&children[0]);
	children[0] = make_child();
	if (fork_as(pid) < 0) {
		print_message("this user may not choose a child's PID\n");
		skip();
	}
	await_rest(children[0].pid, NR_WORKERS + 1);
	await_rest(pid, 1);
	sample = poll_with(&fast);
	end_process(pid);
	sample_release(poll_with(&full));
	successor = sample_thread(sample, pid);
	assert_non_null(successor);
	assert_string_equal(successor->comm, "successor");
	assert_int_equal(successor->before.counters[THREAD_RUN_NS], 0);
	sample_release(sample);
}

TEST(a_reused_pid_starts_afresh_whether_or_not_its_files_were_open)
{
	assert_reused_pid_starts_afresh(1);
	assert_reused_pid_starts_afresh(2 * LONG_ENOUGH_TO_GO_COLD);
}

TEST(a_pid_that_has_become_a_threads_is_not_a_second_copy_of_its_process)
{
	struct id_list tids = { 0 };
	struct known_process stale = { 0 };

	kfile_list(&tids, "", "/proc/%d/task", children[0].pid);
	stale.pid = tids.ids[tids.ids[0] == children[0].pid];
	free(tids.ids);
	assert_false(process_scan(&stale, &fast.scan, IF_IT_RAN));
}

static uint64_t process_clock_ns(int pid)
{
	clockid_t clock;

	assert_int_equal(clock_getcpuclockid(pid, &clock), 0);
	return clock_ns(clock);
}

TEST(a_thread_that_executes_does_not_bring_its_past_to_the_leader)
{
	const int pid = children[0].pid;
	uint64_t start_ns, counted_ns = 0;
	struct sample *sample;

	send_order(&children[0], 0, SPIN);
	poll_both();
	start_ns = process_clock_ns(pid);
	send_order(&children[0], 0, EXECUTE);
	await_rest(pid, 1);
	sample = poll_with(&fast);
	for (const struct thread *thread = sample->threads;
	     thread < sample->threads + sample->nr_threads; thread++)
		if (thread->pid == pid)
			counted_ns += thread->exited_threads_ns +
				      thread->now.counters[THREAD_RUN_NS] -
				      thread->before.counters[THREAD_RUN_NS];
	sample_release(sample);
	assert_near(seconds(counted_ns), seconds(process_clock_ns(pid) - start_ns), 0.001);
}

#define WITH_CHILDREN(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_CHILDREN(the_fast_path_agrees_with_a_full_scan),
		WITH_CHILDREN(only_threads_that_ran_lately_are_read_but_a_cold_one_is_not_missed),
		WITH_CHILDREN(a_thread_that_executes_does_not_bring_its_past_to_the_leader),
		WITH_CHILDREN(a_reused_pid_starts_afresh_whether_or_not_its_files_were_open),
		WITH_CHILDREN(a_pid_that_has_become_a_threads_is_not_a_second_copy_of_its_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

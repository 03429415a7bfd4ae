/* SPDX-License-Identifier: MIT */
/*
 * Workloads whose true figures are known: workload [-t SECONDS] [-n NAME] MODE [NUMBER...]
 *
 * It prints its own clocks as a line of JSON once it is set up, at each SIGUSR1, and as it ends,
 * which is after -t or on SIGTERM. Run it without a mode for the list. Use taskset to pin it.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	MAX_NUMBERS = 3,
	SMALL_STACK = 256 * 1024
};

static volatile sig_atomic_t asked_for_clocks, asked_to_end;
static uint64_t end_ns = UINT64_MAX;
static uint64_t rounds;	       /* cycles, forks, threads or round trips so far */
static uint64_t per_cpu_ns[2]; /* the time of "two-cpus" on each CPU */

static void require(bool done, const char *what)
{
	if (done)
		return;
	perror(what);
	exit(EXIT_FAILURE);
}

static uint64_t ms_to_ns(double ms)
{
	return round_to_u64(ms * (double)NS_PER_MS);
}

static double timeval_s(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void print_clocks(void)
{
	struct rusage children;

	getrusage(RUSAGE_CHILDREN, &children);
	printf("{\"pid\": %d, \"monotonic_s\": %.6f, \"cpu_s\": %.6f, \"children_s\": %.6f, "
	       "\"per_cpu_s\": [%.6f, %.6f], \"rounds\": %ju}\n",
	       getpid(), seconds(monotonic_ns()), seconds(clock_ns(CLOCK_PROCESS_CPUTIME_ID)),
	       timeval_s(children.ru_utime) + timeval_s(children.ru_stime), seconds(per_cpu_ns[0]),
	       seconds(per_cpu_ns[1]), (uintmax_t)rounds);
	fflush(stdout);
}

/* Every mode's main loop. The first call prints the line that says it is set up. */
static bool keep_running(void)
{
	static bool announced;

	if (asked_for_clocks || !announced) {
		asked_for_clocks = false;
		announced = true;
		print_clocks();
	}
	return !asked_to_end && monotonic_ns() < end_ns;
}

static void sleep_until(uint64_t ns)
{
	const struct timespec time = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void spin_until(uint64_t ns)
{
	while (monotonic_ns() < ns)
		continue;
}

/* By the thread's own clock, so that it does the same work on a busy machine. */
static void burn(uint64_t ns)
{
	const uint64_t until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
		continue;
}

/* Gives the start of the period in which it woke. */
static uint64_t sleep_until_multiple_of(uint64_t period_ns, uint64_t offset_ns)
{
	if (!period_ns)
		return monotonic_ns();
	sleep_until(((monotonic_ns() - offset_ns) / period_ns + 1) * period_ns + offset_ns);
	return (monotonic_ns() - offset_ns) / period_ns * period_ns + offset_ns;
}

static void move_to(double cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	require(!sched_setaffinity(0, sizeof(only), &only), "sched_setaffinity");
}

/* Signals are for the main thread alone. */
static pthread_t start_thread(void *(*work)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all, usual;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	pthread_sigmask(SIG_BLOCK, &all, &usual);
	require(!pthread_create(&thread, &attributes, work, argument), "pthread_create");
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	pthread_attr_destroy(&attributes);
	return thread;
}

/* The child dies with us, however we end. */
static bool is_new_child(void)
{
	const pid_t parent = getpid(), child = fork();

	require(child >= 0, "fork");
	if (!child && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(EXIT_FAILURE);
	return !child;
}

static void *spin_for_ever(void *unused)
{
	spin_until(UINT64_MAX);
	return unused;
}

static void *sleep_for_ever(void *unused)
{
	pause();
	return unused;
}

static void *burn_and_end(void *ms)
{
	burn(ms_to_ns(*(double *)ms));
	return NULL;
}

static void sleep_until_end(void)
{
	while (keep_running())
		sleep_until(MIN(end_ns, monotonic_ns() + 3600 * NS_PER_S));
}

static void run_spin(const double *threads)
{
	for (int i = 1; i < *threads; i++)
		start_thread(spin_for_ever, NULL);
	while (keep_running())
		continue;
}

static void run_sleep(const double *threads)
{
	for (int i = 1; i < *threads; i++)
		start_thread(sleep_for_ever, NULL);
	sleep_until_end();
}

static void run_burn(const double *ms)
{
	keep_running();
	burn(ms_to_ns(*ms));
}

static void run_duty(const double *numbers)
{
	for (; keep_running(); rounds++)
		spin_until(sleep_until_multiple_of(ms_to_ns(numbers[0]), 0) + ms_to_ns(numbers[1]));
}

static void run_work(const double *numbers)
{
	for (; keep_running(); rounds++) {
		sleep_until_multiple_of(ms_to_ns(numbers[0]), 0);
		burn(ms_to_ns(numbers[1]));
	}
}

/* Busy for a part of every tick's period. The kernel starts its ticks on multiples of that. */
static void follow_ticks(double start, double length)
{
	struct timespec tick;
	uint64_t period_ns, start_ns;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	period_ns = timespec_ns(tick);
	start_ns = round_to_u64(start * (double)period_ns);
	for (; keep_running(); rounds++)
		spin_until(sleep_until_multiple_of(period_ns, start_ns) +
			   round_to_u64(length * (double)period_ns));
}

static void run_between_ticks(const double *unused)
{
	(void)unused;
	follow_ticks(0.1, 0.8);
}

static void run_across_ticks(const double *unused)
{
	(void)unused;
	follow_ticks(0.9, 0.2);
}

static void run_two_cpus(const double *numbers)
{
	const uint64_t period_ns = ms_to_ns(numbers[2]);

	for (uint64_t due_ns = monotonic_ns(); keep_running(); rounds++) {
		for (int turn = 0; turn < 2; turn++) {
			const uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

			move_to(numbers[turn]);
			burn(period_ns / (turn ? 10 : 5));
			per_cpu_ns[turn] += clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
		}
		due_ns += period_ns;
		sleep_until(MIN(due_ns, end_ns));
	}
}

static _Noreturn void be_sleeper(int threads, bool active, int set_up)
{
	for (int i = 1; i < threads; i++)
		start_thread(sleep_for_ever, NULL);
	close(set_up);
	for (;;) {
		sleep_until(active ? monotonic_ns() + 50 * NS_PER_MS : INT64_MAX);
		burn(NS_PER_MS / 2);
	}
}

static void *wake_twice_a_second(void *unused)
{
	for (;;)
		usleep(500 * 1000);
	return unused;
}

static void run_wakers(const double *numbers)
{
	for (int i = 0; i < numbers[0]; i++) {
		if (!is_new_child())
			continue;
		for (int thread = 1; thread < numbers[1]; thread++)
			start_thread(wake_twice_a_second, NULL);
		wake_twice_a_second(NULL);
	}
	sleep_until_end();
}

static void run_sleepers(const double *numbers)
{
	int set_up[2];
	char nothing;

	require(!pipe(set_up), "pipe");
	for (int i = 0; i < numbers[0]; i++)
		if (is_new_child())
			be_sleeper((int)numbers[1], i < numbers[2], set_up[1]);
	close(set_up[1]);
	require(!read(set_up[0], &nothing, 1), "read");
	sleep_until_end();
}

static void run_forks(const double *numbers)
{
	for (; keep_running(); rounds++) {
		sleep_until_multiple_of(ms_to_ns(1000 / numbers[0]), 0);
		if (is_new_child()) {
			prctl(PR_SET_NAME, "short-child");
			burn(ms_to_ns(numbers[1]));
			_exit(EXIT_SUCCESS);
		}
		require(TEMP_FAILURE_RETRY(wait(NULL)) > 0, "wait");
	}
}

static void run_short_threads(const double *numbers)
{
	double cpu_ms = numbers[1];

	for (; keep_running(); rounds++) {
		sleep_until_multiple_of(ms_to_ns(1000 / numbers[0]), 0);
		pthread_join(start_thread(burn_and_end, &cpu_ms), NULL);
	}
}

static bool pass_byte(int from, int to)
{
	char byte;

	return TEMP_FAILURE_RETRY(read(from, &byte, 1)) == 1 && write(to, &byte, 1) == 1;
}

static void run_ping_pong(const double *cpus)
{
	int ping[2], pong[2];

	require(!pipe(ping) && !pipe(pong) && write(ping[1], "", 1) == 1, "pipe");
	if (is_new_child()) {
		move_to(cpus[1]);
		while (pass_byte(ping[0], pong[1]))
			continue;
		_exit(EXIT_FAILURE);
	}
	move_to(cpus[0]);
	while (keep_running() && pass_byte(pong[0], ping[1]))
		rounds++;
}

static const struct mode {
	const char *name;
	int nr_numbers;
	void (*run)(const double *numbers);
	const char *help;
} modes[] = {
	{ "spin", 1, run_spin, "THREADS: never sleep" },
	{ "sleep", 1, run_sleep, "THREADS: never run" },
	{ "burn", 1, run_burn, "MS: use that much CPU time, and end" },
	{ "duty", 2, run_duty, "PERIOD_MS BUSY_MS: be runnable at the start of each period" },
	{ "work", 2, run_work, "PERIOD_MS CPU_MS: use that much CPU time in each period" },
	{ "between-ticks", 0, run_between_ticks, ": 80% busy, and asleep at every tick" },
	{ "across-ticks", 0, run_across_ticks, ": 20% busy, and running at every tick" },
	{ "two-cpus", 3, run_two_cpus,
	  "CPU CPU PERIOD_MS: 20% of each period on one, 10% on the other" },
	{ "sleepers", 3, run_sleepers,
	  "PROCESSES THREADS ACTIVE: idle processes; ACTIVE of them use 1%" },
	{ "wakers", 2, run_wakers, "PROCESSES THREADS: every thread wakes twice a second" },
	{ "forks", 2, run_forks, "PER_S CPU_MS: short-lived children, named short-child" },
	{ "short-threads", 2, run_short_threads, "PER_S CPU_MS: short-lived threads" },
	{ "ping-pong", 2, run_ping_pong, "CPU CPU: two processes that wake each other" },
};

static int usage(void)
{
	fputs("usage: workload [-t SECONDS] [-n NAME] MODE [NUMBER...]\n", stderr);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		fprintf(stderr, "  %s %s\n", modes[i].name, modes[i].help);
	return 2;
}

static void note_signal(int signal)
{
	*(signal == SIGUSR1 ? &asked_for_clocks : &asked_to_end) = true;
}

static int run(const struct mode *mode, char **words)
{
	const struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };
	double numbers[MAX_NUMBERS];

	for (int i = 0; i < mode->nr_numbers; i++)
		numbers[i] = strtod(words[i], NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	prctl(PR_SET_TIMERSLACK, 1);
	mode->run(numbers);
	print_clocks();
	/* Other threads are still at work, so nothing may be torn down. */
	_exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	for (int option; (option = getopt(argc, argv, "+t:n:")) != -1;) {
		if (option == 't')
			end_ns = monotonic_ns() + ms_to_ns(1000 * strtod(optarg, NULL));
		else if (option == 'n')
			prctl(PR_SET_NAME, optarg);
		else
			return usage();
	}
	for (const struct mode *mode = modes; mode < modes + ARRAY_SIZE(modes); mode++)
		if (argc - optind == 1 + mode->nr_numbers && !strcmp(argv[optind], mode->name))
			return run(mode, argv + optind + 1);
	return usage();
}

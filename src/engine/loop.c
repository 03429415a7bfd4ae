// SPDX-License-Identifier: MIT
#include "engine/loop.h"

#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

#include "base/clock.h"

static volatile sig_atomic_t arrived[NSIG], stopping, relayable, unseen;

/*
 * A stop signal does not interrupt a blocked write, so that a slow reader still gets a whole last
 * line. If the program has not noticed the stop after a second, this timer starts sending SIGALRM,
 * which ends a write to a pipe that nobody reads.
 */
static const struct itimerval reminders = { .it_value.tv_sec = 1, .it_interval.tv_usec = 10000 };

static void note(int signal, siginfo_t *info, void *context)
{
	(void)context;
	arrived[signal] = unseen = true;
	if (signal != SIGINT && signal != SIGTERM && signal != SIGHUP)
		return;
	stopping = true;
	setitimer(ITIMER_REAL, &reminders, NULL);
	if (info->si_code == SI_USER)
		relayable = signal;
}

static bool is_ignored(int signal)
{
	struct sigaction current;

	sigaction(signal, NULL, &current);
	return current.sa_handler == SIG_IGN;
}

static void catch_signal(int signal, int flags)
{
	const struct sigaction action = { .sa_sigaction = note, .sa_flags = SA_SIGINFO | flags };

	sigaction(signal, &action, NULL);
}

static void catch_stops(int flags)
{
	catch_signal(SIGALRM, 0);
	catch_signal(SIGINT, flags);
	catch_signal(SIGTERM, flags);
	if (!is_ignored(SIGHUP)) /* as it is under nohup */
		catch_signal(SIGHUP, flags);
}

void loop_catch_stops(void)
{
	catch_stops(SA_RESTART);
}

void loop_interrupt_on_stops(void)
{
	catch_stops(0);
}

void loop_watch_signal(int signal)
{
	catch_signal(signal, SA_RESTART | SA_NOCLDSTOP);
}

void loop_catch_write_faults(void)
{
	catch_signal(SIGPIPE, SA_RESTART);
	catch_signal(SIGXFSZ, SA_RESTART);
}

bool loop_take_signal(int signal)
{
	if (!arrived[signal])
		return false;
	arrived[signal] = false;
	return true;
}

bool loop_stopping(void)
{
	if (stopping)
		setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	return stopping;
}

int loop_take_relayable_signal(void)
{
	const int signal = relayable;

	relayable = 0;
	return signal;
}

/*
 * Signals are blocked from the check of @unseen until ppoll() sleeps. Otherwise a signal that came
 * between the two would not end the sleep.
 */
void loop_wait(struct pollfd *fds, nfds_t count, uint64_t until_ns)
{
	const uint64_t wait_ns = clamped_delta(monotonic_ns(), until_ns);
	struct timespec timeout = { (time_t)(wait_ns / NS_PER_S), (long)(wait_ns % NS_PER_S) };
	sigset_t all, usual;

	for (nfds_t i = 0; i < count; i++)
		fds[i].revents = 0;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	if (unseen)
		timeout = (struct timespec){ 0 };
	ppoll(fds, count, until_ns == NEVER && !unseen ? NULL : &timeout, &usual);
	unseen = false;
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

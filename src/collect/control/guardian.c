// SPDX-License-Identifier: MIT
#include "collect/control/guardian.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_DUTIES = 4
};

struct guardian {
	pid_t pid; /* 0 if there is none */
	int fd;
};

static struct duty {
	undo_fn undo;
	void *context;
} duties[MAX_DUTIES];
static size_t nr_duties;
static struct guardian on_watch;

static _Noreturn void watch(int fd)
{
	sigset_t all;
	char word = 0;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	/* Out of the way of "pkill -9 schedtop". */
	prctl(PR_SET_NAME, "sched-guardian");
	/* Holding our terminal or pipes open would keep their readers waiting. */
	dup2(fd, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	send(STDIN_FILENO, &word, 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &word, 1)) != 1)
		while (nr_duties--)
			duties[nr_duties].undo(duties[nr_duties].context);
	_exit(EXIT_SUCCESS);
}

/* Returns once the guardian has left our process group. */
static int start(struct guardian *guardian)
{
	int ends[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	*guardian = (struct guardian){ fork(), ends[0] };
	if (!guardian->pid)
		watch(ends[1]);
	close(ends[1]);
	if (guardian->pid > 0 && TEMP_FAILURE_RETRY(read(ends[0], &ready, 1)) == 1)
		return 0;
	close(ends[0]);
	return -1;
}

static void dismiss(const struct guardian *guardian)
{
	if (!guardian->pid)
		return;
	send(guardian->fd, "", 1, MSG_NOSIGNAL);
	close(guardian->fd);
	TEMP_FAILURE_RETRY(waitpid(guardian->pid, NULL, 0));
}

/* The new guardian is on watch before the old one leaves. */
static int change_guard(void)
{
	struct guardian next = { 0 };

	if (nr_duties && start(&next))
		return -1;
	dismiss(&on_watch);
	on_watch = next;
	return 0;
}

int guardian_add(undo_fn undo, void *context, struct error *error)
{
	if (nr_duties == MAX_DUTIES)
		return error_set(error, "too many changes to keep track of");
	duties[nr_duties++] = (struct duty){ undo, context };
	if (!change_guard())
		return 0;
	nr_duties--;
	return error_errno(error, "cannot start the process that would undo the change");
}

static struct duty *find_duty(undo_fn undo, const void *context)
{
	for (size_t i = 0; i < nr_duties; i++)
		if (duties[i].undo == undo && duties[i].context == context)
			return &duties[i];
	return NULL;
}

void guardian_cancel(undo_fn undo, const void *context)
{
	struct duty *duty = find_duty(undo, context);

	if (!duty)
		return;
	*duty = duties[--nr_duties];
	change_guard();
}

void guardian_undo(undo_fn undo, void *context)
{
	if (find_duty(undo, context))
		undo(context);
	guardian_cancel(undo, context);
}

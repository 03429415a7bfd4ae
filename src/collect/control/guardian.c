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
	MAX_UNDO_STEPS = 4
};

struct guardian {
	pid_t pid; /* 0 if there is none */
	int fd;
};

static struct undo_step {
	undo_fn undo;
	void *context;
} undo_steps[MAX_UNDO_STEPS];
static size_t nr_undo_steps;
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
		while (nr_undo_steps--)
			undo_steps[nr_undo_steps].undo(undo_steps[nr_undo_steps].context);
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

	if (nr_undo_steps && start(&next))
		return -1;
	dismiss(&on_watch);
	on_watch = next;
	return 0;
}

int guardian_add(undo_fn undo, void *context, struct error *error)
{
	if (nr_undo_steps == MAX_UNDO_STEPS)
		return error_set(error, "too many changes to keep track of");
	undo_steps[nr_undo_steps++] = (struct undo_step){ undo, context };
	if (!change_guard())
		return 0;
	nr_undo_steps--;
	return error_errno(error, "cannot start the process that would undo the change");
}

static struct undo_step *find_undo_step(undo_fn undo, const void *context)
{
	for (size_t i = 0; i < nr_undo_steps; i++)
		if (undo_steps[i].undo == undo && undo_steps[i].context == context)
			return &undo_steps[i];
	return NULL;
}

void guardian_cancel(undo_fn undo, const void *context)
{
	struct undo_step *undo_step = find_undo_step(undo, context);

	if (!undo_step)
		return;
	*undo_step = undo_steps[--nr_undo_steps];
	change_guard();
}

void guardian_undo(undo_fn undo, void *context)
{
	if (find_undo_step(undo, context))
		undo(context);
	guardian_cancel(undo, context);
}

// SPDX-License-Identifier: MIT
#include "collect/control/command.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/control/priority.h"
#include "collect/descriptors.h"

enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128
};

static sigset_t ignored_at_start, blocked_at_start;

void command_save_signals(void)
{
	struct sigaction action;
	sigset_t none;

	sigemptyset(&ignored_at_start);
	for (int number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
			sigaddset(&ignored_at_start, number);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, &blocked_at_start);
}

static void restore_signals(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&ignored_at_start, number) == 1 ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &blocked_at_start, NULL);
}

/*
 * privilege_init() emptied the inheritable and ambient sets, so execve() passes on none of our
 * capabilities. It works the command's out afresh, from the user and the file.
 */
static void execute(char *const argv[], const int stdio[3])
{
	for (int fd = 0; fd < 3; fd++)
		if (stdio[fd] >= 0)
			dup2(stdio[fd], fd);
	descriptors_restore_limit();
	execvp(argv[0], argv);
}

static int status_of(int failure)
{
	return failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static _Noreturn void execute_when_told(int gate, char *const argv[], const int stdio[3])
{
	int failure;
	char go;

	priority_restore();
	restore_signals();
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(STATUS_CANNOT_RUN);
	execute(argv, stdio);
	failure = errno;
	send(gate, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(status_of(failure));
}

struct spawn {
	char *const *argv;
	const int *stdio;
};

/* It shares our memory, so it makes system calls and changes nothing else. */
static int execute_at_once(void *context)
{
	const struct spawn *spawn = context;

	priority_restore();
	restore_signals();
	execute(spawn->argv, spawn->stdio);
	return status_of(errno);
}

/* posix_spawn() cannot put back the nice value or the limit on descriptors. */
pid_t command_spawn(char *const argv[], const int stdio[3], struct error *error)
{
	static _Alignas(max_align_t) char stack[64 * KIB];
	struct spawn spawn = { argv, stdio };
	const pid_t pid = clone(execute_at_once, stack + sizeof(stack),
				CLONE_VM | CLONE_VFORK | SIGCHLD, &spawn);

	return pid < 0 ? error_errno(error, "cannot run %s", argv[0]) : pid;
}

int command_prepare(struct command *command, char *const argv[], const int stdio[3],
		    struct error *error)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno(error, "cannot run %s", argv[0]);
	*command = (struct command){ fork(), ends[0], argv[0] };
	if (!command->pid) {
		close(ends[0]);
		execute_when_told(ends[1], argv, stdio);
	}
	close(ends[1]);
	if (command->pid > 0)
		return 0;
	close(ends[0]);
	return error_errno(error, "cannot run %s", argv[0]);
}

int command_start(struct command *command, struct error *error)
{
	int failure = 0;
	ssize_t got;

	send(command->gate, "", 1, MSG_NOSIGNAL);
	got = TEMP_FAILURE_RETRY(read(command->gate, &failure, sizeof(failure)));
	close(command->gate);
	if (got <= 0)
		return 0;
	errno = failure;
	return error_errno(error, "cannot run %s", command->name);
}

bool command_list_children(int pid, int tid, struct id_list *children)
{
	struct span text;
	uint64_t child;

	if (!kfile_read(&text, "/proc/%d/task/%d/children", pid, tid))
		return false;
	while (scan_number(&text, &child))
		*ARRAY_APPEND(children->ids, children->count) = (int)child;
	return true;
}

void command_quote(char *line, size_t size, char *const argv[])
{
	static const char cut[] = "...";
	struct buffer text = { 0 };

	for (char *const *word = argv; *word; word++) {
		const bool plain = **word && !strpbrk(*word, " \t\n\"'\\$`!*?[]{}()<>|&;#~");

		buffer_printf(&text, "%s%s", word == argv ? "" : " ", plain ? "" : "'");
		for (const char *c = *word; *c; c++)
			buffer_append(&text, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
		buffer_append(&text, "'", !plain);
	}
	text_copy(line, size, text.data);
	if (text.length >= size)
		memcpy(line + size - sizeof(cut), cut, sizeof(cut));
	buffer_free(&text);
}

int command_exit_status(int wait_status)
{
	if (WIFSIGNALED(wait_status))
		return STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
	return WEXITSTATUS(wait_status);
}

/* SPDX-License-Identifier: MIT */
/* Launching a command with the priority, limits and signals that we were started with. */
#ifndef SCHEDTOP_COLLECT_CONTROL_COMMAND_H
#define SCHEDTOP_COLLECT_CONTROL_COMMAND_H

#include <sys/types.h>

#include "base/error.h"
#include "collect/kfile.h"

struct command {
	pid_t pid;
	int gate; /* the child waits on this before it executes, and answers on it if it cannot */
	const char *name;
};

/*
 * Notes which signals came ignored or blocked, for the command to inherit, and unblocks them for
 * us. Call it before any handler is installed.
 */
void command_save_signals(void);

/*
 * Forks, but holds the child back so that counters can be attached to it. @stdio gives its
 * standard input, output and error; -1 leaves one as ours.
 */
int command_prepare(struct command *command, char *const argv[], const int stdio[3],
		    struct error *error);
/* Lets it go. If it cannot be executed, it exits as in a shell: 127 if not found, else 126. */
int command_start(struct command *command, struct error *error);

/*
 * Both steps in one, and quicker, since no page tables are copied. Gives the child's PID, or -1.
 * One that cannot be executed exits as above, and there is no error.
 */
pid_t command_spawn(char *const argv[], const int stdio[3], struct error *error);

/* Appends the children of one thread. Fails if it is gone, or without CONFIG_PROC_CHILDREN. */
bool command_list_children(int pid, int tid, struct id_list *children);

/* As one would type it into a shell. If it does not fit, it ends in "...". */
void command_quote(char *line, size_t size, char *const argv[]);

/* A status from wait(2) as a shell would report it. */
int command_exit_status(int wait_status);

#endif

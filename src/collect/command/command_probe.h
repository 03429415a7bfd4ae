/* SPDX-License-Identifier: MIT */
/*
 * Follows a launched command. Most processes of a build live for less than a poll, so its
 * descendants are also read between polls, as often as 1% of a CPU allows.
 */
#ifndef SCHEDTOP_COLLECT_COMMAND_COMMAND_PROBE_H
#define SCHEDTOP_COLLECT_COMMAND_COMMAND_PROBE_H

#include "base/error.h"

struct command_probe;

/* For a command that has been forked and is held back. The collection that holds it closes it. */
struct command_probe *command_probe_open(int pid, struct error *error);
/* Call it just before the command is let go. */
void command_probe_start(struct command_probe *probe);

#endif

/* SPDX-License-Identifier: MIT */
/* The collector that follows "-- COMMAND". */
#ifndef SCHEDTOP_COLLECT_COMMAND_COMMAND_PROBE_H
#define SCHEDTOP_COLLECT_COMMAND_COMMAND_PROBE_H

#include "collect/control/command.h"

struct command_probe;

/*
 * For a command that is still held back, and which outlives the probe. The collection that holds
 * the probe closes it.
 */
struct command_probe *command_probe_open(struct command *command, bool with_cmdlines,
					 struct error *error);

#endif

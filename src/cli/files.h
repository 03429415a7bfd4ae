/* SPDX-License-Identifier: MIT */
/* The files that a command line names, taken together. */
#ifndef SCHEDTOP_CLI_FILES_H
#define SCHEDTOP_CLI_FILES_H

#include "cli/options.h"

/* Refuses an output that is also an input or another output, under whatever name. */
int files_check(const struct options *options, struct error *error);

#endif

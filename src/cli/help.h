/* SPDX-License-Identifier: MIT */
/* What the table of options tells people, and their shells. */
#ifndef SCHEDTOP_CLI_HELP_H
#define SCHEDTOP_CLI_HELP_H

#include <stdio.h>

void help_print(FILE *out);

struct shell;

/* NULL if @name is not bash, zsh or fish. */
const struct shell *completion_shell(const char *name);
/* What the scripts in data/completion ask for. */
void completion_print(FILE *out, const struct shell *shell);

#endif

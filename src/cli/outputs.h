/* SPDX-License-Identifier: MIT */
/* Every output but the dashboard. */
#ifndef SCHEDTOP_CLI_OUTPUTS_H
#define SCHEDTOP_CLI_OUTPUTS_H

#include "cli/options.h"
#include "engine/source.h"

/* Prints in the chosen format. A reader that has gone away, as head does, is no failure. */
int print_report(const struct options *options, struct report *report, struct error *error);
/* Runs the source to its end. */
int output_source(const struct options *options, struct source *source, struct error *error);
int flush_output(struct error *error);

#endif

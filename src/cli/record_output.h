/* SPDX-License-Identifier: MIT */
/* --record, --record-dir and --metrics-file: the outputs that go on for as long as the source. */
#ifndef SCHEDTOP_CLI_RECORD_OUTPUT_H
#define SCHEDTOP_CLI_RECORD_OUTPUT_H

#include "cli/options.h"
#include "engine/source.h"

int record_output(const struct options *options, struct source *source, struct error *error);

#endif

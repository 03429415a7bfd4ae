/* SPDX-License-Identifier: MIT */
/* The part of the command line that is about recording, and about which part to replay. */
#ifndef SCHEDTOP_CLI_RECORD_OPTIONS_H
#define SCHEDTOP_CLI_RECORD_OPTIONS_H

#include "cli/option_table.h"
#include "engine/record.h"
#include "engine/time_range.h"

/* Zero-initialise one. */
struct record_options {
	struct record_plan plan;
	const char *metrics_file;
	mode_t mode; /* of every private file; 0 if it was not given */
	struct time_range range;
};

/* Takes each option as it comes, and passes over those that are not its own. */
int record_options_take(struct record_options *options, enum option_id id, const char *argument,
			struct error *error);
/* Checks them against each other. @given has an entry for each option. */
int record_options_settle(struct record_options *options, const bool *given, struct error *error);

#endif

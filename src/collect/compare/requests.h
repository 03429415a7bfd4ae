/* SPDX-License-Identifier: MIT */
/* --requests: how many jobs a side has done, from a command that prints its running total. */
#ifndef SCHEDTOP_COLLECT_COMPARE_REQUESTS_H
#define SCHEDTOP_COLLECT_COMPARE_REQUESTS_H

#include "base/error.h"
#include "model/sample/compare_sample.h"

struct request_counter {
	const char *command; /* NULL if there is none, or once it has failed */
	uint64_t first;
	uint64_t latest;
	bool failed; /* at the last poll */
	struct error failure;
	enum reason why;
};

/* Runs it once, so that a wrong command is refused at the start. @command may be NULL. */
int request_counter_open(struct request_counter *counter, const char *command, struct error *error);
void request_counter_poll(struct request_counter *counter);
/*
 * Gives the count since it was opened. A failure is expected of a side that has @exited, whose
 * count stays. Any other is warned of, and leaves the count missing from then on.
 */
struct compare_count request_counter_settle(struct request_counter *counter, bool exited);

#endif

/* SPDX-License-Identifier: MIT */
/* The lines of --doctor: whether this machine can measure something, and if not, what to do. */
#ifndef SCHEDTOP_COLLECT_CHECK_H
#define SCHEDTOP_COLLECT_CHECK_H

#include <stdbool.h>
#include <stddef.h>

#include "base/util.h"

struct check {
	const char *id; /* in JSON; never changes */
	const char *subject;
	bool available;
	char state[512];
	const char *remedy; /* in words; NULL if there is nothing to mend */
	const char *command;
};

struct checks {
	struct check *items;
	size_t count;
};

/* The pointer is good until the next line is added. */
struct check *check_add(struct checks *checks, const char *id, const char *subject);
PRINTF_LIKE(3, 4) void check_state(struct check *check, bool available, const char *format, ...);
void check_remedy(struct check *check, const char *words, const char *command);

#endif

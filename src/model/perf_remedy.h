/* SPDX-License-Identifier: MIT */
/* What a user can do when perf events are missing. */
#ifndef SCHEDTOP_MODEL_PERF_REMEDY_H
#define SCHEDTOP_MODEL_PERF_REMEDY_H

#include "model/value.h"

/* What was to be counted. Each takes a different kernel.perf_event_paranoid. */
enum perf_scope {
	PERF_SCOPE_CPUS,
	PERF_SCOPE_TASKS
};

struct perf_remedy {
	const char *brief;	     /* for a message */
	const char *words, *command; /* for --doctor; NULL if no command helps */
};

const struct perf_remedy *perf_remedy(enum reason why, enum perf_scope scope);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Capabilities. At start all are given up but the few that schedtop can use, and each of those is
 * effective only around the call that needs it. Having none of them is the normal case.
 */
#ifndef SCHEDTOP_COLLECT_CONTROL_PRIVILEGE_H
#define SCHEDTOP_COLLECT_CONTROL_PRIVILEGE_H

#include <stdbool.h>

enum privilege {
	PRIVILEGE_PERF,	       /* opening counters */
	PRIVILEGE_SYSCTL,      /* kernel.sched_schedstats */
	PRIVILEGE_SCHEDULE,    /* our own nice value; pinning another user's threads */
	PRIVILEGE_LOCK_MEMORY, /* mapping perf's rings beyond kernel.perf_event_mlock_kb */
	PRIVILEGE_BPF,	       /* loading and attaching BPF programs */
	PRIVILEGE_SEE_TASKS,   /* root under hidepid */
	NR_PRIVILEGES
};

/*
 * Drops the capabilities that we never use. If @measuring is false, as when we only read files, it
 * also drops those for all the purposes above.
 */
void privilege_init(bool measuring);

/*
 * privilege_raise() makes effective whichever capabilities we hold for @purpose, until the matching
 * privilege_lower(). Pairs may nest. privilege_lower() preserves errno.
 */
void privilege_raise(enum privilege purpose);
void privilege_lower(void);

bool privilege_allows_bpf(void);
/* Whether we were given capabilities that whoever ran us does not have. */
bool privilege_is_elevated(void);

#endif

/* SPDX-License-Identifier: MIT */
/* A domain's settings, which debugfs shows to root while sched/verbose is on. */
#ifndef SCHEDTOP_COLLECT_PROC_TUNABLES_H
#define SCHEDTOP_COLLECT_PROC_TUNABLES_H

#include <stddef.h>

enum {
	MAX_TUNABLES = 8
};

struct tunable {
	const char *name;
	char value[256];
};

/* Returns how many there are: none if debugfs does not offer them. */
size_t tunables_read(int cpu, int level, struct tunable tunables[MAX_TUNABLES]);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Copies of /proc/schedstat, made into samples. They hold no HZ, topology or tasks, and their only
 * clock is jiffies. All are kept in memory, so there is a limit on the text and on its samples.
 */
#ifndef SCHEDTOP_STORE_DUMPS_H
#define SCHEDTOP_STORE_DUMPS_H

#include "model/sample/sample.h"
#include "store/input.h"

#define DUMPS_LIMIT (256 * MIB)
#define DUMPS_MEMORY_LIMIT (512 * MIB)
enum {
	ASSUMED_HZ = 250
};

struct dumps {
	struct machine machine;
	struct sample **samples;
	size_t count;
	uint64_t text_bytes;
	size_t sample_bytes;
	struct cpumask last_absent; /* so that a series of excerpts is warned of once */
};

/* With an @hz of 0, it is assumed. */
void dumps_init(struct dumps *dumps, int hz);
/* Adds every dump in the input. */
int dumps_read(struct dumps *dumps, struct input *input, struct error *error);
/* Names the domains from sched-scoreboard's domain_map.cfg, whose lines read "domain0:SMT". */
int dumps_read_names(struct dumps *dumps, struct input *input, struct error *error);
/* After the last file. A lone dump is given zeros to be set against. */
int dumps_finish(struct dumps *dumps, struct error *error);
void dumps_free(struct dumps *dumps);

#endif

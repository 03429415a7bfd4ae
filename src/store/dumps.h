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
	/* CPUs that the last dump lacked, so as to warn only once */
	struct cpumask last_absent;
};

/* If @hz is 0, ASSUMED_HZ is used. */
void dumps_init(struct dumps *dumps, int hz);
/* Adds every dump in the input. */
int dumps_read(struct dumps *dumps, struct input *input, struct error *error);
/* Names the domains from sched-scoreboard's domain_map.cfg, whose lines read "domain0:SMT". */
int dumps_read_names(struct dumps *dumps, struct input *input, struct error *error);
/*
 * Call after the last file. If there was only one dump, a sample of zeros is put before it, so that
 * its interval is the time since boot.
 */
int dumps_finish(struct dumps *dumps, struct error *error);
void dumps_free(struct dumps *dumps);

#endif

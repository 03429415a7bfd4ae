/* SPDX-License-Identifier: MIT */
/* A way to follow every context switch. Each gives a switch log for every poll. */
#ifndef SCHEDTOP_COLLECT_SWITCHES_SWITCH_SOURCE_H
#define SCHEDTOP_COLLECT_SWITCHES_SWITCH_SOURCE_H

#include "base/error.h"
#include "model/sample/sample.h"

struct task_id {
	int pid;
	int tid;
};

/* Finds the name of a task that the polls know, or gives NULL. */
struct task_names {
	const char *(*find)(const void *context, struct task_id id);
	const void *context;
};

struct switch_source {
	/* Gives the state that the rest get. Fails, saying why, unless it can follow every CPU. */
	void *(*open)(const struct sample *latest, struct task_names names, struct error *error);
	/* Readable when a buffer is filling up, and should be drained before the next poll. */
	int (*fd)(const void *state);
	void (*drain)(void *state, uint64_t until_ns);
	/*
	 * After a drain up to the sample's time, and once its threads are in. Gives NULL if the log
	 * would not cover the whole interval on every CPU.
	 */
	struct switch_log *(*finish)(void *state, struct sample *sample);
	void (*close)(void *state);
};

extern const struct switch_source bpf_source;  /* collect/waits/hooks.c */
extern const struct switch_source perf_source; /* switch_rings.c */

#endif

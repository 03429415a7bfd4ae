/* SPDX-License-Identifier: MIT */
/*
 * A collector fills one part of each sample from one kernel interface. All of them are listed in
 * collection.c, which calls each hook in the order of that list. Any hook may be NULL.
 */
#ifndef SCHEDTOP_COLLECT_COLLECTOR_H
#define SCHEDTOP_COLLECT_COLLECTOR_H

#include "collect/check.h"
#include "model/interval/selection.h"

struct task_id {
	int pid;
	int tid;
};

/* Finds the name of a task that the polls know, or gives NULL. */
struct task_names {
	const char *(*find)(const void *context, struct task_id id);
	const void *context;
};

/* What the collectors of one run share. */
struct collection {
	const struct selection
		*selection;	/* isolated CPUs and sleeping processes that were named */
	uint64_t scan_limit_ns; /* how long a poll may spend on threads; 0 for no limit */
	struct system_reader *system;
	struct task_reader *tasks;
	struct command *command; /* that is held back, and is to be followed; or NULL */
	/* Each of these is collected from while it is set, and closed with the collection. */
	struct latency_reader *latency;
	struct compare_probe *probe;
	void **states; /* in step with the list of collectors */
};

struct collector {
	/* Gives the state that the other hooks get. Without it, they get the collection. */
	void *(*open)(struct collection *collection);
	/* For what is quick to read, and so lies closest to the sample's time. */
	void (*poll)(void *state, struct sample *sample);
	/* After every poll(): for what is slow, or needs the sample's threads. */
	void (*scan)(void *state, struct sample *sample);
	/* A descriptor that becomes readable when drain() cannot wait for the next poll; or -1. */
	int (*fd)(const void *state);
	void (*drain)(void *state);
	void (*close)(void *state);
	/* Adds its lines of --doctor. */
	void (*check)(void *state, const struct sample *sample, struct checks *checks);
};

#endif

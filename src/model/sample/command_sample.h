/* SPDX-License-Identifier: MIT */
/* What a launched command and all its descendants have used, from its start up to one poll. */
#ifndef SCHEDTOP_MODEL_SAMPLE_COMMAND_SAMPLE_H
#define SCHEDTOP_MODEL_SAMPLE_COMMAND_SAMPLE_H

#include <stddef.h>

#include "model/sample/thread.h"

enum {
	COMMAND_MAX_PROGRAMS = 128,
	COMMAND_MAX_STEPS = 64
};

/* The processes of one name, as far as they were read while they lived. */
struct command_program {
	char name[COMM_SIZE];
	uint64_t processes;
	uint64_t run_ns;
};

struct command_sample {
	int pid;
	bool ended;
	int exit_status;	       /* as a shell reports it, once it has ended */
	const struct cpumask *allowed; /* interned; NULL if unknown */
	uint64_t elapsed_ns;

	uint64_t run_ns;
	/* A parent that ignores SIGCHLD gets no account of its children, so some are left out. */
	bool run_is_lower_bound;
	/* A thread's wait is lost when it exits. These two are of the threads that were read. */
	uint64_t seen_run_ns;
	uint64_t seen_wait_ns;

	/* run_ns after 1, 2, 3... steps, in microseconds. The step doubles when they run out. */
	uint64_t step_ns;
	uint64_t steps_us[COMMAND_MAX_STEPS];
	size_t nr_steps;

	/* In the order in which they were first seen, so each keeps its place from poll to poll. */
	size_t nr_programs;
	struct command_program programs[];
};

static inline size_t command_sample_size(size_t nr_programs)
{
	return sizeof(struct command_sample) + nr_programs * sizeof(struct command_program);
}

#endif

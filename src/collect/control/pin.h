/* SPDX-License-Identifier: MIT */
/* Pinning every thread of some processes for as long as schedtop lives, and no longer. */
#ifndef SCHEDTOP_COLLECT_CONTROL_PIN_H
#define SCHEDTOP_COLLECT_CONTROL_PIN_H

#include "base/cpumask.h"
#include "base/error.h"

struct pin;

struct pin_request {
	int pid;
	const struct cpumask *cpus;
	bool may_have_exited; /* if it has exited since it was listed, that is no error */
};

/* Refuses a process that another run has pinned. A failure changes nothing. */
struct pin *pin_apply(const struct pin_request *requests, size_t count, struct error *error);
/* Gives each thread its own mask back, and frees @pin, which may be NULL. */
void pin_restore(struct pin *pin);

/*
 * Pins a task that we started, whose old mask need not be restored. Fails unless the task gets all
 * of @cpus.
 */
int pin_task(int tid, const struct cpumask *cpus, struct error *error);
bool pin_get_affinity(int tid, struct cpumask *cpus);

#endif

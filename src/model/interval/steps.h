/* SPDX-License-Identifier: MIT */
/* The steps of interval_make(), which has a file for each. Nothing else includes this. */
#ifndef SCHEDTOP_MODEL_INTERVAL_STEPS_H
#define SCHEDTOP_MODEL_INTERVAL_STEPS_H

#include "model/interval/interval.h"

/* The change in a 32-bit counter. Fails if a fall is too great to be a wrap in that time. */
bool counter32_change(uint32_t from, uint32_t to, uint64_t elapsed_ns, uint64_t *change);

/* @why is why no domain can be measured, if there is such a reason. */
void interval_make_domains(struct interval *interval, const struct sample *from, enum reason why);

/* What the tasks have to say about one CPU. */
struct cpu_sums {
	uint64_t stayed_ns;  /* run time of threads that did not move */
	uint64_t polled_ns;  /* ... and a share of the time of those that did */
	uint64_t pending_ns; /* run time of threads that may still be on it, and so unbooked */
	bool runnable_at_start;
	bool never_idle;
	bool guessed; /* some of these figures belong to a thread that moved */

	uint64_t wait_ns;
	uint64_t moved_wait_ns;	   /* all the waiting of threads that came to it or left it */
	uint64_t wait_unbooked_ns; /* waits in progress, which the kernel has yet to count */
	uint64_t wait_overdue_ns;  /* counted now, but waited in earlier intervals */
	uint64_t timeslices;
	uint64_t migrations;

	bool recorded; /* by --exact */
	uint64_t recorded_ns;
	uint64_t recorded_switches;
};

struct task_sums {
	struct cpu_sums *cpus; /* in step with the interval's */
	uint64_t moved_ns;     /* run time of threads that moved, which may belong to any CPU */
	bool turnover; /* tasks were born, died or went unread, so polling may have missed some */
};

void interval_make_tasks(struct interval *interval, const struct sample *from,
			 struct task_sums *all_sums);
void interval_apply_switch_log(struct interval *interval, struct task_sums *all_sums);
void interval_make_busy(struct interval *interval, const struct sample *from,
			const struct task_sums *all_sums);
void interval_fit_placements(struct interval *interval);
void interval_make_load(struct interval *interval, const struct task_sums *all_sums);

/* Where no waits were timed. It needs the placements and each CPU's unattributed time. */
void interval_estimate_culprits(struct interval *interval);

#endif

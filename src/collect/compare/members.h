/* SPDX-License-Identifier: MIT */
/*
 * The CPU time and page faults of a set of processes that come and go, each counted once.
 *
 * A member's CPU clock is read at every poll. What it did after its last poll, and all of a child
 * that no poll saw, turns up in its parent's cutime once the parent has waited for it. The part
 * of that which the polls had already counted is taken off.
 */
#ifndef SCHEDTOP_COLLECT_COMPARE_MEMBERS_H
#define SCHEDTOP_COLLECT_COMPARE_MEMBERS_H

#include "collect/compare/threads.h"

struct usage {
	uint64_t cpu_ns;
	uint64_t faults;
};

struct member {
	int pid;
	int parent;
	uint64_t start_ticks;
	char comm[COMM_SIZE];
	int nr_threads;
	int nr_polls; /* that have found it */
	bool newborn; /* it started after the first poll, so all of its life counts */
	bool zombie;
	bool ignores_children; /* SIGCHLD, so that their times never reach its cutime */
	bool gone;
	uint64_t used_ns;	  /* between the last two polls */
	struct usage own, reaped; /* the kernel's totals at the last poll */
	/* Of children that have gone: counted, and still to turn up in cutime. The newer is last.
	 */
	struct usage counted[2];
	struct kfile stat_file;
	/* For the caller to fill. They are freed with the member. */
	struct compare_threads threads;
	struct compare_events *events;
};

/* Zero-initialise all but the first. */
struct members {
	bool whole_tree;     /* every child of a member is a member, so cutime counts */
	struct member *list; /* by pid; those that have just gone stay until the next poll */
	size_t count;
	struct usage total; /* since the first poll */
	bool lost;	    /* some CPU time before the last poll may be missing from that */
	uint64_t polled_ticks;
};

/* @pids, in ascending order, are the members now. They were listed after @listed_ticks. */
void members_poll(struct members *members, const struct id_list *pids, uint64_t listed_ticks);
void members_free(struct members *members);

#endif

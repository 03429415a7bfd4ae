/* SPDX-License-Identifier: MIT */
/*
 * A finding names a scheduling problem, its cause and the cure.
 *
 * Each interval is examined alone, and a finding is shown when most of the last few agree on it.
 * So it depends on those intervals and nothing else: it does not flicker, and a replay shows what
 * the live run did however the cursor got there.
 */
#ifndef SCHEDTOP_MODEL_FINDINGS_FINDINGS_H
#define SCHEDTOP_MODEL_FINDINGS_FINDINGS_H

#include "model/interval/interval.h"

/* The most pressing first. */
enum finding_id {
	FINDING_STARVED,
	FINDING_THROTTLED,
	FINDING_PINNED,
	FINDING_ISOLATED,
	FINDING_IMBALANCED,
	FINDING_OVERLOADED,
	FINDING_STEAL,
	FINDING_CROSS_NODE,
	FINDING_TICK_ALIASING,
	NR_FINDING_IDS
};

enum {
	FINDING_VOTERS = 3,
	MAX_FINDING_TASKS = 8
};

struct finding_kind {
	const char *name;
	const char *meaning;
};

extern const struct finding_kind finding_kinds[NR_FINDING_IDS];

struct finding {
	enum finding_id id;
	struct cpumask cpus;
	const char *cgroup; /* interned; NULL unless it is about one */
	struct culprit {
		int pid;
		int tid;
		char comm[COMM_SIZE];
		bool bystander;
	} tasks[MAX_FINDING_TASKS]; /* bystanders last */
	size_t nr_tasks;
	char summary[384];
	char evidence[512];
	char advice[384];
};

struct findings {
	struct finding *items;
	size_t count;
};

/* What this interval alone suggests. */
struct findings findings_examine(const struct interval *interval);
/* What holds, given the suggestions of up to FINDING_VOTERS intervals, the newest first. */
struct findings findings_settle(const struct findings *const suggestions[], size_t count);
void findings_free(struct findings *findings);

/* Whether two findings, from different intervals, are the same problem. */
bool findings_match(const struct finding *a, const struct finding *b);
bool findings_carry(size_t votes, size_t voters);

#endif

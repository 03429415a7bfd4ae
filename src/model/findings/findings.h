/* SPDX-License-Identifier: MIT */
/*
 * A finding names a scheduling problem, its cause and the cure.
 *
 * A rule looks at one interval, and gives named figures and sentences that refer to them by name.
 * Findings of several intervals add up as the intervals do, and the sentences are then filled in
 * again. So a finding's text is always about all the time that it is labelled with.
 */
#ifndef SCHEDTOP_MODEL_FINDINGS_FINDINGS_H
#define SCHEDTOP_MODEL_FINDINGS_FINDINGS_H

#include <limits.h>

#include "model/interval/interval.h"

enum {
	MAX_FINDING_KINDS = 32, /* preview_kinds() has one bit for each */
	MAX_FINDING_TASKS = 8,
	MAX_FINDING_FIGURES = 10,
	MAX_FINDING_NAMES = 10,
	MAX_NAMED_TIMES = 6,
	MAX_TEMPLATE_PIECES = 4,
	FINDING_NAME_SIZE = 256 /* a Kubernetes container's path has about 200 bytes */
};

struct rule_context;

struct finding_kind {
	const char *name;
	void (*examine)(struct rule_context *context);
	const char *meaning;
};

/*
 * The rules run in this order, the most specific cause first. Once a rule has explained a wait,
 * later rules leave that wait out.
 */
extern const struct finding_kind finding_kinds[];
extern const int nr_finding_kinds;

enum figure_sum {
	FIGURE_RATIO,	/* sum / weight, each added up over the intervals */
	FIGURE_TOTAL,	/* added up */
	FIGURE_SETTING, /* as it was in the costliest interval */
};

struct finding_figure {
	const char *name;
	enum unit unit;
	enum figure_sum how;
	bool estimate;
	double sum;
	double weight;
	double peak; /* the most in any one interval */
};

/* Programs or cgroups, with the seconds that each lost or took from others, the largest first. */
struct named_times {
	struct named_time {
		char name[FINDING_NAME_SIZE];
		double seconds;
	} items[MAX_NAMED_TIMES];
	size_t count;
};

enum finding_part {
	PART_SUMMARY,
	PART_EVIDENCE,
	PART_ADVICE,
	NR_FINDING_PARTS
};

/* What a finding says about a queue on every CPU. */
enum queue_role {
	QUEUE_UNRELATED,
	QUEUE_EXPLAINED, /* its culprit's tasks are in that queue */
	QUEUE_REPORTED,	 /* it is the overloaded finding */
};

struct finding {
	int id; /* its row in finding_kinds */
	struct cpumask cpus;
	char cgroup[PATH_MAX]; /* empty unless it is about one */
	uint64_t subject; /* tells it from others of its kind; 0 if the cgroup or CPUs do that */
	bool conclusive;  /* one interval is proof enough */
	enum queue_role queue_role;

	double held_s;
	double cost_s;		/* the time that tasks lost to it, summed over tasks */
	double culprits_cost_s; /* the part of cost_s that another finding's culprit lost */
	/* The cost in the costliest interval. The tasks and names come from that interval. */
	double peak_cost_s;
	double age_s; /* on the dashboard: how long ago it was last seen */

	struct finding_task {
		int pid;
		int tid;
		char comm[COMM_SIZE];
		bool bystander;	    /* a kernel thread, or a victim's lesser thread */
		float lost;	    /* of the interval; 0 unless it is a victim */
	} tasks[MAX_FINDING_TASKS]; /* bystanders last */
	size_t nr_tasks;
	struct named_times victims;
	struct named_times culprits;
	struct finding_figure figures[MAX_FINDING_FIGURES];
	size_t nr_figures;
	struct finding_name {
		const char *name;
		char text[FINDING_NAME_SIZE];
	} names[MAX_FINDING_NAMES];
	size_t nr_names;

	/* The templates are string literals in wording.h's syntax. The texts are made from them. */
	const char *templates[NR_FINDING_PARTS][MAX_TEMPLATE_PIECES];
	char summary[512];
	char evidence[768];
	char advice[640];
	/* A shell command that follows the advice, or "". Print it whole, on a line of its own. */
	char command[1024];
};

struct findings {
	struct finding *items;
	size_t count;
	/* The overloaded finding, if it was left out because the items explain its queue. */
	struct finding *superseded;
};

/* What this interval alone shows, the costliest first. */
struct findings findings_examine(const struct interval *interval);
void findings_free(struct findings *findings);

/* Whether two findings, from different intervals, are the same problem. */
bool findings_match(const struct finding *a, const struct finding *b);
/* NULL if none matches. */
struct finding *findings_find(const struct findings *findings, const struct finding *finding);
/*
 * For qsort(). A finding whose cost mostly falls on another finding's culprit comes after the
 * findings that harm other tasks.
 */
int findings_costliest_first(const void *left, const void *right);

/*
 * Adds to @total the same problem from another interval. The caller then brings the text up to date
 * with finding_write_text().
 */
void finding_add(struct finding *total, const struct finding *part);
void named_times_add(struct named_times *times, const char *name, double time_s);
void named_times_merge(struct named_times *total, const struct named_times *part);

struct value figure_value(const struct finding_figure *figure);
/* NULL if it has none of that name. */
const struct finding_figure *finding_figure(const struct finding *finding, const char *name);

#endif

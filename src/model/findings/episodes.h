/* SPDX-License-Identifier: MIT */
/*
 * The episodes of a whole timeline. An episode is a stretch of time in which one kind of finding
 * kept showing. It lasts for as long as the dashboard would go on naming the finding.
 *
 * Episodes are found from previews. A preview is the little that the timeline strip and the list of
 * episodes need to know of an interval. A compressed recording stores one with each sample, so a
 * day can be drawn without decoding its samples.
 */
#ifndef SCHEDTOP_MODEL_FINDINGS_EPISODES_H
#define SCHEDTOP_MODEL_FINDINGS_EPISODES_H

#include "model/findings/findings.h"

enum {
	PREVIEW_FINDINGS = 5
};

struct preview {
	float elapsed_s;
	float busy_pct;	     /* NAN if it was not measured */
	float queue_per_cpu; /* NAN if it was not measured */
	bool known;	     /* false if the rest has not been worked out */
	bool gap;
	bool scheduler_changed; /* a sched_ext scheduler came or went */
	uint8_t nr_findings;
	/* The costliest kinds that this interval alone shows. */
	struct previewed_finding {
		float cost_s; /* of all findings of the kind */
		uint8_t id;
		bool conclusive;
	} findings[PREVIEW_FINDINGS];
};

/* @found is what findings_examine() gave for the interval. */
struct preview preview_make(const struct interval *interval, const struct findings *found);
/* Does nothing if the kind is a new one, and there is no room for it. */
void preview_add_finding(struct preview *preview, struct previewed_finding finding);
/* A bit for each kind of finding in it. @preview may be NULL. */
uint32_t preview_kinds(const struct preview *preview);

/* Intervals are named by their positions, which are never 0. */
struct listed_episode {
	int id; /* in finding_kinds */
	size_t first, last;
	size_t confirmed; /* where the dashboard first names it; 0 if it never does */
	size_t worst;	  /* the costliest interval from @confirmed on */
	double cost_s, worst_cost_s;
	double held_s;
};

/* Zero-initialise one, add the previews in order, and finish it. */
struct episode_list {
	struct listed_episode *items; /* the costliest first */
	size_t count;
	struct listed_episode open[MAX_FINDING_KINDS];
};

void episode_list_add(struct episode_list *list, size_t position, const struct preview *preview);
void episode_list_finish(struct episode_list *list);
/* Leaves it empty. */
void episode_list_free(struct episode_list *list);

#endif

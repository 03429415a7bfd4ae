/* SPDX-License-Identifier: MIT */
/*
 * The episodes of a timeline, found from its previews. One is a stretch in which a kind of finding
 * kept showing: it lasts for as long as the dashboard would go on naming the finding.
 */
#ifndef SCHEDTOP_MODEL_EPISODES_EPISODE_LIST_H
#define SCHEDTOP_MODEL_EPISODES_EPISODE_LIST_H

#include "model/episodes/preview.h"

/* Intervals are named by their positions, which are never 0. */
struct listed_episode {
	int id; /* in finding_kinds */
	size_t first, last;
	size_t confirmed; /* where the dashboard first names it; 0 if it never does */
	size_t worst;	  /* the costliest from there on */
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

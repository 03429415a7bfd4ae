/* SPDX-License-Identifier: MIT */
/* The episodes of the whole timeline, kept up to date for the Findings view and for n and N. */
#ifndef SCHEDTOP_UI_PLAYER_EPISODES_H
#define SCHEDTOP_UI_PLAYER_EPISODES_H

#include "engine/timeline.h"
#include "model/findings/episodes.h"

enum {
	/* The view lists this many. n and N reach them all. */
	MOST_LISTED_EPISODES = 200
};

/* An episode, with what has been read from its samples. */
struct episode_row {
	struct listed_episode episode;
	bool described; /* whether the members below have been filled in */
	struct moment from, to;
	struct finding *finding; /* as its costliest interval shows it; may be NULL */
};

/* Zero-initialise it. */
struct episodes {
	bool wanted;	 /* a view is showing them; otherwise the list is not kept up to date */
	size_t chosen;	 /* a position that the view asks the player to go to, or 0 */
	double examined; /* the share of the timeline that has been searched for them */
	struct episode_list list;
	struct episode_row *rows; /* for the first episodes of the list */
	size_t nr_rows;
	size_t seen_previews, seen_begin, seen_end; /* the timeline's state at that listing */
};

/* Lists and describes them until @until_ns. Returns whether there is more to do. */
bool episodes_update(struct episodes *episodes, struct timeline *timeline, uint64_t until_ns);
bool episodes_are_stale(const struct episodes *episodes, const struct timeline *timeline);
/* The position that confirms the nearest episode after or before @cursor, or 0. */
size_t episodes_neighbour(struct episodes *episodes, const struct timeline *timeline, size_t cursor,
			  bool forward);
void episodes_free(struct episodes *episodes);

#endif

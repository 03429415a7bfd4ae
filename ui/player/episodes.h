/* SPDX-License-Identifier: MIT */
/*
 * An episode is a stretch of time in which a finding held. This lists those of the whole timeline,
 * for the Findings view and for the keys n and N.
 */
#ifndef SCHEDTOP_UI_PLAYER_EPISODES_H
#define SCHEDTOP_UI_PLAYER_EPISODES_H

#include "engine/timeline.h"
#include "model/findings/episodes.h"

enum {
	/* The Findings view lists at most this many episodes. The keys n and N reach them all. */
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
	double examined; /* the share of the timeline that has been searched for episodes */
	struct episode_list list;
	struct episode_row *rows; /* for the first episodes of the list */
	size_t nr_rows;
	/* The timeline's state when @list was made, to tell whether the list is out of date. */
	size_t seen_previews, seen_begin, seen_end;
};

/*
 * Updates the list and fills in its rows, stopping at @until_ns. Returns whether there is more to
 * do.
 */
bool episodes_update(struct episodes *episodes, struct timeline *timeline, uint64_t until_ns);
bool episodes_are_stale(const struct episodes *episodes, const struct timeline *timeline);
/*
 * The nearest position after or before @cursor at which an episode's finding was confirmed, or 0 if
 * there is none.
 */
size_t episodes_neighbour(struct episodes *episodes, const struct timeline *timeline, size_t cursor,
			  bool forward);
void episodes_free(struct episodes *episodes);

#endif

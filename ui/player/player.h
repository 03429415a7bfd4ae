/* SPDX-License-Identifier: MIT */
/* Where on the timeline the user is, and how that moves. Every kind of source is played alike. */
#ifndef SCHEDTOP_UI_PLAYER_PLAYER_H
#define SCHEDTOP_UI_PLAYER_PLAYER_H

#include "engine/source.h"
#include "ui/player/backfill.h"
#include "ui/player/episodes.h"
#include "ui/player/mark.h"

enum player_mode {
	PLAYER_FOLLOWING,
	PLAYER_PLAYING,
	PLAYER_PAUSED
};

/* Where b asked to go. It waits until the file has been read that far. */
struct jump {
	bool pending;
	bool is_percentage;
	double target;	       /* or else seconds into the run */
	struct time_spec time; /* stands in place of those, unless its kind is TIME_NONE */
};

struct player {
	struct source *source;
	enum player_mode mode;
	double speed;
	uint64_t step_due_ns;
	struct frame cursor; /* its position is 0 until there is an interval */

	struct mark mark;
	struct jump jump;

	size_t seen_end; /* of the timeline, when the next two were found */
	struct moment first, last;
	struct backfill backfill;
	struct episodes episodes;
	bool has_work;
};

/* A replay must already hold an interval. */
void player_init(struct player *player, struct source *source, const struct selection *selection,
		 enum player_mode mode);
void player_free(struct player *player);

/* Catches up with the source and the clock, and does a slice of the work that is pending. */
void player_update(struct player *player);
/* When that is next worth calling, on the monotonic clock. */
uint64_t player_due_ns(const struct player *player);

void player_toggle_pause(struct player *player);
void player_seek(struct player *player, size_t position);
void player_move(struct player *player, int64_t intervals);
/* To where the next or the previous episode of a finding begins to show. */
void player_seek_episode(struct player *player, bool forward);
void player_change_speed(struct player *player, double factor);
void player_set_mark(struct player *player, bool marked);

#endif

// SPDX-License-Identifier: MIT
#include "ui/player/player.h"

#include <math.h>

#include "base/clock.h"
#include "engine/loop.h"
#include "ui/status.h"

/* Keys wait for no longer than this. */
#define SLICE_NS (40 * NS_PER_MS)
/* For when someone is waiting to see a new place. The charts fill in on the next frames. */
#define SHORT_SLICE_NS (5 * NS_PER_MS)
/* Playing keeps the recording's pace within these bounds, and skips intervals to go faster. */
#define SHORTEST_STEP_S 0.05
#define LONGEST_STEP_S 2.0
#define SLOWEST 0.125
#define FASTEST 1024.0

void player_init(struct player *player, struct source *source, const struct selection *selection,
		 enum player_mode mode)
{
	const struct frame frame = { .timeline = &source->timeline, .selection = selection };

	*player = (struct player){
		.source = source, .mode = mode, .speed = 1, .cursor = frame, .mark.adder = frame
	};
}

void player_free(struct player *player)
{
	frame_free(&player->cursor);
	mark_free(&player->mark);
	episodes_free(&player->episodes);
}

static void follow_end(struct player *player)
{
	frame_seek(&player->cursor, player->source->timeline.end - 1);
	if (!source_is_growing(player->source))
		player->mode = PLAYER_PAUSED;
}

static void play(struct player *player)
{
	const size_t from = player->cursor.position;
	const double step_s = CLAMP(seconds(player->cursor.interval.elapsed_ns), SHORTEST_DELAY_S,
				    LONGEST_STEP_S) /
			      player->speed;

	if (monotonic_ns() < player->step_due_ns)
		return;
	frame_seek(&player->cursor, from + MAX(round_to_u64(SHORTEST_STEP_S / step_s), 1));
	if (player->cursor.position == from && source_is_growing(player->source))
		player->mode = PLAYER_FOLLOWING;
	else if (player->cursor.position == from && player->source->ended)
		player->mode = PLAYER_PAUSED;
	player->step_due_ns =
		monotonic_ns() + round_to_u64(MAX(step_s, SHORTEST_STEP_S) * (double)NS_PER_S);
}

static void find_ends(struct player *player)
{
	struct timeline *timeline = &player->source->timeline;

	if (player->seen_end == timeline->end)
		return;
	player->seen_end = timeline->end;
	timeline_ends(timeline, &player->first, &player->last);
}

static void jump_to_time(struct player *player)
{
	struct error error;
	size_t position;

	player->jump.pending = false;
	if (time_range_find(&player->jump.time, &player->source->timeline, &position, &error))
		status_complain(error.message);
	else
		player_seek(player, position);
}

static void try_jump(struct player *player)
{
	const struct jump *jump = &player->jump;
	const double first_s = player->first.offset_s, last_s = player->last.offset_s;
	const double time_s = jump->is_percentage
				      ? first_s + (last_s - first_s) * jump->target / 100
				      : jump->target;
	const bool needs_end = jump->is_percentage || jump->time.kind || time_s > last_s;

	if (needs_end && source_is_behind(player->source))
		return;
	if (jump->time.kind)
		jump_to_time(player);
	else
		player_seek(player, timeline_find_time(&player->source->timeline, time_s));
}

static bool do_spare_work(struct player *player, uint64_t until_ns)
{
	struct timeline *timeline = &player->source->timeline;
	const bool describing = episodes_update(&player->episodes, timeline, until_ns);
	const bool filling =
		backfill_run(&player->backfill, timeline, player->cursor.position, until_ns);

	player->episodes.examined = filling ? backfill_progress(&player->backfill, timeline) : 1;
	return describing || filling || episodes_are_stale(&player->episodes, timeline);
}

void player_update(struct player *player)
{
	const struct source *source = player->source;
	const bool awaited = player->jump.pending || !player->cursor.position;
	uint64_t until_ns;

	if (player->episodes.chosen)
		player_seek(player, player->episodes.chosen);
	player->episodes.chosen = 0;
	if (player->mode == PLAYER_FOLLOWING)
		follow_end(player);
	else if (!player->cursor.position)
		frame_step(&player->cursor);
	else if (player->mode == PLAYER_PLAYING && player->step_due_ns)
		play(player);
	if (player->mode == PLAYER_PLAYING && !player->step_due_ns)
		player->step_due_ns = monotonic_ns() + NS_PER_S / 2;
	find_ends(player);
	if (player->jump.pending)
		try_jump(player);
	until_ns = monotonic_ns() + (awaited ? SHORT_SLICE_NS : SLICE_NS);
	player->has_work = mark_add_up(&player->mark, player->cursor.position, until_ns);
	/* A file is first read to its end. */
	if (!player->has_work && (source->ended || source_is_growing(source)))
		player->has_work = do_spare_work(player, until_ns);
}

uint64_t player_due_ns(const struct player *player)
{
	const bool ending = player->mode == PLAYER_FOLLOWING && !source_is_growing(player->source);

	if (player->has_work || player->jump.pending || ending ||
	    player->seen_end != player->source->timeline.end)
		return 0;
	return player->mode == PLAYER_PLAYING ? player->step_due_ns : NEVER;
}

void player_seek(struct player *player, size_t position)
{
	if (!player->cursor.position || !frame_seek(&player->cursor, position))
		return;
	player->mode = PLAYER_PAUSED;
	player->jump.pending = false;
}

void player_move(struct player *player, int64_t intervals)
{
	player_seek(player, (size_t)MAX((int64_t)player->cursor.position + intervals, 0));
}

void player_seek_episode(struct player *player, bool forward)
{
	const size_t position = episodes_neighbour(&player->episodes, &player->source->timeline,
						   player->cursor.position, forward);

	if (position)
		player_seek(player, position);
	else if (player->episodes.examined < 1)
		status_say("No %s episode has been found yet; %.0f%% has been examined",
			   forward ? "later" : "earlier", floor(100 * player->episodes.examined));
	else
		status_say("There is no %s episode", forward ? "later" : "earlier");
}

static void start_playing(struct player *player)
{
	if (!source_is_growing(player->source) &&
	    player->cursor.position + 1 >= player->source->timeline.end)
		player_seek(player, 0);
	player->mode = PLAYER_PLAYING;
	player->step_due_ns = 0;
}

void player_toggle_pause(struct player *player)
{
	if (player->mode != PLAYER_PAUSED)
		player_move(player, 0);
	else if (source_is_growing(player->source))
		player->mode = PLAYER_FOLLOWING;
	else
		start_playing(player);
}

void player_change_speed(struct player *player, double factor)
{
	player->speed = CLAMP(player->speed * factor, SLOWEST, FASTEST);
	if (player->mode == PLAYER_PAUSED)
		start_playing(player);
}

void player_set_mark(struct player *player, bool marked)
{
	if (marked && player->cursor.position <= player->source->timeline.begin &&
	    player->mode != PLAYER_FOLLOWING) {
		status_complain("The history has moved on meanwhile; this is its oldest interval");
		player_seek(player, 0);
	}
	mark_set(&player->mark, marked ? player->cursor.position : 0);
}

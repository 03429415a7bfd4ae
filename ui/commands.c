// SPDX-License-Identifier: MIT
#include "ui/commands.h"

#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "collect/control/sysctl.h"
#include "ui/player/save.h"
#include "ui/status.h"

/* "90", "1:30" or "1:02:03" */
static bool parse_clock(const char *text, double *time_s)
{
	char *end;

	for (*time_s = 0;; text = end + 1) {
		const double part = strtod(text, &end);

		*time_s = 60 * *time_s + part;
		if (end == text || !(part >= 0) || *end != ':')
			return end != text && part >= 0 && (!*end || !strcmp(end, "%"));
	}
}

/* 1:30 is an offset, so a time of day needs its @. */
static void jump(void *context, const char *text)
{
	struct player *player = context;
	struct jump wanted = { .pending = true, .is_percentage = strchr(text, '%') };

	if ((text[0] != '-' && parse_clock(text, &wanted.target)) ||
	    time_spec_parse(span_of(text), &wanted.time))
		player->jump = wanted;
	else
		status_complain(
			"A time is an offset (90, 1:30), a share (50%), a time of day (@03:10), a date (12-24 03:10) or before the end (-15m)");
}

static void set_delay(void *live, const char *text)
{
	struct error error;
	double delay_s;

	if (options_parse_delay(text, &delay_s, &error))
		status_complain(error.message);
	else
		live_set_delay(live, delay_s);
}

static void toggle_schedstats(const struct live *live)
{
	struct error error;

	if (schedstats_enabled_by_us()) {
		schedstats_restore();
		status_say("Schedstats go off again, unless another schedtop is using them");
	} else if (live->latest->schedstats == SCHEDSTATS_ON) {
		status_say("Schedstats are on already, and schedtop leaves them as it found them");
	} else if (schedstats_enable(&error)) {
		status_complain(error.message);
	} else {
		status_say("Schedstats are on; they go off again when schedtop exits");
	}
}

static void toggle_exact(struct live *live)
{
	struct error error;

	if (live_set_exact(live, !live->plan.exact, &error))
		status_complain(error.message);
	else if (live->plan.exact)
		status_say(
			"Following every context switch; view 6 shows what that costs, and x stops it");
	else
		status_say("Polling again");
}

static void change_measuring(struct live *live, enum action action)
{
	if (!live)
		status_complain("That changes what is measured, and this is a replay");
	else if (action == ACTION_DELAY)
		question_ask(
			(struct question){ "Seconds between samples", set_delay, live, false });
	else if (action == ACTION_SCHEDSTATS)
		toggle_schedstats(live);
	else
		toggle_exact(live);
}

bool commands_act(struct player *player, struct request request)
{
	const struct timeline *timeline = &player->source->timeline;
	const int64_t leap = (int64_t)MAX((timeline->end - timeline->begin) / 10, 1);

	switch (request.action) {
	case ACTION_PAUSE:
		player_toggle_pause(player);
		break;
	case ACTION_STEP:
	case ACTION_STEP_BACK:
		player_move(player, request.action == ACTION_STEP ? 1 : -1);
		break;
	case ACTION_LEAP:
	case ACTION_LEAP_BACK:
		player_move(player, request.action == ACTION_LEAP ? leap : -leap);
		break;
	case ACTION_SEEK:
		player_seek(player, (size_t)request.argument);
		break;
	case ACTION_JUMP:
		question_ask((struct question){ "Jump to (offset 1:30, 50%, time of day @03:10)",
						jump, player, false });
		break;
	case ACTION_NEXT_EPISODE:
	case ACTION_PREVIOUS_EPISODE:
		player_seek_episode(player, request.action == ACTION_NEXT_EPISODE);
		break;
	case ACTION_FASTER:
	case ACTION_SLOWER:
		player_change_speed(player, request.action == ACTION_FASTER ? 2 : 0.5);
		break;
	case ACTION_MARK:
		player_set_mark(player, !player->mark.position);
		break;
	case ACTION_SNAPSHOT:
		save_snapshot(player);
		break;
	case ACTION_EXCERPT:
		save_excerpt(player);
		break;
	case ACTION_RECORD:
		save_toggle_recording(player->source);
		break;
	case ACTION_DELAY:
	case ACTION_SCHEDSTATS:
	case ACTION_EXACT:
		change_measuring(player->source->live, request.action);
		break;
	default:
		return false;
	}
	return true;
}

// SPDX-License-Identifier: MIT
#include "ui/footer.h"

#include <string.h>

#include "base/text.h"
#include "collect/control/sysctl.h"
#include "model/metrics/summary.h"
#include "report/caveats.h"
#include "report/phrases.h"
#include "ui/views/view.h"
#include "ui/widgets/hotspots.h"

enum {
	LEAST_GAPS_WIDTH = 12 /* in less, no word of a reason would be whole */
};

/* Without what follows in brackets. */
static struct sentence short_reason(enum reason why)
{
	const char *sentence = reasons[why].sentence, *bracket = strstr(sentence, " (");
	struct sentence text = { "" };

	TEXT_APPEND(text.text, "%.*s",
		    (int)(bracket ? (size_t)(bracket - sentence) : strlen(sentence)), sentence);
	return text;
}

/* The first few with their reasons, and the others by name. */
static struct sentence describe_gaps(const struct gaps *gaps, size_t with_reasons)
{
	struct sentence text = { "" };

	for (size_t i = 0; i < gaps->count; i++) {
		TEXT_APPEND(text.text, "%s%s", i ? ", " : "Missing: ", gaps->items[i].what);
		if (i < with_reasons)
			TEXT_APPEND(text.text, " (%s)", short_reason(gaps->items[i].why).text);
	}
	return text;
}

static void draw_gaps(const struct scene *scene, const struct gaps *gaps, struct pen pen)
{
	size_t with_reasons = gaps->count;

	if (gaps->items[0].why == REASON_OFF && scene->live) {
		pen_text(
			&pen, STYLE_WARNING,
			schedstats_enabled_by_us()
				? "Balancing is counted from the next interval."
				: "Schedstats are off, so balancing and wakeups are not counted; e turns them on");
		return;
	}
	while (with_reasons > 1 && text_width(describe_gaps(gaps, with_reasons).text) > pen.room)
		with_reasons--;
	if (text_width(describe_gaps(gaps, with_reasons).text) > pen.room) {
		pen_text(&pen, STYLE_FAINT, short_reason(gaps->items[0].why).text);
		return;
	}
	pen_text(&pen, scene->interval->gap ? STYLE_WARNING : STYLE_FAINT,
		 describe_gaps(gaps, with_reasons).text);
	if (scene->live && pen.room >= (int)strlen("; --doctor"))
		pen_text(&pen, STYLE_FAINT,
			 pen.room > 30 ? "; schedtop --doctor says more" : "; --doctor");
}

void footer_draw_notes(const struct scene *scene, struct pen pen)
{

	const struct machine *machine;
	struct caveats caveats;
	struct gaps gaps;

	if (!scene->interval || views_tab() == &diff_view)
		return;
	machine = scene->interval->machine;
	gaps = gaps_find(scene->interval, &scene->summary);
	/* A raw dump never has tasks or cycles, so leave out those gaps, which come last. */
	while (machine->raw_dumps && gaps.count &&
	       gaps.items[gaps.count - 1].why == REASON_NOT_RECORDED)
		gaps.count--;
	caveats = caveats_find(scene->interval);
	for (size_t i = 0; i < caveats.count; i++)
		pen_printf(&pen, STYLE_WARNING, "%s.  ", caveats.items[i].brief);
	if (scene->interval->ext.nr_changes && scene->timeline) {
		const struct ext_interval *ext = &scene->interval->ext;

		pen_printf(
			&pen, STYLE_ACCENT, "%s.  ",
			phrase_ext_change(&ext->changes[ext->nr_changes - 1],
					  timeline_time_s(scene->timeline, scene->interval->first))
				.text);
	}
	if (machine->note[0])
		pen_printf(&pen, STYLE_ACCENT, "[%s]  ", machine->note);
	if (machine->hz_assumed)
		pen_printf(&pen, STYLE_WARNING, "HZ %d %s  ", machine->hz,
			   machine->hz_inferred ? "inferred" : "assumed");
	if (scene->live && schedstats_enabled_by_us())
		pen_text(&pen, STYLE_ACCENT, "Schedstats are on until exit.  ");
	if (gaps.count && pen.room >= LEAST_GAPS_WIDTH)
		draw_gaps(scene, &gaps, pen);
}

static struct short_string hint_label(enum action action)
{
	struct short_string label;

	TEXT_COPY(label.text, bindings[action].label);
	label.text[strcspn(label.text, " ")] = '\0';
	return label;
}

static int hint_width(enum action action, const char *hint)
{
	return text_width(hint_label(action).text) + 1 + text_width(hint);
}

static void draw_hint(struct pen *pen, enum action action, const char *hint)
{
	struct pen cell;

	if (!action)
		return;
	hint = hint ? hint : bindings[action].hint;
	if (hint_width(action, hint) > pen->room)
		return;
	cell = pen_take(pen, hint_width(action, hint));
	hotspot_add(cell, action, 0);
	pen_text(&cell, STYLE_ACCENT, hint_label(action).text);
	pen_printf(&cell, STYLE_FAINT, " %s", hint);
	pen_take(pen, 2);
}

static void draw_time_hints(const struct scene *scene, const struct player *player, struct pen *pen)
{
	const bool paused = player->mode == PLAYER_PAUSED;

	draw_hint(pen, ACTION_PAUSE, !paused ? NULL : scene->live ? "live" : "play");
	if (player->mode != PLAYER_FOLLOWING) {
		draw_hint(pen, ACTION_STEP, NULL);
		draw_hint(pen, ACTION_STEP_BACK, NULL);
	}
	draw_hint(pen, ACTION_MARK, player->mark.position ? "unmark" : NULL);
	draw_hint(pen, ACTION_TOTALS, scene->totals ? "rates" : NULL);
	draw_hint(pen, ACTION_SNAPSHOT, NULL);
	draw_hint(pen, scene->live ? ACTION_DELAY : ACTION_JUMP, NULL);
	draw_hint(pen, scene->live ? ACTION_EXACT : ACTION_FASTER, NULL);
}

void footer_draw_keys(const struct scene *scene, const struct player *player, struct pen pen)
{
	const struct view *view = views_top();
	struct pen always = pen_take_right(&pen, (int)strlen("  ? help  q quit"));

	pen_take(&always, 2);
	draw_hint(&always, ACTION_HELP, NULL);
	draw_hint(&always, ACTION_QUIT, NULL);
	if (scene_nr_findings(scene) && view == views_tab() && view != &findings_view)
		draw_hint(&pen, ACTION_EVIDENCE, NULL);
	/* In a replay, the keys for time come right after the view's first key. */
	for (size_t i = 0; i < MAX_HINTS; i++) {
		draw_hint(&pen, view->hints[i], NULL);
		if (player && scene_has_time(scene) &&
		    i == (player->mode == PLAYER_FOLLOWING ? MAX_HINTS - 1 : 1))
			draw_time_hints(scene, player, &pen);
	}
	if (scene->diff && views_tab() != &diff_view)
		draw_hint(&pen, ACTION_OTHER_RUN, NULL);
}

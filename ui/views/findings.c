// SPDX-License-Identifier: MIT
/*
 * The findings that hold, or held in the marked range, and after them the episodes of the whole
 * timeline. The one under the cursor is spelled out below.
 */
#include <string.h>

#include "base/text.h"
#include "base/walltime.h"
#include "report/phrases.h"
#include "ui/views/cpus/parts.h"
#include "ui/views/view.h"
#include "ui/widgets/legend.h"
#include "ui/widgets/list.h"

enum {
	NAME_WIDTH = 20,
	TIME_WIDTH = 15,
	FIGURE_WIDTH = 8
};

#define WORST_BELOW "Below is its worst interval, which Enter goes to."

static struct list list;

/* A marked range has its own episodes, in its findings. */
static size_t nr_episodes(const struct scene *scene)
{
	return scene->episodes && !scene->log && scene_has_time(scene) ? scene->episodes->nr_rows
								       : 0;
}

/* NULL for the rows of findings. */
static const struct episode_row *episode_at(const struct scene *scene, int index)
{
	const size_t nr_findings = scene_nr_findings(scene);

	return (size_t)index < nr_findings ? NULL
					   : &scene->episodes->rows[(size_t)index - nr_findings];
}

static uint64_t finding_key(const struct finding *finding)
{
	if (finding->cgroup[0] || finding->subject)
		return map_pair(finding->id, 0) +
		       map_hash(finding->cgroup, strlen(finding->cgroup)) + finding->subject;
	return map_pair(finding->id, cpumask_next(&finding->cpus, 0));
}

static uint64_t key_of(const void *scene, int index)
{
	const struct episode_row *row = episode_at(scene, index);

	if (!row)
		return finding_key(scene_finding(scene, (size_t)index));
	return ~((uint64_t)row->episode.first * MAX_FINDING_KINDS + (uint64_t)row->episode.id);
}

static void draw_finding(const struct finding *finding, struct pen pen)
{
	pen_label(&pen, finding->age_s > 0 ? STYLE_FAINT : STYLE_ALARM, NAME_WIDTH,
		  finding_kinds[finding->id].name);
	if (finding->age_s > 0)
		pen_printf(&pen, STYLE_FAINT,
			   "%s ago: ", format_number(finding->age_s, UNIT_SECONDS).text);
	pen_text(&pen, STYLE_PLAIN, finding->summary);
}

static struct walltime_text start_of(const struct episode_row *row)
{
	struct walltime_text time = walltime_format(row->from.unix_ns, WALLTIME_DAY);

	if (!time.text[0] && row->described)
		TEXT_COPY(time.text, format_clock(row->from.offset_s).text);
	return time;
}

/* In part of a column, it could touch the figure before it. */
static void draw_figure(struct pen *pen, enum style style, const char *text)
{
	pen_figure(pen, style, FIGURE_WIDTH, pen->room < FIGURE_WIDTH ? "" : text);
}

static void draw_episode(const struct scene *scene, const struct episode_row *row, struct pen pen)
{
	const struct listed_episode *episode = &row->episode;
	const bool here = scene->position >= episode->first && scene->position <= episode->last;

	pen_label(&pen, STYLE_WARNING, NAME_WIDTH, finding_kinds[episode->id].name);
	pen_label(&pen, here ? STYLE_ACCENT : STYLE_PLAIN, TIME_WIDTH, start_of(row).text);
	draw_figure(&pen, STYLE_PLAIN, format_number(episode->held_s, UNIT_SECONDS).text);
	draw_figure(&pen, STYLE_PLAIN,
		    episode->cost_s > 0 ? format_number(episode->cost_s, UNIT_SECONDS).text : "-");
	pen_printf(&pen, STYLE_PLAIN, "  %s", row->finding ? row->finding->summary : "");
}

static void draw_row(const void *scene, int index, struct pen pen)
{
	const struct episode_row *row = episode_at(scene, index);

	if (row)
		draw_episode(scene, row, pen);
	else
		draw_finding(scene_finding(scene, (size_t)index), pen);
}

static void draw_episode_headings(const struct scene *scene, struct area *area)
{
	const struct episodes *episodes = scene->episodes;
	const size_t count = episodes->list.count;
	struct pen pen = pen_top(area);

	pen_text(&pen, STYLE_STRONG,
		 scene_nr_findings(scene) ? "Findings at this moment, then "
					  : "No finding holds here; ");
	pen_printf(&pen, STYLE_STRONG, "%zu episode%s in the whole %s, worst first", count,
		   plural((double)count), scene->live ? "history" : "recording");
	pen = pen_top(area);
	pen_label(&pen, STYLE_FAINT, NAME_WIDTH, "FINDING");
	pen_label(&pen, STYLE_FAINT, TIME_WIDTH, "from");
	draw_figure(&pen, STYLE_FAINT, "held");
	draw_figure(&pen, STYLE_FAINT, "cost");
	if (episodes->examined < 1)
		pen_printf(&pen, STYLE_WARNING, "  %d%% examined so far",
			   (int)(100 * episodes->examined));
	else
		pen_text(&pen, STYLE_FAINT, "  in its worst interval");
	if (count > episodes->nr_rows)
		pen_printf(&pen, STYLE_FAINT, "; the worst %zu are listed", episodes->nr_rows);
	legend_add("held", "how long the finding showed in that episode");
	legend_add("cost", "the time that tasks lost to it, summed over tasks");
}

static void spell_out_episode(struct page *page, const struct episode_row *row)
{
	const struct walltime_text span = walltime_format_span(row->from.unix_ns, row->to.unix_ns);

	if (span.text[0])
		page_paragraph(page, STYLE_PLAIN, "When ", "%s. " WORST_BELOW, span.text);
	else if (row->described)
		page_paragraph(page, STYLE_PLAIN, "When ", "%s to %s. " WORST_BELOW,
			       format_clock(row->from.offset_s).text,
			       format_clock(row->to.offset_s).text);
	if (row->finding)
		page_finding(page, row->finding);
}

static void list_kinds(struct page *page)
{
	page_paragraph(page, STYLE_FAINT, "", "These are looked for:");
	for (int id = 0; id < nr_finding_kinds; id++) {
		struct pen pen = page_line(page);

		pen_label(&pen, STYLE_FAINT, NAME_WIDTH, finding_kinds[id].name);
		pen_text(&pen, STYLE_FAINT, finding_kinds[id].meaning);
	}
}

static void name_kinds(struct page *page)
{
	char names[MAX_FINDING_KINDS * NAME_WIDTH] = "";

	for (int id = 0; id < nr_finding_kinds; id++)
		TEXT_APPEND(names, "%s%s", id ? ", " : "", finding_kinds[id].name);
	page_paragraph(page, STYLE_FAINT, "", "These are looked for: %s.", names);
}

static void draw_all_clear(const struct scene *scene, struct page *page)
{
	page_heading(page, "No finding %s", scene->log ? "held in the marked range" : "holds");
	if (scene->episodes && !scene->log && scene->episodes->examined < 1)
		page_paragraph(page, STYLE_WARNING, "",
			       "No episode so far, with %d%% of the timeline examined.",
			       (int)(100 * scene->episodes->examined));
	if (scene->interval->no_tasks)
		page_paragraph(page, STYLE_WARNING, "", "Most need tasks, and there are none: %s.",
			       reasons[scene->interval->no_tasks].sentence);
	page_line(page);
	if (page->nr_lines + nr_finding_kinds < page->area.height)
		list_kinds(page);
	else
		name_kinds(page);
}

static void draw_cost(struct page *page, const struct scene *scene, const struct finding *finding)
{
	if (finding->cost_s > 0)
		page_paragraph(page, STYLE_PLAIN, "Cost ", "%s, summed over tasks, in %s",
			       format_number(finding->cost_s, UNIT_SECONDS).text,
			       scene->log ? "the marked range" : "the last few intervals");
}

static void draw(const struct scene *scene, struct area area)
{
	const size_t count = scene_nr_findings(scene) + nr_episodes(scene);
	struct page page = { 0 };

	if (nr_episodes(scene))
		draw_episode_headings(scene, &area);
	list_update(&list, area_take_top(&area, MIN((int)count, MAX(area.height / 2, 1))), scene,
		    count, key_of);
	list_draw(&list, draw_row, scene);
	page_begin(&page, area);
	if (!count) {
		draw_all_clear(scene, &page);
		return;
	}
	page_line(&page);
	if (episode_at(scene, list.index)) {
		spell_out_episode(&page, episode_at(scene, list.index));
		return;
	}
	page_finding(&page, scene_finding(scene, (size_t)list.index));
	draw_cost(&page, scene, scene_finding(scene, (size_t)list.index));
	if (scene->log)
		page_paragraph(&page, STYLE_PLAIN, "Held ", "%s",
			       phrase_episodes(&scene->log->entries[list.index]).text);
}

static bool applies(const struct scene *scene)
{
	return scene->findings;
}

static bool act(const struct scene *scene, struct request request)
{
	if (list_act(&list, &request))
		return true;
	if (request.action != ACTION_OPEN || !list.count)
		return false;
	if (episode_at(scene, list.index))
		scene->episodes->chosen = episode_at(scene, list.index)->episode.worst;
	else
		finding_detail_open(scene_finding(scene, (size_t)list.index));
	return true;
}

const struct view findings_view = {
	.name = "Findings",
	.applies = applies,
	.draw = draw,
	.act = act,
	.hints = { ACTION_OPEN, ACTION_NEXT_EPISODE, ACTION_PREVIOUS_EPISODE },
	.how_to_fill =
		"Findings come from a run of samples: start schedtop alone, or with --replay FILE.",
};

// SPDX-License-Identifier: MIT
/* The findings that hold, or held in the marked range, with the cursor's one spelled out below. */
#include <string.h>

#include "base/text.h"
#include "report/phrases.h"
#include "ui/views/cpus/parts.h"
#include "ui/views/view.h"
#include "ui/widgets/list.h"

enum {
	NAME_WIDTH = 20
};

static struct list list;

static uint64_t key_of(const void *scene, int index)
{
	const struct finding *finding = scene_finding(scene, (size_t)index);

	if (finding->cgroup[0] || finding->subject)
		return map_pair(finding->id, 0) +
		       map_hash(finding->cgroup, strlen(finding->cgroup)) + finding->subject;
	return map_pair(finding->id, cpumask_next(&finding->cpus, 0));
}

static void draw_row(const void *scene, int index, struct pen pen)
{
	const struct finding *finding = scene_finding(scene, (size_t)index);

	pen_label(&pen, finding->age_s > 0 ? STYLE_FAINT : STYLE_ALARM, NAME_WIDTH,
		  finding_kinds[finding->id].name);
	if (finding->age_s > 0)
		pen_printf(&pen, STYLE_FAINT,
			   "%s ago: ", format_number(finding->age_s, UNIT_SECONDS).text);
	pen_text(&pen, STYLE_PLAIN, finding->summary);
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
	const size_t count = scene_nr_findings(scene);
	struct page page = { 0 };

	list_update(&list, area_take_top(&area, MIN((int)count, MAX(area.height / 2, 1))), scene,
		    count, key_of);
	list_draw(&list, draw_row, scene);
	page_begin(&page, area);
	if (!count) {
		draw_all_clear(scene, &page);
		return;
	}
	page_line(&page);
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
	finding_detail_open(scene_finding(scene, (size_t)list.index));
	return true;
}

const struct view findings_view = {
	.name = "Findings",
	.applies = applies,
	.draw = draw,
	.act = act,
	.hints = { ACTION_OPEN },
	.how_to_fill =
		"Findings come from a run of samples: start schedtop alone, or with --replay FILE.",
};

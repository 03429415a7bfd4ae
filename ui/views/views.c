// SPDX-License-Identifier: MIT
/* Which view is on the screen. */
#include "ui/views/view.h"
#include "ui/widgets/legend.h"

const struct view *const tabs[NR_TABS] = { &cpus_view,	  &domains_view,  &tasks_view,
					   &compare_view, &findings_view, &switches_view,
					   &diff_view,	  &groups_view,	  &latency_view };

static const struct view *stack[4] = { &cpus_view };
static size_t depth;

bool scene_has_interval(const struct scene *scene)
{
	return scene->interval;
}

const struct view *views_tab(void)
{
	return stack[0];
}

const struct view *views_top(void)
{
	return stack[depth];
}

void views_switch_to(const struct view *tab)
{
	stack[0] = tab;
	depth = 0;
}

/* A view has one state, so opening one that is already open goes back to it. */
void views_open(const struct view *detail)
{
	size_t at = 1;

	while (at <= depth && stack[at] != detail)
		at++;
	depth = MIN(at, ARRAY_SIZE(stack) - 1);
	stack[depth] = detail;
	detail->page->top = 0;
}

static void cycle(const struct scene *scene, int step)
{
	int at = 0;

	while (tabs[at] != stack[0])
		at++;
	for (int tried = 0; tried < NR_TABS; tried++) {
		at = (at + step + NR_TABS) % NR_TABS;
		if (tabs[at]->applies(scene)) {
			views_switch_to(tabs[at]);
			return;
		}
	}
}

static void draw_empty(const struct scene *scene, struct area area, const char *how_to_fill)
{
	struct page page = { 0 };

	if (!scene->interval && scene->growing)
		how_to_fill = "Measuring…";
	page_begin(&page, area);
	page_paragraph(
		&page, STYLE_PLAIN, "", "%s",
		how_to_fill
			? how_to_fill
			: "This view needs samples of a machine: start schedtop alone, or with --replay FILE.");
}

void views_draw(const struct scene *scene, struct area area)
{
	const struct view *top = views_top();

	if (top != &help_view)
		legend_clear();
	if (top->applies(scene))
		top->draw(scene, area);
	else
		draw_empty(scene, area, top->how_to_fill);
}

bool views_act(const struct scene *scene, struct request request)
{
	const struct view *top = views_top();

	if (top->applies(scene) &&
	    ((top->page && page_act(top->page, request)) || (top->act && top->act(scene, request))))
		return true;
	switch (request.action) {
	case ACTION_VIEW:
		if (request.argument < NR_TABS)
			views_switch_to(tabs[request.argument]);
		return true;
	case ACTION_NEXT_VIEW:
	case ACTION_PREVIOUS_VIEW:
		cycle(scene, request.action == ACTION_NEXT_VIEW ? 1 : -1);
		return true;
	case ACTION_HELP:
		if (views_top() == &help_view)
			depth--;
		else
			views_open(&help_view);
		return true;
	case ACTION_BACK:
	case ACTION_LEFT:
		depth -= depth > 0;
		return true;
	case ACTION_OPEN:
	case ACTION_EVIDENCE:
		if (scene_nr_findings(scene))
			finding_detail_open(scene_finding(scene, 0));
		return true;
	default:
		return false;
	}
}

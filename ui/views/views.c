// SPDX-License-Identifier: MIT
/* Which view is on the screen. */
#include "ui/status.h"
#include "ui/views/view.h"

const struct view *const tabs[NR_TABS] = { &cpus_view,	  &domains_view,  &tasks_view,
					   &compare_view, &findings_view, &switches_view,
					   &diff_view };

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

/* Before the first interval there is no knowing what will apply, so any tab may be chosen. */
static void choose(const struct scene *scene, int index)
{
	if (index < NR_TABS && (tabs[index]->applies(scene) ||
				(!scene->interval && scene->growing && tabs[index] != &diff_view)))
		views_switch_to(tabs[index]);
	else if (index < NR_TABS && tabs[index] == &switches_view && scene->live)
		status_say("The Switches view takes context-switch records: press x");
}

bool views_act(const struct scene *scene, struct request request)
{
	const struct view *top = views_top();

	if (top->applies(scene) &&
	    (top->page ? page_act(top->page, request) : top->act(scene, request)))
		return true;
	switch (request.action) {
	case ACTION_VIEW:
		choose(scene, request.argument);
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

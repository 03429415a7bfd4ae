/* SPDX-License-Identifier: MIT */
/*
 * A view draws a scene, and acts on requests. It keeps its own cursor and folds, and nothing else.
 * Tabs are listed in views.c; details open over them, and Esc goes back.
 */
#ifndef SCHEDTOP_UI_VIEWS_VIEW_H
#define SCHEDTOP_UI_VIEWS_VIEW_H

#include "ui/keys.h"
#include "ui/widgets/page.h"

enum {
	MAX_HINTS = 6
};

struct view {
	const char *name;
	/* Whether the scene has data for it. If not, its tab is dimmed and it shows @how_to_fill.
	 */
	bool (*applies)(const struct scene *scene);
	void (*draw)(const struct scene *scene, struct area area);
	/* Says whether the request was for it. A frame is drawn before each one. */
	bool (*act)(const struct scene *scene, struct request request);
	struct page *page;	      /* for a view that scrolls, which then needs no act() */
	enum action hints[MAX_HINTS]; /* for the footer */
	const char *how_to_fill;
};

extern const struct view cpus_view, domains_view, tasks_view, compare_view, findings_view,
	switches_view, diff_view, groups_view, latency_view, help_view;

enum {
	NR_TABS = 9
};

extern const struct view *const tabs[NR_TABS];

bool scene_has_interval(const struct scene *scene);

/* The tab, and whatever lies on top of it. */
const struct view *views_tab(void);
const struct view *views_top(void);
void views_switch_to(const struct view *tab);
void views_open(const struct view *detail);
/* The view on top, or why it is empty. */
void views_draw(const struct scene *scene, struct area area);
/* Offers the request to the view on top, and then takes it as a move between views. */
bool views_act(const struct scene *scene, struct request request);

void cpu_detail_open(int id);

void domain_detail_open(uint64_t key);
void level_detail_open(const struct domain_interval *level);
void task_detail_open(const struct task_row *row, bool whole_process);
void group_detail_open(const struct group *group);
/* Goes to the Tasks view, narrowed to that group until Esc. */
void tasks_view_show_group(const struct group_choice *group);
void finding_detail_open(const struct finding *finding);

/* The first workload that is marked is A, and the second starts the comparison. */
void compare_mark(const struct scene *scene, const char *workload, const char *label);
bool compare_is_marked(const char *workload);

#endif

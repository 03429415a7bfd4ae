// SPDX-License-Identifier: MIT
/* The columns of the view that it was opened from, and the keys. */
#include "ui/views/view.h"
#include "ui/widgets/legend.h"

static struct page page;

static void draw_entry(const char *term, const char *meaning)
{
	page_definition(&page, term, 11, meaning);
}

static void draw_keys(void)
{
	for (const struct binding *binding = bindings + ACTION_VIEW;
	     binding < ARRAY_END(bindings, NR_KEY_ACTIONS); binding++) {
		if (binding->section)
			page_heading(&page, "%s", binding->section);
		draw_entry(binding->label, binding->help);
	}
	draw_entry("mouse", "tabs, rows, headings, the timeline and the footer take clicks");
}

static void draw(const struct scene *scene, struct area area)
{
	(void)scene;
	page_begin(&page, area);
	page_paragraph(
		&page, STYLE_FAINT, "",
		"Digits go to that view, Enter opens a row, Esc goes back. All keys are below.");
	legend_draw(&page, "Columns");
	page_heading(&page, "Marks");
	draw_entry("~", "an estimate whose error could matter; Enter marks every estimate");
	draw_entry("?", "a domain's name that is inferred from the topology");
	draw_entry("n/a, off", "not measured; Enter gives the reason");
	draw_entry("-", "nothing to divide by, such as a mean of no waits");
	draw_keys();
	page_end(&page);
}

static bool applies(const struct scene *scene)
{
	(void)scene;
	return true;
}

const struct view help_view = {
	.name = "Help",
	.applies = applies,
	.draw = draw,
	.page = &page,
	.hints = { ACTION_BACK, ACTION_DOWN },
};

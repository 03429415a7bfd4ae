// SPDX-License-Identifier: MIT
/* The keys and the columns, from the tables that define them. */
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/task_metrics.h"
#include "ui/views/view.h"
#include "ui/widgets/page.h"

static struct page page;

static void draw_entry(const char *term, const char *meaning)
{
	struct pen pen = page_line(&page);

	pen_label(&pen, STYLE_ACCENT, 11, term);
	pen_text(&pen, STYLE_PLAIN, meaning);
}

static void draw_keys(void)
{
	for (const struct binding *binding = bindings + ACTION_VIEW;
	     binding < bindings + NR_KEY_ACTIONS; binding++) {
		if (binding->section)
			page_heading(&page, "%s", binding->section);
		draw_entry(binding->label, binding->help);
	}
	draw_entry("mouse", "tabs, rows, headings, the timeline and the footer take clicks");
}

static void draw_columns(const char *title, const struct metric *metrics, size_t count)
{
	page_heading(&page, "%s", title);
	for (size_t i = 0; i < count; i++)
		draw_entry(metrics[i].heading, metrics[i].help);
}

static void draw(const struct scene *scene, struct area area)
{
	(void)scene;
	page_begin(&page, area);
	draw_keys();
	page_heading(&page, "Marks");
	draw_entry("~", "an estimate");
	draw_entry("?", "a domain's name that is inferred from the topology");
	draw_entry("n/a, off", "not measured; Enter gives the reason");
	draw_entry("-", "a ratio of nothing");
	draw_columns("Figures of a CPU", cpu_metrics, NR_CPU_METRICS);
	draw_columns("Figures of a domain", domain_metrics, NR_DOMAIN_METRICS);
	draw_columns("Figures of a task", task_metrics, NR_TASK_METRICS);
	draw_columns("Figures of the machine", system_metrics, NR_SYSTEM_METRICS);
	page_end(&page);
}

static bool applies(const struct scene *scene)
{
	(void)scene;
	return true;
}

const struct view help_view = { "Help", applies, draw, NULL, &page, { ACTION_BACK, ACTION_DOWN } };

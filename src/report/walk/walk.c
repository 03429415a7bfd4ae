// SPDX-License-Identifier: MIT
#include "report/walk/walk.h"

#include "store/codec/json_text.h"

const struct metric elapsed_metric = { .name = "elapsed_s",
				       .unit = UNIT_SECONDS,
				       .help = "length of the window" };

static json_t *walk(const struct report *report, figure_fn visit, void *context)
{
	const struct section root = { .json = json_target_new(json_object()),
				      .visit = visit,
				      .context = context };

	walk_command(&root, report->window);
	if (report->window)
		walk_window(&root, report);
	walk_findings(&root, report->findings);
	if (report->comparison)
		walk_comparison(&root, report);
	section_set(&root, "unavailable", root.json.unavailable);
	return root.json.object;
}

void report_walk(const struct report *report, figure_fn visit, void *context)
{
	json_decref(walk(report, visit, context));
}

void report_json(FILE *out, const struct report *report)
{
	json_text_print(out, walk(report, NULL, NULL));
}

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
	/* First, so that a counter's reason is the processes' own, and not the machine's. */
	json_t *comparison =
		report->comparison ? json_of_comparison(root.json.unavailable, report) : NULL;

	walk_command(&root, report->window);
	if (report->window)
		walk_window(&root, report);
	if (comparison)
		section_set(&root, "compare", comparison);
	if (report->diff)
		json_add_diff(root.json, report->diff);
	walk_findings(&root, report->findings);
	if (comparison)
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

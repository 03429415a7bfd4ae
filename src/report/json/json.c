// SPDX-License-Identifier: MIT
/* The report for scripts: one object on one line. */
#include "report/json/figures.h"
#include "store/codec/json_text.h"

void report_json(FILE *out, const struct report *report)
{
	const struct json_target to = json_target_new(json_object());
	/* First, so that a counter's reason is the processes' own, and not the machine's. */
	json_t *comparison = report->comparison ? json_of_comparison(to.unavailable, report) : NULL;

	if (report->window)
		json_add_window(to, report);
	if (comparison)
		json_object_set_new(to.object, "compare", comparison);
	if (report->diff)
		json_add_diff(to, report->diff);
	json_object_set_new(to.object, "findings",
			    json_of_findings(to.unavailable, report->findings));
	json_object_set_new(to.object, "unavailable", to.unavailable);
	json_text_print(out, to.object);
}

// SPDX-License-Identifier: MIT
/* Choosing the sides of a comparison with the c key, in any view that lists workloads. */
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "ui/status.h"
#include "ui/views/view.h"

static char marked[PATH_MAX + 16];

void compare_mark(const struct scene *scene, const char *workload, const char *label)
{
	const struct compare_plan plan = { .workloads = { marked, workload }, .nr_sides = 2 };
	struct error error;

	if (!scene->live) {
		status_complain("A comparison is measured live, and this is a replay");
		return;
	}
	if (!marked[0]) {
		TEXT_COPY(marked, workload);
		status_say("%s is A; press c on the process or group to compare it with", label);
		return;
	}
	if (!strcmp(marked, workload))
		status_say("Unmarked");
	else if (live_compare(scene->live, &plan, &error))
		status_complain(error.message);
	else
		views_switch_to(&compare_view);
	marked[0] = '\0';
}

bool compare_is_marked(const char *workload)
{
	return !strcmp(marked, workload);
}

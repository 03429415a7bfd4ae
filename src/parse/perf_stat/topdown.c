// SPDX-License-Identifier: MIT
#include "parse/perf_stat/topdown.h"

#include "parse/perf_stat/number.h"

/* Old tables spell the headings with spaces, and the first word then stands for the whole. */
static const char *const names[NR_SLOT_KINDS][2] = {
	{ "retiring", "retiring" },
	{ "bad_speculation", "bad" },
	{ "frontend_bound", "frontend" },
	{ "backend_bound", "backend" },
};

void topdown_add(struct topdown *topdown, struct span name, struct span number)
{
	const double pct = perf_stat_plain(number, -1);

	scan_prefix(&name, "tma_");
	for (int i = 0; i < NR_SLOT_KINDS && pct >= 0; i++) {
		if (span_is(name, names[i][0]) || span_is(name, names[i][1])) {
			topdown->pct[i] = pct;
			topdown->times_stated[i]++;
		}
	}
}

static bool scan_heading(struct span *rest, struct span *heading)
{
	while (scan_word(rest, heading))
		if (!span_is(*heading, "%") && !span_is(*heading, "speculation") &&
		    !span_is(*heading, "bound"))
			return true;
	return false;
}

void topdown_read_table(struct topdown *topdown, struct span line)
{
	struct span headings = topdown->headings, heading, cell;
	struct topdown with_row = *topdown;

	if (span_contains(line, "retiring") && span_contains(line, "backend")) {
		topdown->headings = line;
		return;
	}
	if (!headings.length)
		return;
	while (scan_word(&line, &cell)) {
		if (perf_stat_plain(cell, -1) < 0 || !scan_heading(&headings, &heading))
			return;
		topdown_add(&with_row, heading, cell);
	}
	/* An empty cell would shift those after it under the wrong headings. */
	if (!scan_heading(&headings, &heading))
		*topdown = with_row;
}

void topdown_finish(const struct topdown *topdown, struct compare_side *side)
{
	for (int i = 0; i < NR_SLOT_KINDS; i++)
		if (topdown->times_stated[i] == 1)
			side->stated_slots_pct[i] = value_estimate(topdown->pct[i], true);
}

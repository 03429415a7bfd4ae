// SPDX-License-Identifier: MIT
/* What the context-switch records add to the text report. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/tree.h"
#include "report/latency_phrases.h"
#include "report/phrases.h"
#include "report/prose.h"
#include "report/text/parts.h"

static void print_levels(FILE *out, const struct interval *window)
{
	struct sentence list = { "" };
	struct level_moves *levels;
	struct tree tree;
	size_t count;

	tree_make(&tree, window);
	levels = tree_moves_by_level(&tree, &count);
	for (size_t i = 0; i < count; i++)
		TEXT_APPEND(list.text, "%s%s %s", i ? ", " : "",
			    domain_label(&levels[i].level).text,
			    format_value(tally_rate(&levels[i].moves), UNIT_RATE).text);
	prose_paragraph(out, "",
			"Migrations a second on the whole machine, by the level crossed: %s.",
			list.text);
	free(levels);
	tree_free(&tree);
}

static void print_waits(FILE *out, const struct interval *window)
{
	static const char bar[] = "########################################";
	uint64_t most = 0;

	for (int bucket = 0; bucket < NR_WAIT_BUCKETS; bucket++)
		most = MAX(most, window->waits[bucket]);
	if (most)
		fprintf(out, "\nAll tasks on the machine:\n%-22s%9s\n", "wait after preemption",
			"count");
	for (int bucket = 0; bucket < NR_WAIT_BUCKETS; bucket++) {
		const uint64_t count = window->waits[bucket];

		if (count)
			fprintf(out, "%-16s%15" PRIu64 " %.*s\n", phrase_wait_bucket(bucket).text,
				count,
				(int)ceil((double)count / (double)most * (double)strlen(bar)), bar);
	}
}

static void print_moves(FILE *out, const struct interval *window)
{
	if (window->nr_moves)
		fprintf(out, "\n%-8s%-8s%15s\n", "from", "to", "migrations");
	for (const struct move *move = window->moves;
	     move < ARRAY_END(window->moves, window->nr_moves); move++)
		fprintf(out, "%-8d%-8d%15" PRIu64 "\n", move->from, move->to, move->count);
}

void text_switches(FILE *out, const struct interval *window, bool full)
{
	if (!tally_known(&window->tallies[TALLY_RECORDED_SWITCHES]))
		return;
	fputc('\n', out);
	print_levels(out, window);
	prose_paragraph(out, "", "%s", phrase_switch_log(window).text);
	if (full) {
		print_waits(out, window);
		print_moves(out, window);
	}
}

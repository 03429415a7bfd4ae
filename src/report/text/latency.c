// SPDX-License-Identifier: MIT
/* The text report's sentences on who waited, and for whom. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/latency/latency_metrics.h"
#include "model/latency/victims.h"
#include "report/latency_phrases.h"
#include "report/prose.h"
#include "report/text/parts.h"

enum {
	VICTIMS = 2,
	ROWS_IN_FULL = 20
};

static void print_histogram(FILE *out, const struct histogram *waits)
{
	static const char bar[] = "########################################";
	uint64_t most = 0;

	for (int step = 0; step < NR_DOUBLINGS; step++)
		most = MAX(most, histogram_count_in_doubling(waits, step));
	fprintf(out, "\n%-22s%9s\n", "every wait", "count");
	for (int step = 0; step < NR_DOUBLINGS; step++) {
		const uint64_t count = histogram_count_in_doubling(waits, step);

		if (count)
			fprintf(out, "%-18s%13" PRIu64 " %.*s\n", phrase_doubling(step).text, count,
				(int)ceil((double)count / (double)most * (double)strlen(bar)), bar);
	}
}

static void print_machine(FILE *out, const struct interval *window, bool full)
{
	struct latency machine = latency_of_machine(window);
	const struct latency_subject all = { window, latency_summarize(&machine) };

	prose_paragraph(out, "", "All tasks waited %s times: p50 %s, p99 %s, p99.9 %s, max %s.",
			metric_format(&latency_metrics[LATENCY_COUNT], &all).text,
			metric_format(&latency_metrics[LATENCY_P50], &all).text,
			metric_format(&latency_metrics[LATENCY_P99], &all).text,
			metric_format(&latency_metrics[LATENCY_P999], &all).text,
			metric_format(&latency_metrics[LATENCY_MAX], &all).text);
	if (full)
		print_histogram(out, &machine.waits);
	latency_free(&machine);
}

/* Without timed waits there are only estimates, which are left out unless they were asked for. */
void text_latency(FILE *out, const struct report *report)
{
	const struct worst_waits *worst = &report->window->latency.worst;
	const bool timed = !latency_why_missing(report->window);
	const bool asked = report->full || report->selection->nr_pids;
	struct task_rows victims;

	if (!timed && !asked && !report->names_victims)
		return;
	victims = victims_rank(report->window);
	if (timed || victims.count)
		fputc('\n', out);
	for (size_t i = 0; i < MIN(victims.count, asked ? ROWS_IN_FULL : VICTIMS); i++)
		prose_paragraph(out, "- ", "%s", phrase_victim(&victims.rows[i]).text);
	for (size_t i = 0; i < MIN(worst->count, report->full ? ROWS_IN_FULL : 1); i++)
		prose_paragraph(out, "- ", "%s %s", i ? "Then" : "The longest wait was",
				phrase_worst_wait(&worst->items[i]).text);
	if (timed)
		print_machine(out, report->window, report->full);
	free(victims.rows);
}

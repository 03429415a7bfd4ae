// SPDX-License-Identifier: MIT
#include "report/diff/diff_phrases.h"

#include <math.h>

#include "base/text.h"
#include "base/walltime.h"

enum {
	SCREEN_ROWS = 14,
	MOST_REAL_ROWS = 30
};

/* From this ratio up, "x12" reads better than "+1100%". */
#define LEAST_FACTOR 10
/* An interval that allows both a rise and a fall by this factor is not worth its digits. */
#define USELESS_FACTOR 10

struct sentence phrase_diff_side(const struct profile *runs, size_t count)
{
	const struct walltime_text when = walltime_format_span(runs->window.first->realtime_ns,
							       runs->window.last->realtime_ns);
	struct sentence phrase = { "" };
	double total_s = 0;

	for (size_t i = 0; i < count; i++)
		total_s += seconds(runs[i].window.elapsed_ns);
	if (count == 1)
		TEXT_APPEND(phrase.text, "%s: %s", runs->name, phrase_elapsed(&runs->window).text);
	else
		TEXT_APPEND(phrase.text, "%zu runs of about %s", count,
			    format_number(total_s / (double)count, UNIT_SECONDS).text);
	TEXT_APPEND(phrase.text, ", %s", phrase_machine(&runs->window).text);
	if (runs->machine.hz_assumed)
		TEXT_APPEND(phrase.text, ", %s", phrase_hz(&runs->machine).text);
	if (count == 1 && when.text[0])
		TEXT_APPEND(phrase.text, ", %s", when.text);
	return phrase;
}

struct sentence phrase_diff_machine(const struct profile *run)
{
	const struct machine *machine = &run->machine;
	struct sentence phrase = { "" };

	TEXT_APPEND(phrase.text, "%s%s%s", machine->kernel_build,
		    machine->kernel_build[0] && machine->cpu_model[0] ? "; " : "",
		    machine->cpu_model);
	return phrase;
}

static const char *describe_test(const struct diff *diff, bool untested)
{
	if (!diff_is_of_two_runs(diff))
		return MIN(diff->nr_old, diff->nr_new) < 2
			       ? "With one run on a side, noise cannot be told from change."
			       : "Noise is the variation from run to run.";
	if (diff->basis == PER_RUN)
		return "With one run on each side, noise cannot be told from change: see --vs.";
	return untested
		       ? "With under 5 intervals in a run, noise cannot be told from change."
		       : "Noise is each run's own variation over time; for that from run to run, see --vs.";
}

static bool has_estimates(const struct diff *diff)
{
	for (const struct diff_table *table = diff->tables;
	     table < ARRAY_END(diff->tables, NR_DIFF_TABLES); table++)
		for (const struct diff_row *row = table->rows;
		     row < ARRAY_END(table->rows, table->count); row++)
			if (row->old.means[row->basis].estimate ||
			    row->new.means[row->basis].estimate)
				return true;
	return false;
}

struct sentence phrase_diff_caveats(const struct diff *diff)
{
	struct sentence phrase = { "" };
	const struct diff_table *counters = &diff->tables[DIFF_COUNTERS];
	enum reason why = REASON_NONE;
	bool untested = false, tested = false;

	for (const struct diff_row *row = counters->rows;
	     row < ARRAY_END(counters->rows, counters->count); row++) {
		untested |= row->verdict == DIFF_UNTESTED;
		tested |= row->test.has_ci95;
		if (!why)
			why = diff_row_why(row);
	}
	TEXT_APPEND(phrase.text, "%s are summed over the CPUs. %s",
		    diff->basis == PER_RUN ? "Totals" : "Rates", describe_test(diff, untested));
	if (tested)
		TEXT_APPEND(phrase.text, " The intervals hold all together with 95%% confidence.");
	if (has_estimates(diff))
		TEXT_APPEND(phrase.text, " ~ marks an estimate.");
	if (why)
		TEXT_APPEND(phrase.text, " Some rows are unavailable: %s.", reasons[why].sentence);
	return phrase;
}

/* A tenth of a percent matters in a small change, and in a fall to nearly nothing. */
static void append_pct(struct short_string *text, double pct)
{
	TEXT_APPEND(text->text, "%+.*f", pct != 0 && (fabs(pct) < 9.95 || pct < -99), pct);
}

static struct short_string phrase_row_change(const struct diff_row *row)
{
	const double pct = row->change_pct.number;
	struct short_string change = { "" };

	if (diff_row_is_new(row)) {
		TEXT_COPY(change.text, "new");
	} else if (!value_known(row->change_pct)) {
		TEXT_COPY(change.text, "-");
	} else if (row->new.means[row->basis].number == 0 && pct < 0) {
		TEXT_COPY(change.text, "gone");
	} else if (pct / 100 + 1 >= LEAST_FACTOR) {
		TEXT_APPEND(change.text, "x%s", format_number(pct / 100 + 1, UNIT_RATE).text);
	} else {
		append_pct(&change, pct);
		TEXT_APPEND(change.text, "%%");
	}
	return change;
}

static struct short_string phrase_ci95(const struct significance *test)
{
	struct short_string ci95 = { "" };

	if (test->has_ci95 && test->ci95[0] < 1.0 / USELESS_FACTOR &&
	    test->ci95[1] > USELESS_FACTOR) {
		TEXT_COPY(ci95.text, "very wide");
	} else if (test->has_ci95 && test->ci95[1] >= LEAST_FACTOR) {
		TEXT_APPEND(ci95.text, "x%s..x%s", format_number(test->ci95[0], UNIT_RATIO).text,
			    format_number(test->ci95[1], UNIT_RATE).text);
	} else if (test->has_ci95) {
		append_pct(&ci95, 100 * (test->ci95[0] - 1));
		TEXT_APPEND(ci95.text, "..");
		append_pct(&ci95, 100 * (test->ci95[1] - 1));
		TEXT_APPEND(ci95.text, "%%");
	}
	return ci95;
}

struct diff_cells diff_row_cells(const struct diff_row *row)
{
	const enum unit unit = row->table == DIFF_COUNTERS ? UNIT_RATE : UNIT_SECONDS;

	return (struct diff_cells){ format_value(row->old.means[row->basis], unit),
				    format_value(row->new.means[row->basis], unit),
				    phrase_row_change(row), phrase_ci95(&row->test) };
}

struct diff_cells diff_headings(enum diff_basis basis)
{
	static const struct diff_cells headings[NR_DIFF_BASES] = {
		[PER_SECOND] = { { "old/s" }, { "new/s" }, { "change" }, { "95% interval" } },
		[PER_RUN] = { { "old/run" }, { "new/run" }, { "change" }, { "95% interval" } },
	};

	return headings[basis];
}

size_t diff_counters_shown(const struct diff *diff, bool full)
{
	const struct diff_row *rows = diff->tables[DIFF_COUNTERS].rows;
	const size_t count = diff->tables[DIFF_COUNTERS].count;
	size_t shown = 0;

	if (full)
		return count;
	while (shown < count && rows[shown].verdict < DIFF_SAME &&
	       shown < (rows[shown].verdict == DIFF_REAL ? MOST_REAL_ROWS : SCREEN_ROWS))
		shown++;
	return shown;
}

struct sentence phrase_diff_rest(const struct diff *diff, size_t shown)
{
	const struct diff_table *counters = &diff->tables[DIFF_COUNTERS];
	struct sentence phrase = { "" };
	size_t nr_real = 0;

	for (size_t i = shown; i < counters->count; i++)
		nr_real += counters->rows[i].verdict == DIFF_REAL;
	if (!shown)
		TEXT_COPY(phrase.text,
			  "Nothing changed, of the counters that both sides have: see --full");
	else if (nr_real)
		TEXT_APPEND(phrase.text, "and %zu more rows, %zu of them real: see --full",
			    counters->count - shown, nr_real);
	else if (shown < counters->count)
		TEXT_APPEND(phrase.text, "and %zu more rows: see --full", counters->count - shown);
	return phrase;
}

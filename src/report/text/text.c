// SPDX-License-Identifier: MIT
/* The report for people: one screen, with the worst CPUs and the heaviest tasks, or all of them. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/gaps.h"
#include "report/caveats.h"
#include "report/prose.h"
#include "report/text/parts.h"
#include "report/text/sheet.h"

enum {
	SCREEN_LINES = 24,
	LEAST_ROWS = 2,
	/* The one that used most, the one that waited most, and the one that fared worst. */
	LEAST_GROUPS = 3,
	GROUPS_OF_A_LONG_REPORT = 8
};

static const char *explain_estimates(const struct machine *machine)
{
	if (machine->since_boot)
		return "an estimate: since boot, counters may have wrapped or been off";
	return machine->raw_dumps ? "an estimate: dumps hold no ticks, so busy time is rq_cpu_time"
				  : "an estimate";
}

static void print_legend(const struct sheet *sheet, bool has_estimates)
{
	const struct gaps gaps = gaps_find(sheet->window, &sheet->summary);
	const struct caveats caveats = caveats_find(sheet->window);
	bool inferred = false;

	for (size_t i = 0; i < caveats.count; i++)
		prose_paragraph(sheet->out, "  ! ", "%s. %s", caveats.items[i].brief,
				caveats.items[i].detail);
	for (size_t i = 0; i < gaps.count; i++)
		if (gaps.items[i].why != REASON_NOT_RECORDED)
			prose_paragraph(sheet->out, "n/a ", "%s: %s", gaps.items[i].what,
					reasons[gaps.items[i].why].sentence);
	if (has_estimates)
		prose_paragraph(sheet->out, "  ~ ", "%s",
				explain_estimates(sheet->window->machine));
	for (size_t i = 0; i < sheet->summary.nr_levels; i++)
		inferred |= domain_name_is_guessed(&sheet->summary.levels[i].domain);
	if (inferred && !gap_in_domains(sheet->window, &sheet->summary))
		prose_paragraph(sheet->out, "  ? ", "a name inferred from the topology");
}

/* The caller frees the text. It has a legend for just those marks that are on it. */
static char *render(struct sheet sheet)
{
	size_t length = 0;
	char *text = NULL;

	sheet.out = xopen_memstream(&text, &length);
	sheet_print(&sheet);
	fputc('\n', sheet.out);
	fflush(sheet.out);
	print_legend(&sheet, sheet.report->full || strchr(text, '~'));
	fclose(sheet.out);
	if (text[length - 2] == '\n')
		text[length - 1] = '\0';
	return text;
}

static size_t count_lines(const struct sheet *sheet)
{
	char *text = render(*sheet);
	size_t lines = 0;

	for (const char *c = text; *c; c++)
		lines += *c == '\n';
	free(text);
	return lines;
}

static int worst_first(const void *left, const void *right)
{
	const struct cpu_interval *a = *(const struct cpu_interval *const *)left,
				  *b = *(const struct cpu_interval *const *)right;
	const int order = ORDER(cpu_badness(b), cpu_badness(a));

	return order ? order : ORDER(a->id, b->id);
}

static int by_id(const void *a, const void *b)
{
	return ORDER((*(const struct cpu_interval *const *)a)->id,
		     (*(const struct cpu_interval *const *)b)->id);
}

/*
 * The tasks go first, as the groups, the CPUs' rows and the findings name those that matter. The
 * findings and the groups always stay.
 */
static bool shorten(struct sheet *sheet)
{
	if (sheet->tasks_shown)
		sheet->tasks_shown = 0;
	else if (sheet->with_advice)
		sheet->with_advice = false;
	else if (sheet->groups_shown && sheet->cpus_shown > 1)
		sheet->cpus_shown = 1;
	else if (sheet->groups_shown && sheet->with_levels)
		sheet->with_levels = false;
	else
		return false;
	return true;
}

/* If the findings overflow a screen whatever else is left out, nothing is. */
static void shorten_to_fit(struct sheet *sheet)
{
	const struct sheet whole = *sheet;

	while (count_lines(sheet) > SCREEN_LINES) {
		if (!shorten(sheet)) {
			*sheet = whole;
			sheet->groups_shown = MIN(sheet->groups.count, GROUPS_OF_A_LONG_REPORT);
			return;
		}
	}
}

/* The lines that the rest leaves free are dealt out in turn. The last CPU costs none. */
static void lengthen(struct sheet *sheet)
{
	const struct {
		size_t *shown, most;
	} tables[] = { { &sheet->groups_shown, sheet->groups.count },
		       { &sheet->cpus_shown, sheet->window->nr_cpus },
		       { &sheet->tasks_shown, sheet->tasks_shown ? sheet->tasks.count : 0 } };

	for (size_t turn = 0; turn < ARRAY_SIZE(tables) * SCREEN_LINES; turn++) {
		size_t *shown = tables[turn % ARRAY_SIZE(tables)].shown;

		if (*shown == tables[turn % ARRAY_SIZE(tables)].most)
			continue;
		++*shown;
		if (count_lines(sheet) > SCREEN_LINES)
			--*shown;
	}
}

/* What was asked for by name is all shown, however long that is. */
static void fit_to_screen(struct sheet *sheet)
{
	const struct selection *selection = sheet->report->selection;
	const size_t nr_cpus = sheet->window->nr_cpus;
	const bool may_shorten = !selection->cpus && !selection_names_tasks(selection) &&
				 selection->cmdlines != CMDLINES_EVERYWHERE;

	array_sort(sheet->cpus, nr_cpus, sizeof(const struct cpu_interval *), worst_first);
	if (!selection->cpus)
		sheet->cpus_shown = MIN(nr_cpus, LEAST_ROWS);
	if (!selection->nr_pids)
		sheet->tasks_shown = MIN(sheet->tasks.count, LEAST_ROWS + selection->nr_workloads);
	sheet->groups_shown = MIN(sheet->groups.count, LEAST_GROUPS);
	if (may_shorten)
		shorten_to_fit(sheet);
	lengthen(sheet);
	if (sheet->cpus_shown == nr_cpus)
		array_sort(sheet->cpus, nr_cpus, sizeof(const struct cpu_interval *), by_id);
}

static void print_window(FILE *out, const struct report *report)
{
	const struct interval *window = report->window;
	struct sheet sheet = {
		.report = report,
		.window = window,
		.runners = runners_make(window),
		.tasks = report->full ? task_rows_by_thread(window) : task_rows_by_process(window),
		.groups = group_table_make(report),
		.cpus = xcalloc(window->nr_cpus, sizeof(const struct cpu_interval *)),
		.cpus_shown = window->nr_cpus,
		.with_advice = true,
		.with_levels = true
	};
	char *text;

	summary_make(&sheet.summary, window);
	sheet.tasks_shown = sheet.tasks.count;
	sheet.groups_shown = sheet.groups.count;
	for (size_t i = 0; i < window->nr_cpus; i++)
		sheet.cpus[i] = &window->cpus[i];
	if (!report->full)
		fit_to_screen(&sheet);
	text = render(sheet);
	fputs(text, out);
	if (report->full && value_known(interval_elapsed_s(window)))
		text_fields(out, window, &sheet.summary);
	summary_free(&sheet.summary);
	group_table_free(&sheet.groups);
	free(text);
	free(sheet.runners.placements);
	free(sheet.tasks.rows);
	free(sheet.cpus);
}

void report_text(FILE *out, const struct report *report)
{
	const bool compares = report->diff || report->comparison;

	if (report->continues)
		fputc('\n', out);
	if (report->diff)
		text_diff(out, report);
	else if (report->comparison)
		text_comparison(out, report);
	if (!report->window || report->diff || (compares && !report->full))
		return;
	if (compares)
		fputc('\n', out);
	text_command(out, report);
	print_window(out, report);
}

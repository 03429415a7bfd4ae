// SPDX-License-Identifier: MIT
#include "report/text/sheet.h"

#include <string.h>

#include "base/text.h"
#include "base/walltime.h"
#include "model/command/command_usage.h"
#include "model/metrics/cpu_metrics.h"
#include "model/metrics/domain_metrics.h"
#include "model/metrics/gaps.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "report/prose.h"

enum {
	NOTABLE_UNSEEN_PCT = 5,
	LABEL_WIDTH = 5,
	LEVEL_WIDTH = 12,
	PID_WIDTH = 7,
	USER_WIDTH = 10,
	CGROUP_WIDTH = 22,
	RUNNER_WIDTH = 16
};

static void print_title(const struct sheet *sheet)
{
	const struct interval *window = sheet->window;
	const struct machine *machine = window->machine;
	const struct cpumask *chosen = sheet->report->selection->cpus;
	const struct walltime_text when =
		walltime_format_span(window->first->realtime_ns, window->last->realtime_ns);
	struct sentence title = { "" };

	if (sheet->report->continues) {
		prose_paragraph(sheet->out, "schedtop: ", "%s from %s%s%s",
				phrase_elapsed(window).text,
				format_clock(sheet->report->start_s).text, when.text[0] ? ", " : "",
				when.text);
		return;
	}
	TEXT_APPEND(title.text, "%s, %s, %s", phrase_elapsed(window).text,
		    phrase_machine(window).text, phrase_hz(machine).text);
	if (chosen)
		TEXT_APPEND(title.text, "; CPU%s %s only", plural(cpumask_count(chosen)),
			    cpumask_label(chosen).text);
	if (sheet->report->selection->nr_workloads)
		TEXT_APPEND(title.text, "; tasks of %s only",
			    phrase_named_tasks(sheet->report->selection).text);
	prose_paragraph(sheet->out, "schedtop: ", "%s", title.text);
	prose_paragraph(sheet->out, "          ", "%s", when.text);
	prose_paragraph(sheet->out, "          ", "%s", machine->note);
}

static bool names_shown_task(const struct sheet *sheet, const struct finding *finding)
{
	for (size_t i = 0; i < finding->nr_tasks; i++)
		for (size_t row = 0; row < sheet->window->tasks.nr_tasks; row++)
			if (sheet->window->tasks.tasks[row].tid == finding->tasks[i].tid)
				return true;
	return false;
}

/* A short report has room for one piece of advice: on the tasks asked for, if there is any. */
static size_t finding_to_advise_on(const struct sheet *sheet)
{
	const struct finding_log *log = sheet->report->findings;

	for (size_t i = 0; log && selection_names_tasks(sheet->report->selection) && i < log->count;
	     i++)
		if (names_shown_task(sheet, &log->entries[i].finding))
			return i;
	return 0;
}

static void print_findings(const struct sheet *sheet)
{
	const struct finding_log *log = sheet->report->findings;
	const size_t advised = finding_to_advise_on(sheet);

	for (size_t i = 0; log && i < log->count; i++) {
		const struct finding *finding = &log->entries[i].finding;

		prose_paragraph(sheet->out, "! ", "%s, %s: %s", finding_kinds[finding->id].name,
				phrase_episodes(&log->entries[i]).text, finding->summary);
		if (sheet->report->full)
			prose_paragraph(sheet->out, "  Why: ", "%s", finding->evidence);
		if (!sheet->report->full && !(sheet->with_advice && i == advised))
			continue;
		prose_paragraph(sheet->out, "  Try: ", "%s", finding->advice);
		if (finding->command[0])
			fprintf(sheet->out, "       %s\n", finding->command);
	}
}

static struct columns cpu_columns(const struct sheet *sheet)
{
	static const enum cpu_metric wanted[] = { CPU_BUSY,	   CPU_QUEUE,	   CPU_MEAN_WAIT,
						  CPU_SWITCHES,	   CPU_MIGRATIONS, CPU_WAKEUPS,
						  CPU_IPC,	   CPU_SOFTIRQS,   CPU_LOCAL_SHARE,
						  CPU_GOIDLE_SHARE };
	const int room = PROSE_WIDTH - LABEL_WIDTH - (sheet->runners.count ? RUNNER_WIDTH + 2 : 0);
	struct columns columns = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(wanted) && prose_width(&columns) + COLUMN_WIDTH <= room;
	     i++)
		if (wanted[i] <= CPU_QUEUE ||
		    value_known(cpu_value(&sheet->summary.cpus, wanted[i])))
			columns.metrics[columns.count++] = &cpu_metrics[wanted[i]];
	return columns;
}

static void print_runner(const struct sheet *sheet, const struct placement *placement, int width)
{
	fprintf(sheet->out, " %6s ",
		format_value(runner_share(sheet->window, placement), UNIT_PERCENT).text);
	prose_name(sheet->out, sheet->window->tasks.tasks[placement->task].comm, width, false);
}

static void print_cpus(const struct sheet *sheet)
{
	const struct columns columns = cpu_columns(sheet);
	const size_t hidden = sheet->window->nr_cpus - sheet->cpus_shown;

	fprintf(sheet->out, "\n%-*s", LABEL_WIDTH, "CPU");
	prose_headings(sheet->out, &columns);
	fputs(sheet->runners.count ? "   longest runner\n" : "\n", sheet->out);
	if (sheet->window->nr_cpus > 1) {
		fprintf(sheet->out, "%-*s", LABEL_WIDTH, "all");
		prose_cells(sheet->out, &columns, &sheet->summary.cpus);
		fputc('\n', sheet->out);
	}
	for (size_t i = 0; i < sheet->cpus_shown; i++) {
		const struct runners runners = runners_on(sheet->runners, sheet->cpus[i]->id);

		fprintf(sheet->out, "%-*d", LABEL_WIDTH, sheet->cpus[i]->id);
		prose_cells(sheet->out, &columns, sheet->cpus[i]);
		if (runners.count)
			print_runner(sheet, runners.placements,
				     PROSE_WIDTH - LABEL_WIDTH - prose_width(&columns) - 8);
		fputc('\n', sheet->out);
	}
	if (hidden)
		fprintf(sheet->out, "and %zu more with shorter queues: see --full\n", hidden);
}

static void print_unbalanced(const struct sheet *sheet)
{
	struct cpumask cpus = { 0 };

	for (size_t i = 0; i < sheet->window->nr_cpus; i++)
		if (!sheet->window->cpus[i].nr_domains)
			cpumask_add(&cpus, sheet->window->cpus[i].id);
	if (!cpumask_empty(&cpus))
		fprintf(sheet->out, "not balanced: CPU%s %s\n", plural(cpumask_count(&cpus)),
			cpumask_label(&cpus).text);
}

static void print_levels(const struct sheet *sheet)
{
	static const enum balance_kind kinds[] = { BALANCE_IDLE, BALANCE_BUSY, BALANCE_NEWIDLE };
	struct columns columns = { 0 };

	if (!sheet->summary.nr_levels || gap_in_domains(sheet->window, &sheet->summary))
		return;
	if (!sheet->with_levels) {
		fputs("load balancing by level: see --full\n", sheet->out);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		columns.metrics[columns.count++] =
			&domain_metrics[BALANCE_RATE(kinds[i], RATE_ATTEMPTS)];
		columns.metrics[columns.count++] =
			&domain_metrics[BALANCE_RATE(kinds[i], RATE_PULLED)];
	}
	columns.metrics[columns.count++] = &domain_metrics[DOMAIN_PUSHED];
	columns.metrics[columns.count++] = &domain_metrics[DOMAIN_WAKEUPS];
	fprintf(sheet->out, "\n%*s%s\n%-*s", LEVEL_WIDTH, "",
		"  --- idle ---  --- busy ---  - newidle -- active remote", LEVEL_WIDTH, "LEVEL");
	prose_headings(sheet->out, &columns);
	fputc('\n', sheet->out);
	for (size_t i = 0; i < sheet->summary.nr_levels; i++) {
		const struct domain_interval *level = &sheet->summary.levels[i].domain;

		prose_name(sheet->out, domain_marked_label(level).text, LEVEL_WIDTH, true);
		prose_cells(sheet->out, &columns, level);
		fputc('\n', sheet->out);
	}
	print_unbalanced(sheet);
}

static const char *name_unseen(const struct interval *window)
{
	struct command_usage usage;

	if (command_usage_make(&usage, window) &&
	    usage.unlisted_s > value_or(unattributed_s(window), 0) / 2)
		return "(mostly the command)";
	return unattributed_name(window);
}

static void print_tasks(const struct sheet *sheet)
{
	const struct columns columns = {
		{ &task_metrics[TASK_CPU], &task_metrics[TASK_WAITING],
		  &task_metrics[TASK_MEAN_WAIT], &task_metrics[TASK_VOLUNTARY],
		  &task_metrics[TASK_FORCED], &task_metrics[TASK_MIGRATIONS] },
		6
	};
	const struct value unseen = unattributed_pct(sheet->window);

	if (!sheet->tasks.count && !sheet->window->no_tasks &&
	    selection_names_tasks(sheet->report->selection))
		fputs("\nNone of the chosen tasks was seen to run or wait.\n", sheet->out);
	if (!sheet->tasks_shown)
		return;
	fprintf(sheet->out, "\n%-*s", PID_WIDTH, sheet->report->full ? "TID" : "PID");
	prose_headings(sheet->out, &columns);
	fputs("  task\n", sheet->out);
	for (const struct task_row *row = sheet->tasks.rows;
	     row < ARRAY_END(sheet->tasks.rows, sheet->tasks_shown); row++) {
		const struct short_string count = phrase_headcount(row, "x");
		struct sentence name = { "" };

		TEXT_COPY(name.text, row->task.comm);
		if (row->task.exited_threads)
			TEXT_APPEND(name.text, " (exited threads)");
		if (row->task.folded.nr_threads)
			fprintf(sheet->out, "%-*s", PID_WIDTH, "sum");
		else
			fprintf(sheet->out, "%-*d", PID_WIDTH,
				sheet->report->full ? row->task.tid : row->task.pid);
		prose_cells(sheet->out, &columns, row);
		fputs("  ", sheet->out);
		prose_name(sheet->out, name.text,
			   PROSE_WIDTH - PID_WIDTH - prose_width(&columns) - 2 -
				   (int)strlen(count.text),
			   false);
		fprintf(sheet->out, "%s\n", count.text);
	}
	if (value_or(unseen, 0) > 0 && !selection_names_tasks(sheet->report->selection))
		fprintf(sheet->out, "%*s%*s  %s\n", PID_WIDTH + COLUMN_WIDTH,
			format_value(unseen, UNIT_PERCENT).text,
			prose_width(&columns) - COLUMN_WIDTH, "", name_unseen(sheet->window));
}

/* Without the table of tasks, nothing else would show it. A cgroup's own counter includes it. */
static void print_unseen_under_groups(const struct sheet *sheet)
{
	const struct value unseen = unattributed_pct(sheet->window);

	if (!sheet->tasks_shown && sheet->groups.groups.by != GROUP_BY_CGROUP &&
	    value_or(unseen, 0) >= NOTABLE_UNSEEN_PCT &&
	    !selection_names_tasks(sheet->report->selection))
		fprintf(sheet->out, "%-*s%*s\n", GROUP_LABEL_WIDTH, name_unseen(sheet->window),
			COLUMN_WIDTH, format_value(unseen, UNIT_PERCENT).text);
}

/* One line for each process of the table of tasks. A command line is not cut. */
static void print_processes(const struct sheet *sheet)
{
	const bool with_cmdlines = sheet->window->last->export_cmdlines;
	struct map printed = { 0 };
	size_t unused;

	for (size_t i = 0; i < sheet->tasks_shown; i++) {
		const struct task *task = &sheet->tasks.rows[i].task;

		if (!task->process || task->folded.nr_threads ||
		    map_get(&printed, process_info_key(task->process), &unused))
			continue;
		if (!printed.count)
			fprintf(sheet->out, "\n%-*s %7s %-*s %-*s command\n", PID_WIDTH, "PID",
				"parent", USER_WIDTH, "user", CGROUP_WIDTH, "cgroup");
		map_set(&printed, process_info_key(task->process), 0);
		fprintf(sheet->out, "%-*d %7d ", PID_WIDTH, task->pid, task->process->ppid);
		prose_name(sheet->out, task->process->user, USER_WIDTH, true);
		fputc(' ', sheet->out);
		prose_name(sheet->out, task->cgroup ? cgroup_label(task->cgroup).text : "?",
			   CGROUP_WIDTH, true);
		fputc(' ', sheet->out);
		prose_name(sheet->out, with_cmdlines ? task_command(task) : task->process->name,
			   with_cmdlines
				   ? CMDLINE_SIZE
				   : PROSE_WIDTH - 2 * PID_WIDTH - USER_WIDTH - CGROUP_WIDTH - 4,
			   false);
		fputc('\n', sheet->out);
	}
	map_free(&printed);
}

static void print_runners(const struct sheet *sheet)
{
	if (sheet->runners.count)
		fprintf(sheet->out, "\n%-5s%9s%10s  share task\n", "CPU", "TID", "ran");
	for (const struct placement *on = sheet->runners.placements;
	     on < ARRAY_END(sheet->runners.placements, sheet->runners.count); on++) {
		if (!interval_cpu(sheet->window, on->cpu))
			continue;
		fprintf(sheet->out, "%-5d%9d%10s", on->cpu,
			sheet->window->tasks.tasks[on->task].tid,
			format_value(value_estimate(seconds(on->run_ns), on->estimate),
				     UNIT_SECONDS)
				.text);
		print_runner(sheet, on, 40);
		fputc('\n', sheet->out);
	}
}

static void print_scheduler(const struct sheet *sheet)
{
	const struct ext_interval *ext = &sheet->window->ext;

	for (size_t i = 0; i < ext->nr_changes; i++)
		prose_paragraph(sheet->out, "* ", "%s",
				phrase_ext_change(&ext->changes[i], sheet->report->start_s).text);
	prose_paragraph(sheet->out, "* ", "%s", phrase_ext_events(ext).text);
}

void sheet_print(const struct sheet *sheet)
{
	print_title(sheet);
	if (!value_known(interval_elapsed_s(sheet->window)))
		return;
	print_findings(sheet);
	print_scheduler(sheet);
	if (sheet->groups_shown) {
		text_groups(sheet->out, &sheet->groups, sheet->groups_shown, sheet->report->full);
		print_unseen_under_groups(sheet);
	}
	print_cpus(sheet);
	print_levels(sheet);
	print_tasks(sheet);
	if (sheet->report->full || sheet->report->selection->cmdlines == CMDLINES_EVERYWHERE)
		print_processes(sheet);
	if (sheet->report->full)
		print_runners(sheet);
	text_latency(sheet->out, sheet->report);
	text_switches(sheet->out, sheet->window, sheet->report->full);
}

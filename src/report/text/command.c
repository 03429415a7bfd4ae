// SPDX-License-Identifier: MIT
/* The top of a report on a launched command: its times, what limited it, and its programs. */
#include <math.h>

#include "base/text.h"
#include "model/command/command_usage.h"
#include "model/groups/cgroup_path.h"
#include "model/metrics/task_metrics.h"
#include "report/phrases.h"
#include "report/prose.h"
#include "report/text/parts.h"

enum {
	CHART_ROWS = 4,
	CHART_COLUMNS = 60,
	LEAST_CHART_COLUMNS = 8,
	SCREEN_PROGRAMS = 5,
	NAME_WIDTH = 24
};

/* Others that keep fewer CPUs busy than this are not worth a mention. */
#define NOTABLE_CPUS 0.2

static struct short_string figure(const struct command_usage *usage, enum command_metric metric)
{
	return metric_format(&command_metrics[metric], usage);
}

static void print_times(FILE *out, const struct command_usage *usage)
{
	const struct command_sample *to = usage->to;
	const struct value wait = usage->figures[COMMAND_WAIT];
	struct sentence line = { "" };

	TEXT_APPEND(line.text, "%s elapsed, %s of CPU time", figure(usage, COMMAND_ELAPSED).text,
		    figure(usage, COMMAND_RUN).text);
	if (value_known(wait))
		TEXT_APPEND(line.text, ", %s waiting for a CPU", figure(usage, COMMAND_WAIT).text);
	if (!to->ended)
		TEXT_APPEND(line.text, "; still running");
	else if (to->exit_status)
		TEXT_APPEND(line.text, "; exit status %d", to->exit_status);
	prose_paragraph(out, "         ", "%s", line.text);
	if (!value_known(wait))
		prose_paragraph(
			out, "     n/a ",
			"its wait: most of its CPU time went to threads that exited between reads");
	if (usage->figures[COMMAND_RUN].estimate)
		prose_paragraph(
			out, "       ~ ",
			"a lower bound: some descendants are not accounted for, as happens when a parent ignores SIGCHLD");
}

static void append_quota(struct sentence *line, const struct cgroup_interval *quota)
{
	TEXT_APPEND(line->text, ". The quota of %s, %s CPUs, ran out in %s of its periods",
		    cgroup_label(quota->path).text,
		    metric_format(&quota_metrics[QUOTA_LIMIT], quota).text,
		    metric_format(&quota_metrics[QUOTA_THROTTLED], quota).text);
}

static void print_limit(FILE *out, const struct command_usage *usage)
{
	static const char *const leads[NR_COMMAND_LIMITS] = {
		[LIMIT_UNKNOWN] = "It",
		[LIMIT_CPUS] = "Short of CPUs: it",
		[LIMIT_PARALLEL_WORK] = "Short of parallel work, not of CPUs: it",
		[LIMIT_SLEEP] = "Mostly asleep or blocked, not short of CPUs: it",
		[LIMIT_NEITHER] = "Its work matched its CPUs: it",
	};
	const double others = value_or(usage->others_cpus, 0);
	struct sentence line = { "" };

	if (!usage->nr_cpus || !value_known(usage->figures[COMMAND_CPUS]))
		return;
	TEXT_APPEND(line.text, "%s kept %s of its %d CPU%s busy", leads[usage->limit],
		    figure(usage, COMMAND_CPUS).text, usage->nr_cpus, plural(usage->nr_cpus));
	if (usage->limit == LIMIT_CPUS && value_known(usage->figures[COMMAND_WAITING]))
		TEXT_APPEND(line.text, ", while on average %s more threads waited for one",
			    figure(usage, COMMAND_WAITING).text);
	if (usage->quota)
		append_quota(&line, usage->quota);
	if (usage->limit != LIMIT_UNKNOWN && others >= NOTABLE_CPUS)
		TEXT_APPEND(line.text, ". Other tasks kept %s busy",
			    format_value(usage->others_cpus, UNIT_RATIO).text);
	prose_paragraph(out, "         ", "%s.", line.text);
}

/* A cell that is partly filled is lower: "." up to a half, ":" up to nearly all. */
static char chart_cell(double filled)
{
	return (char)(filled >= 0.8 ? '#' : filled >= 0.5 ? ':' : filled >= 0.15 ? '.' : ' ');
}

/* The top is the number of its CPUs, unless it used so few of them that nothing would show. */
static void print_chart(FILE *out, const struct command_usage *usage)
{
	double cpus[CHART_COLUMNS], top = 1;
	const size_t count = command_usage_over_time(usage, cpus, CHART_COLUMNS);

	if (count < LEAST_CHART_COLUMNS || usage->limit == LIMIT_SLEEP)
		return;
	for (size_t i = 0; i < count; i++)
		top = fmax(top, round(cpus[i]));
	if (usage->nr_cpus && usage->nr_cpus <= CHART_ROWS * top)
		top = usage->nr_cpus;
	fputc('\n', out);
	for (int row = CHART_ROWS; row--;) {
		char cells[CHART_COLUMNS];
		int length = 0;

		for (size_t i = 0; i < count; i++) {
			cells[i] = chart_cell(cpus[i] / top * CHART_ROWS - row);
			length = cells[i] == ' ' ? length : (int)i + 1;
		}
		if (row == CHART_ROWS - 1)
			fprintf(out, "%4.0f %-4s", top, top == 1 ? "CPU" : "CPUs");
		else
			fprintf(out, "%9s", row ? "" : "   0     ");
		fprintf(out, "|%.*s\n", length, cells);
	}
	fprintf(out, "%10s%-*s%s\n", "", (int)count - 6, "0", figure(usage, COMMAND_ELAPSED).text);
}

static void print_program(FILE *out, const struct command_usage *usage, const char *name,
			  const char *processes, struct value run)
{
	const struct value share = value_scale(value_ratio(run, usage->figures[COMMAND_RUN]), 100);

	prose_name(out, name, NAME_WIDTH, true);
	fprintf(out, "%10s%10s%7s\n", processes, format_value(run, UNIT_SECONDS).text,
		format_value(share, UNIT_PERCENT).text);
}

static void print_programs(FILE *out, const struct command_usage *usage, bool full)
{
	const size_t shown = full ? usage->nr_programs : MIN(usage->nr_programs, SCREEN_PROGRAMS);
	const bool missed_some = shown && usage->programs->figures[PROGRAM_RUN].estimate;
	struct value rest = value_estimate(0, missed_some);
	char name[32] = "";

	if (usage->nr_programs < 2 && !missed_some)
		return;
	fprintf(out, "\n%-*s%10s%10s%7s\n", NAME_WIDTH, "PROGRAM", "processes", "CPU time",
		"share");
	for (const struct program_usage *program = usage->programs;
	     program < ARRAY_END(usage->programs, shown); program++)
		print_program(out, usage, program->name,
			      metric_format(&program_metrics[PROGRAM_PROCESSES], program).text,
			      program->figures[PROGRAM_RUN]);
	for (size_t i = shown; i < usage->nr_programs; i++)
		rest.number += usage->programs[i].figures[PROGRAM_RUN].number;
	TEXT_APPEND(name, "(%zu more: --full)", usage->nr_programs - shown);
	if (shown < usage->nr_programs)
		print_program(out, usage, name, "", rest);
	if (missed_some)
		print_program(out, usage, "(exited between reads)", "",
			      usage->figures[COMMAND_UNNAMED]);
}

void text_command(FILE *out, const struct report *report)
{
	struct command_usage usage;

	if (!command_usage_make(&usage, report->window))
		return;
	prose_paragraph(out, "command: ", "%s", report->window->machine->command);
	print_times(out, &usage);
	print_limit(out, &usage);
	print_chart(out, &usage);
	print_programs(out, &usage, report->full);
	fputc('\n', out);
}

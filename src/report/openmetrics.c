// SPDX-License-Identifier: MIT
/*
 * The report for Prometheus. Each figure covers the report's window and is in a base unit, such as
 * seconds. A figure that was not measured has no series.
 *
 * A family is all the series of one name, and the format wants them together. The walk goes subject
 * by subject, so the series are gathered by family first and printed afterwards.
 */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/export.h"

struct family {
	char name[128];
	const char *help;
	const char *type;
	double scale;
	struct buffer series;
	struct map uses; /* how many series have had each set of labels */
	size_t nr_estimates;
	enum reason why; /* set if one of its series is missing */
};

struct exposition {
	const struct report *report;
	struct family *families;
	size_t count;
	struct map by_metric;
	struct buffer labels;
};

static void name_family(struct family *family, const struct flat_figure *figure)
{
	static const struct {
		const char *ours, *theirs;
		double scale;
	} suffixes[] = {
		{ "_pct", "_ratio", 0.01 },
		{ "_per_s", "_per_second", 1 },
		{ "_per_cpu_s", "_per_cpu_second", 1 },
		{ "_s", "_seconds", 1 },
		{ "ghz", "clock_hertz", 1e9 },
		{ "", "", 1 },
	};
	const char *name = figure->metric->name;
	const size_t length = strlen(name);
	size_t i = 0;

	while (strlen(suffixes[i].ours) > length ||
	       strcmp(name + length - strlen(suffixes[i].ours), suffixes[i].ours) != 0)
		i++;
	TEXT_APPEND(family->name, "schedtop_%s_%.*s%s", subject_kind_names[figure->kind],
		    (int)(length - strlen(suffixes[i].ours)), name, suffixes[i].theirs);
	family->scale = suffixes[i].scale;
	family->help = figure->metric->help;
	family->type = figure->histogram ? "histogram" : "gauge";
}

static struct family *family_of(struct exposition *exposition, const struct flat_figure *figure)
{
	const uint64_t key = map_addresses(figure->metric, subject_kind_names[figure->kind]);
	size_t at = exposition->count;

	if (!map_get(&exposition->by_metric, key, &at)) {
		map_set(&exposition->by_metric, key, at);
		name_family(ARRAY_APPEND(exposition->families, exposition->count), figure);
	}
	return &exposition->families[at];
}

static void append_label(struct buffer *labels, const char *name, const char *value)
{
	char text[4 * PATH_MAX];

	buffer_printf(labels, "%s%s=\"", labels->length ? "," : "", name);
	for (const char *c = text_printable(text, sizeof(text), value); *c; c++) {
		if (*c == '"' || *c == '\\')
			buffer_append(labels, "\\", 1);
		buffer_append(labels, c, 1);
	}
	buffer_append(labels, "\"", 1);
}

/*
 * Prometheus rejects a scrape that repeats a series. IDs get reused and odd names can print alike,
 * so a repeat gets the label "nth".
 */
static void make_labels(struct buffer *labels, struct family *family,
			const struct flat_figure *figure, const char *event)
{
	size_t uses = 0;
	uint64_t key;

	buffer_clear(labels);
	for (int label = 0; label < NR_LABELS; label++)
		if (figure->labels[label])
			append_label(labels, label_names[label], figure->labels[label]);
	if (event)
		append_label(labels, "event", event);
	if (figure->text_label)
		append_label(labels, figure->text_label, figure->text);
	key = map_hash(labels->data, labels->length);
	map_get(&family->uses, key, &uses);
	map_set(&family->uses, key, ++uses);
	if (uses > 1)
		buffer_printf(labels, ",nth=\"%zu\"", uses);
}

/*
 * Whether all that was selected is processes, by PID. A cgroup or a name may stand for any number
 * of processes, so it gets only the series of its group.
 */
static bool names_processes(const struct selection *selection)
{
	for (size_t i = 0; i < selection->nr_workloads; i++)
		if (selection->workloads[i].kind != WORKLOAD_PROCESS)
			return false;
	return selection_names_tasks(selection);
}

/* A series for every thread, or every CPU's every domain, would swamp a fleet's database. */
static bool is_wanted(const struct report *report, const struct flat_figure *figure)
{
	if (figure->histogram &&
	    (figure->kind == SUBJECT_CPU || figure->kind == SUBJECT_TASK ||
	     figure->kind == SUBJECT_GROUP) &&
	    !report->full)
		return false;
	/*
	 * A row that sums several threads has no PID to tell its series from another row's, so it
	 * gets no series. Its time still counts in its group's series.
	 */
	if (figure->kind == SUBJECT_TASK || figure->kind == SUBJECT_PROCESS ||
	    figure->kind == SUBJECT_RUNNER)
		return !figure->raw && figure->labels[LABEL_PID] &&
		       names_processes(report->selection);
	return !figure->raw && !figure->minor && (figure->kind != SUBJECT_DOMAIN || report->full);
}

static void append_series(struct family *family, const char *suffix, const struct buffer *labels,
			  double number)
{
	buffer_printf(&family->series, "%s%s", family->name, suffix);
	if (labels->length)
		buffer_printf(&family->series, "{%s}", labels->data);
	buffer_printf(&family->series, " %.10g\n", number);
}

/* Every histogram has the same bounds, so that they can be added up. */
static void append_histogram(struct family *family, const struct buffer *labels,
			     const struct histogram *waits)
{
	uint64_t count = 0;

	for (int step = 0; step < NR_DOUBLINGS; step++) {
		struct short_string bound = { "+Inf" };

		if (step + 1 < NR_DOUBLINGS)
			snprintf(bound.text, sizeof(bound.text), "%.10g",
				 seconds(doubling_start_ns(step + 1)));
		count += histogram_count_in_doubling(waits, step);
		buffer_printf(&family->series, "%s_bucket{%s%sle=\"%s\"} %" PRIu64 "\n",
			      family->name, labels->length ? labels->data : "",
			      labels->length ? "," : "", bound.text, count);
	}
	append_series(family, "_count", labels, (double)count);
	append_series(family, "_sum", labels, seconds(waits->sum_ns));
}

static void add_series(struct exposition *exposition, const struct flat_figure *figure,
		       const char *event)
{
	struct buffer *labels = &exposition->labels;
	struct family *family = family_of(exposition, figure);

	make_labels(labels, family, figure, event);
	if (!value_known(figure->value)) {
		family->why = figure->value.why;
		return;
	}
	family->nr_estimates += figure->value.estimate;
	if (figure->histogram)
		append_histogram(family, labels, figure->histogram);
	else
		append_series(family, "", labels, figure->value.number * family->scale);
}

/* A perf event's name may hold characters that a family's may not, so it becomes a label. */
static void add_event(struct exposition *exposition, const struct flat_figure *counter)
{
	static const struct metric
		counts = { .name = "events",
			   .help = "a perf event's count, in the window or in one run" },
		clocks = { .name = "event_time_s",
			   .help = "a perf event's time, in the window or in one run" };
	const bool is_clock = counter->metric->unit == UNIT_MILLISECONDS;
	struct flat_figure figure = *counter;

	figure.metric = is_clock ? &clocks : &counts;
	figure.value = value_scale(figure.value, is_clock ? 1e-3 : 1);
	add_series(exposition, &figure, counter->metric->name);
}

static void gather(void *context, const struct flat_figure *figure)
{
	struct exposition *exposition = context;

	if (figure->is_event)
		add_event(exposition, figure);
	else if (is_wanted(exposition->report, figure))
		add_series(exposition, figure, NULL);
}

static void print_heading(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_caveats(FILE *out, const struct family *families, size_t count)
{
	print_heading(out, "schedtop_unavailable", "gauge",
		      "1 for each family that lacks a series, with the reason");
	for (size_t i = 0; i < count; i++)
		if (families[i].why)
			fprintf(out, "schedtop_unavailable{family=\"%s\",reason=\"%s\"} 1\n",
				families[i].name, reasons[families[i].why].key);
	print_heading(out, "schedtop_estimated", "gauge",
		      "how many of a family's series are estimates");
	for (size_t i = 0; i < count; i++)
		if (families[i].nr_estimates)
			fprintf(out, "schedtop_estimated{family=\"%s\"} %zu\n", families[i].name,
				families[i].nr_estimates);
}

void report_openmetrics(FILE *out, const struct report *report)
{
	struct exposition exposition = { .report = report };

	report_walk(report, gather, &exposition);
	for (size_t i = 0; i < exposition.count; i++) {
		struct family *family = &exposition.families[i];

		if (family->series.length) {
			print_heading(out, family->name, family->type, family->help);
			fputs(family->series.data, out);
		}
		buffer_free(&family->series);
		map_free(&family->uses);
	}
	print_caveats(out, exposition.families, exposition.count);
	fputs("# EOF\n", out);
	free(exposition.families);
	map_free(&exposition.by_metric);
	buffer_free(&exposition.labels);
}

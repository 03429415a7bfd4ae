// SPDX-License-Identifier: MIT
#include "parse/perf_stat/perf_stat.h"

#include "base/buffer.h"
#include "parse/perf_stat/table.h"

enum {
	LONGEST_ROW = 4096
};

struct form {
	bool json;
	char separator; /* 0 unless it is -x output */
};

/* Anything longer is the command's own output, or a header that quotes a long command. */
static struct span clean(struct span line)
{
	line = span_unquote(line);
	if (line.length > LONGEST_ROW && !span_contains(line, "Performance counter stats for"))
		line.length = 0;
	return line;
}

static struct form detect_form(struct span text, struct stat_table *table)
{
	struct form form = { .json = span_contains(text, "\"counter-value\"") };
	struct span line;

	table->awaits_header = span_contains(text, "Performance counter stats for");
	if (table->awaits_header)
		return (struct form){ 0 };
	while (!form.json && !form.separator && scan_line(&text, &line))
		form.separator = stat_csv_separator(clean(line));
	table->unframed = form.json || form.separator;
	return form;
}

/* Text that has no frame and none of the usual events could be anything. */
static bool has_counts(const struct stat_table *table)
{
	return table->first || (table->nr_others && (table->has_header || table->unframed));
}

static int read_line(struct stat_table *table, struct form form, struct span line, bool unended,
		     struct error *error)
{
	if (has_counts(table) && scan_prefix(&line, "# started on "))
		return stat_refuse_second_run(error);
	if (form.json)
		return stat_read_json(table, line, error);
	if (form.separator)
		return stat_read_csv(table, line, form.separator, unended, error);
	return stat_read_text(table, line, unended, error);
}

static int check_complete(const struct stat_table *table, size_t lines, struct error *error)
{
	if (has_counts(table))
		return 0;
	if (table->has_intervals)
		return error_set(
			error,
			"the file has intervals and no totals; add --summary to perf stat -I");
	if (!table->has_header)
		return error_set(
			error,
			"the file is not perf stat output; perf stat writes to standard error or to -o FILE, and recordings are for --diff");
	return error_set(error, "line %zu: the file is cut short before its first count", lines);
}

static int read_lines(struct span text, struct compare_side *side, struct counter_table *counters,
		      struct error *error)
{
	struct stat_table table = { .nr_runs = 1 };
	const struct form form = detect_form(text, &table);
	struct span line;
	size_t number = 0;

	while (scan_line(&text, &line)) {
		const bool unended = line.start + line.length == text.start;

		number++;
		if (read_line(&table, form, clean(line), unended, error))
			return error_prefix(error, "line %zu", number);
	}
	if (check_complete(&table, number, error))
		return -1;
	return stat_table_finish(&table, side, counters, error);
}

int parse_perf_stat(struct span text, struct compare_side *side, struct counter_table *counters,
		    struct error *error)
{
	struct buffer copy = { 0 };
	int result;

	if (text.length > PERF_STAT_LIMIT)
		return error_set(error,
				 "the file is over the limit of %zu MiB for perf stat output",
				 PERF_STAT_LIMIT / MIB);
	if (span_require_text(text, error))
		return -1;
	buffer_append(&copy, text.start, text.length);
	result = read_lines(span_plain(&copy), side, counters, error);
	buffer_free(&copy);
	return result;
}

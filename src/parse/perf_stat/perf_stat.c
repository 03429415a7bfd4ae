// SPDX-License-Identifier: MIT
/*
 * Reads perf stat's output, a line at a time, into the table of table.h. There are three forms: the
 * text for people, separated values (-x) and JSON lines (-j). People paste them with prompts and
 * the command's own output, so a line that is not a row of counts is skipped. A row that could be
 * read in two ways is an error.
 */
#include "parse/perf_stat/perf_stat.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/buffer.h"
#include "parse/perf_stat/table.h"

static int stat_refuse_cut_row(struct error *error)
{
	return error_set(error, "the file is cut short in the middle of a row");
}

static int stat_refuse_breakdown(struct error *error)
{
	return error_set(
		error,
		"the counts are broken down by CPU, core, thread or cgroup; save totals, without -A, -G or --per-*");
}

/* The text has rows of "value [unit] event # metric ( +- noise% ) (share%)". */

/*
 * Parses the share of the time for which the event was counting: "(83.33%)", or "[83.33%]" in old
 * versions.
 */
static double share_pct(struct span line)
{
	struct span word = perf_stat_last_word(&line);

	if (!scan_prefix(&word, "(") && !scan_prefix(&word, "[") &&
	    !span_contains(line, "(scaled from"))
		return 100;
	return perf_stat_plain(word, 100);
}

static double noise_pct(struct span line)
{
	struct span word;

	while (scan_word(&line, &word))
		if (scan_prefix(&word, "+-"))
			return perf_stat_plain(word.length ? word : line, 0);
	return 0;
}

static int read_header(struct stat_table *table, struct span line, struct error *error)
{
	if (table->has_header || table->has_footer)
		return stat_refuse_second_run(error);
	table->has_header = true;
	table->awaits_header = false;
	table->whole_cpus = span_contains(line, "stats for 'system wide'") ||
			    span_contains(line, "stats for 'CPU(s) ");
	return 0;
}

/* "... (20 runs):" ends the header, which has as many lines as the command does. */
static void read_run_count(struct stat_table *table, struct span line)
{
	struct span count;
	uint64_t runs;

	if (!span_is(perf_stat_last_word(&line), "runs):"))
		return;
	count = perf_stat_last_word(&line);
	if (scan_prefix(&count, "(") && span_number(count, &runs) && runs <= INT_MAX)
		table->nr_runs = (int)runs;
}

static int footer_event(struct span line)
{
	if (!perf_stat_starts_number(line))
		return -1;
	if (span_contains(line, "seconds time elapsed"))
		return STAT_ELAPSED;
	if (span_contains(line, "seconds user"))
		return STAT_USER_TIME;
	return span_contains(line, "seconds sys") ? STAT_SYSTEM_TIME : -1;
}

static int read_footer(struct stat_table *table, struct span line, int id, struct error *error)
{
	struct stat_row row = { .event.id = id,
				.unit = span_of("seconds"),
				.lone_mark = MARK_IS_POINT,
				.share_pct = 100 };

	if (id == STAT_ELAPSED && table->has_footer)
		return stat_refuse_second_run(error);
	table->has_footer |= id == STAT_ELAPSED;
	scan_word(&line, &row.value);
	return stat_table_add(table, &row, error);
}

/*
 * Finds the event's name in the text before the "#", and splits the text around it. It takes the
 * first word that is a known event. Failing that, it takes the first that passes
 * stat_name_is_distinct(), or else the last that passes stat_name_is_possible().
 */
static bool find_event_in_text(struct span head, struct stat_row *row, struct span *after)
{
	struct span rest = head, word;
	bool found = false;

	while (scan_word(&rest, &word) && (!found || row->event.id == STAT_OTHER)) {
		const struct stat_event event = stat_event_parse(word);
		const struct span before =
			span_trim((struct span){ head.start, (size_t)(word.start - head.start) });

		if (event.id == STAT_OTHER && (!before.length || !stat_name_is_possible(word) ||
					       (found && stat_name_is_distinct(row->event.name))))
			continue;
		row->event = event;
		row->value = before;
		*after = span_trim(rest);
		found = true;
	}
	return found;
}

static void take_unit(struct stat_row *row, struct span *after)
{
	struct span value = row->value;
	const struct span last = perf_stat_last_word(&value);

	if (value.length && !perf_stat_starts_number(last) && !span_contains(last, ">")) {
		row->unit = last;
		row->value = value;
	} else if (scan_prefix(after, "(msec)")) {
		row->unit = span_of("msec");
		*after = span_trim(*after);
	}
}

/* Whether @word labels a row of a breakdown: CPU3, S0-D0-C1, N0, or a thread's "name-1234". */
static bool names_a_part(struct span word)
{
	struct span piece;

	if (scan_prefix(&word, "CPU") || scan_prefix(&word, "S") || scan_prefix(&word, "N"))
		if (perf_stat_starts_number(word))
			return true;
	while (scan_until(&word, '-', &piece))
		if (perf_stat_starts_number(word))
			return true;
	return false;
}

/*
 * Whether a line with an unknown event's name is really a row, since prose also has numbers before
 * words. A name that looks like a plain word, as a name= term can give, is accepted only on a
 * complete line between the header and the footer.
 */
static bool is_other_row(const struct stat_table *table, const struct stat_row *row, bool unended)
{
	struct span value = row->value;
	const struct span last = perf_stat_last_word(&value);
	struct perf_stat_number number;

	if (table->has_footer)
		return false;
	if (!stat_name_is_distinct(row->event.name) &&
	    (!table->has_header || unended || row->unit.length))
		return false;
	return span_is(last, "supported>") || span_is(last, "counted>") ||
	       perf_stat_number(last, MARK_GROUPS, &number);
}

static int read_row(struct stat_table *table, struct span line, struct span head, bool unended,
		    struct error *error)
{
	struct stat_row row = { .lone_mark = MARK_IS_AMBIGUOUS,
				.share_pct = share_pct(line),
				.noise_pct = noise_pct(line) };
	const bool inside = table->has_header && !table->has_footer;
	struct span after, first;

	if (!find_event_in_text(head, &row, &after))
		return 0;
	take_unit(&row, &after);
	if (row.event.id == STAT_OTHER && !is_other_row(table, &row, unended))
		return 0;
	scan_word(&head, &first);
	if (perf_stat_is_timestamp(first) && first.length < row.value.length) {
		table->has_intervals = true;
		return 0;
	}
	if (!perf_stat_starts_number(first) && !span_is(first, "<not")) {
		if (names_a_part(first) && (inside || !table->first))
			return stat_refuse_breakdown(error);
		return inside && row.event.id != STAT_OTHER
			       ? error_set(
					 error,
					 "an event has no count before it; was the line wrapped, as in a mail?")
			       : 0;
	}
	/*
	 * Between the header and the footer, a word after the event names a cgroup. Anywhere else,
	 * it shows that the line is prose.
	 */
	if (after.length && *after.start != '(' && *after.start != '[')
		return inside && (row.event.id != STAT_OTHER || !span_contains(after, " "))
			       ? stat_refuse_breakdown(error)
			       : 0;
	return table->has_footer ? stat_refuse_second_run(error)
				 : stat_table_add(table, &row, error);
}

/*
 * Whether the line stops within a count, or after a count and before the end of its event's name.
 */
static bool ends_within_row(struct span line)
{
	const struct span last = perf_stat_last_word(&line);
	struct perf_stat_number number;
	struct span first;

	if (!scan_word(&line, &first))
		return perf_stat_starts_number(last);
	return !span_contains(line, "#") && perf_stat_number(first, MARK_GROUPS, &number) &&
	       (stat_name_is_cut(last) || span_is(last, "msec"));
}

/* @unended says that no newline followed the line. */
static int stat_read_text(struct stat_table *table, struct span line, bool unended,
			  struct error *error)
{
	const int footer = footer_event(line);
	struct span head, number, comment = line;

	if (span_contains(line, "Performance counter stats for")) {
		read_run_count(table, line);
		return read_header(table, line, error);
	}
	if (footer >= 0)
		return read_footer(table, line, footer, error);
	/*
	 * Skip what precedes the header: a prompt, the command's own output, or rows of perf stat
	 * -I.
	 */
	if (table->awaits_header || !scan_until(&comment, '#', &head))
		return 0;
	if (unended && (table->has_header || table->first) && !table->has_footer &&
	    ends_within_row(line))
		return stat_refuse_cut_row(error);
	read_run_count(table, line);
	topdown_read_table(&table->topdown, line);
	if (scan_word(&comment, &number))
		stat_table_add_metric(table, number, span_trim(comment));
	/* An event with a second metric has its share on the second line. */
	if (!head.length && table->latest && span_contains(comment, "stalled cycles per insn")) {
		table->latest->share_pct = MIN(share_pct(line), table->latest->share_pct);
		table->latest->noise_pct = MAX(noise_pct(line), table->latest->noise_pct);
	}
	return read_row(table, line, head, unended, error);
}

/* The two forms that perf stat writes for programs: separated values (-x) and JSON lines (-j). */

enum {
	MOST_FIELDS = 16,
	/* Value, unit, event, run time, share, metric and its unit. */
	USUAL_FIELDS = 7
};

struct fields {
	struct span at[MOST_FIELDS];
	size_t count;
};

static struct span unwrap(struct span text)
{
	text = span_trim(text);
	if (text.length >= 2 && text.start[0] == '"' && text.start[text.length - 1] == '"')
		return span_trim((struct span){ text.start + 1, text.length - 2 });
	return text;
}

static bool is_value(struct span field)
{
	return perf_stat_starts_number(field) || scan_prefix(&field, "<not ");
}

/*
 * Whether the field opens a quote and does not close it. A spreadsheet quotes a cell that holds the
 * separator, so the cell continues in the next field.
 */
static bool is_left_open(struct span field)
{
	field = span_trim(field);
	return scan_prefix(&field, "\"") && !span_contains(field, "\"");
}

/*
 * Whether an event's name continues past this separator. perf quotes nothing, though a name may
 * hold the separator: cpu/event=1,umask=2/, cycles:u.
 */
static bool name_goes_on(const struct fields *before, struct span name, struct span rest,
			 char separator)
{
	rest = span_trim(rest);
	scan_prefix(&rest, "\"");
	if (before->count < 2 || !is_value(before->at[before->count - 2]) ||
	    is_value(unwrap(name)) || !rest.length || !isalpha((unsigned char)*rest.start))
		return false;
	return separator == ':' || (stat_count_slashes(name) % 2 && span_contains(rest, "/"));
}

static struct fields split(struct span line, char separator)
{
	const bool ends_empty = line.length && line.start[line.length - 1] == separator;
	struct fields fields = { 0 };
	struct span field, more;

	while (fields.count < MOST_FIELDS - 1 && scan_until(&line, separator, &field)) {
		while ((is_left_open(field) || name_goes_on(&fields, field, line, separator)) &&
		       scan_until(&line, separator, &more))
			field.length += 1 + more.length;
		fields.at[fields.count++] = unwrap(field);
	}
	if (ends_empty)
		fields.at[fields.count++] = span_of("");
	return fields;
}

static struct span field_at(const struct fields *fields, size_t position)
{
	return position < fields->count ? fields->at[position] : span_of("");
}

/*
 * Whether field @at is the name of an event that we do not know. A value and a unit must come
 * before it. After it come the run time and the share, perhaps after a cgroup; old versions of perf
 * print nothing there.
 */
static bool is_other_event(const struct fields *fields, size_t at)
{
	const size_t times = at + 1 + !is_value(field_at(fields, at + 1));
	const struct span name = fields->at[at];

	if (at < 2 || !(stat_name_is_possible(name) || stat_count_slashes(name) == 2))
		return false;
	/* A row with a damaged value still counts as a row, so that the table reports it. */
	if (!is_value(fields->at[at - 2]) &&
	    (at > 2 || fields->at[1].length || !stat_name_is_distinct(name)))
		return false;
	if (fields->count == 3)
		return !fields->at[1].length && stat_name_is_distinct(name);
	return !is_value(fields->at[at - 1]) && is_value(field_at(fields, times)) &&
	       is_value(field_at(fields, times + 1));
}

/*
 * Returns the position of the field that names the event, or 0. There must be numbers around it, so
 * that a command line that mentions an event is not taken for a row.
 */
static size_t find_event(const struct fields *fields, struct stat_event *event)
{
	for (size_t i = 1; i < fields->count; i++) {
		*event = stat_event_parse(fields->at[i]);
		if (event->id == STAT_OTHER ? is_other_event(fields, i)
					    : is_value(fields->at[i < 2 ? 0 : i - 2]) ||
						      is_value(field_at(fields, i + 1)))
			return i;
	}
	return 0;
}

/* The separator, if this is a row of -x output; else 0. */
static char stat_csv_separator(struct span line)
{
	struct stat_event event;

	for (const char *separator = ";\t|,:"; *separator; separator++) {
		const struct fields fields = split(line, *separator);

		if (find_event(&fields, &event))
			return *separator;
	}
	return 0;
}

static int refuse_decimal_comma(const char *form, struct error *error)
{
	return error_set(
		error,
		"perf wrote a decimal comma, which makes this %s; save the output with LC_ALL=C",
		form);
}

/* Fields before the value say which interval or part of the machine it is for. */
static int read_prefix(struct stat_table *table, const struct fields *fields, char separator,
		       struct error *error)
{
	const struct span first = fields->at[0];
	uint64_t whole;

	if (perf_stat_is_timestamp(first)) {
		table->has_intervals = true;
		return 0;
	}
	if (separator == ',' && span_number(first, &whole))
		return refuse_decimal_comma("row ambiguous", error);
	return stat_refuse_breakdown(error);
}

/* After the event come the noise, with -r, and then the run time and the share. */
static int read_suffix(struct stat_table *table, const struct fields *fields, size_t at,
		       struct stat_row *row, struct error *error)
{
	const struct span next = field_at(fields, at);

	if (next.length && !perf_stat_starts_number(next))
		return stat_refuse_breakdown(error);
	if (span_contains(next, "%")) {
		row->noise_pct = perf_stat_plain(next, 0);
		table->nr_runs = 0;
		at++;
	} else if (span_contains(field_at(fields, at + 1), "%")) {
		return refuse_decimal_comma("row ambiguous", error);
	}
	row->never_ran = span_is(field_at(fields, at), "0");
	row->share_pct = perf_stat_plain(field_at(fields, at + 1), 100);
	return stat_table_add(table, row, error);
}

static int stat_read_csv(struct stat_table *table, struct span line, char separator, bool unended,
			 struct error *error)
{
	const struct fields fields = split(line, separator);
	const size_t start = span_is(field_at(&fields, 0), "summary");
	struct stat_row row = { .lone_mark = MARK_IS_POINT };
	const size_t at = find_event(&fields, &row.event);

	if (unended && perf_stat_starts_number(line) && fields.count < table->nr_fields)
		return stat_refuse_cut_row(error);
	if (at > start + 2)
		return read_prefix(table, &fields, separator, error);
	for (size_t i = 1; i < fields.count && !perf_stat_is_timestamp(fields.at[0]); i++)
		stat_table_add_metric(table, fields.at[i - 1], fields.at[i]);
	if (!at)
		return 0;
	/*
	 * Note how many fields a whole row has, to detect one that is cut short. With tabs, expect
	 * two fewer, since trimming the line removes the empty fields at its end.
	 */
	if (!table->nr_fields)
		table->nr_fields =
			MIN(fields.count, separator == '\t' ? USUAL_FIELDS - 2 : USUAL_FIELDS);
	row.value = fields.at[start];
	if (at == start + 2)
		row.unit = fields.at[at - 1];
	if (perf_stat_starts_number(row.unit))
		return refuse_decimal_comma("row ambiguous", error);
	return read_suffix(table, &fields, at + 1, &row, error);
}

/*
 * Returns the text from a member's value to the end of the object, or an empty span. A text search
 * is enough, since perf's objects are flat and escape nothing.
 */
static struct span from_member(struct span object, const char *quoted_key)
{
	const char *end = object.start + object.length;
	const char *key = memmem(object.start, object.length, quoted_key, strlen(quoted_key));
	struct span rest;

	if (!key)
		return span_of("");
	key += strlen(quoted_key);
	rest = span_trim((struct span){ key, (size_t)(end - key) });
	return scan_prefix(&rest, ":") ? span_trim(rest) : span_of("");
}

static struct span member(struct span object, const char *quoted_key)
{
	struct span rest = from_member(object, quoted_key), value = span_of(""), bare;

	if (scan_prefix(&rest, "\""))
		scan_until(&rest, '"', &value);
	else if (scan_until(&rest, ',', &bare))
		scan_until(&bare, '}', &value);
	return span_trim(value);
}

static bool is_broken_down(struct span object)
{
	static const char *const keys[] = { "\"cpu\"",	   "\"core\"",	 "\"cache\"",
					    "\"cluster\"", "\"die\"",	 "\"socket\"",
					    "\"node\"",	   "\"thread\"", "\"cgroup\"" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (from_member(object, keys[i]).length)
			return true;
	return false;
}

static int stat_read_json(struct stat_table *table, struct span line, struct error *error)
{
	struct stat_row row = {
		.value = member(line, "\"counter-value\""),
		.unit = member(line, "\"unit\""),
		.lone_mark = MARK_IS_POINT,
		.share_pct = perf_stat_plain(member(line, "\"pcnt-running\""), 100),
		.noise_pct = perf_stat_plain(member(line, "\"variance\""), 0),
		.never_ran = span_is(member(line, "\"event-runtime\""), "0"),
	};

	if (!scan_prefix(&line, "{") && !row.value.length)
		return 0;
	if (span_contains(row.value, ","))
		return refuse_decimal_comma("invalid JSON", error);
	if (!line.length || line.start[line.length - 1] != '}')
		return error_set(
			error,
			"the JSON object does not end on its line: the file is cut short, wrapped or reformatted");
	if (member(line, "\"interval\"").length) {
		table->has_intervals = true;
		return 0;
	}
	if (is_broken_down(line))
		return stat_refuse_breakdown(error);
	if (member(line, "\"variance\"").length)
		table->nr_runs = 0;
	stat_table_add_metric(table, member(line, "\"metric-value\""),
			      member(line, "\"metric-unit\""));
	row.event = stat_event_parse(member(line, "\"event\""));
	if (!row.event.name.length || (row.event.id == STAT_OTHER && !row.value.length))
		return 0;
	return stat_table_add(table, &row, error);
}

enum {
	LONGEST_ROW = 4096
};

struct form {
	bool json;
	char separator; /* 0 unless it is -x output */
};

/*
 * Strips quoting and padding. A line that is too long for a row is the command's own output, and is
 * dropped, unless it is a header that quotes a long command.
 */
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
	table->has_no_bounds = form.json || form.separator;
	return form;
}

/*
 * Whether the file has given counts. Unknown events alone are not enough in text without a header,
 * which could be anything.
 */
static bool has_counts(const struct stat_table *table)
{
	return table->first || (table->nr_others && (table->has_header || table->has_no_bounds));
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

// SPDX-License-Identifier: MIT
/* The two forms that perf stat writes for programs: separated values (-x) and JSON lines (-j). */
#include <ctype.h>
#include <string.h>

#include "parse/perf_stat/table.h"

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

/* A spreadsheet quotes a cell that holds the separator. */
static bool is_left_open(struct span field)
{
	field = span_trim(field);
	return scan_prefix(&field, "\"") && !span_contains(field, "\"");
}

/* perf quotes nothing, though a name may hold the separator: cpu/event=1,umask=2/, cycles:u. */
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

/* A value and a unit precede it. The run time and share follow, maybe after a cgroup; or, in old
 * versions, nothing. */
static bool is_other_event(const struct fields *fields, size_t at)
{
	const size_t times = at + 1 + !is_value(field_at(fields, at + 1));
	const struct span name = fields->at[at];

	if (at < 2 || !(stat_name_is_possible(name) || stat_count_slashes(name) == 2))
		return false;
	/* A damaged value is for the table to refuse. */
	if (!is_value(fields->at[at - 2]) &&
	    (at > 2 || fields->at[1].length || !stat_name_is_distinct(name)))
		return false;
	if (fields->count == 3)
		return !fields->at[1].length && stat_name_is_distinct(name);
	return !is_value(fields->at[at - 1]) && is_value(field_at(fields, times)) &&
	       is_value(field_at(fields, times + 1));
}

/* The event's position, or 0. The numbers around it tell a row from a command line. */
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

char stat_csv_separator(struct span line)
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

int stat_read_csv(struct stat_table *table, struct span line, char separator, bool unended,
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
	/* Trimming a line takes its empty fields with it, if tabs separate them. */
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

/* perf's objects are flat and escape nothing. The text from a member's value on, or nothing. */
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

int stat_read_json(struct stat_table *table, struct span line, struct error *error)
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

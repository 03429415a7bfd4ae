// SPDX-License-Identifier: MIT
/* perf stat's text: "value [unit] event # metric ( +- noise% ) (share%)", between two frames. */
#include <limits.h>

#include "parse/perf_stat/table.h"

/* "(83.33%)", or "[83.33%]" in old versions. */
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
 * Splits what precedes the "#" around the event's name: the first that is known, or else the first
 * that is distinct, or else the last that is possible.
 */
static bool find_event(struct span head, struct stat_row *row, struct span *after)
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

/* CPU3, S0-D0-C1, N0, or a thread's "name-1234". */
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
 * Prose has numbers before words too. A name like a plain word, as from a name= term, is believed
 * only on a whole line inside the frames.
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

	if (!find_event(head, &row, &after))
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
	/* A word after the event is a cgroup inside the frames, and prose outside them. */
	if (after.length && *after.start != '(' && *after.start != '[')
		return inside && (row.event.id != STAT_OTHER || !span_contains(after, " "))
			       ? stat_refuse_breakdown(error)
			       : 0;
	return table->has_footer ? stat_refuse_second_run(error)
				 : stat_table_add(table, &row, error);
}

/* The text stops within a count, or after one and before the end of its event's name. */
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

int stat_read_text(struct stat_table *table, struct span line, bool unended, struct error *error)
{
	const int footer = footer_event(line);
	struct span head, number, comment = line;

	if (span_contains(line, "Performance counter stats for")) {
		read_run_count(table, line);
		return read_header(table, line, error);
	}
	if (footer >= 0)
		return read_footer(table, line, footer, error);
	/* What comes first is a prompt, the command's own output, or intervals. */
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

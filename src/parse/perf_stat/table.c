// SPDX-License-Identifier: MIT
#include "parse/perf_stat/table.h"

#include <math.h>
#include <string.h>

int stat_refuse_second_run(struct error *error)
{
	return error_set(
		error,
		"a second run starts here, and runs are never added together; give each its own file, or repeat with perf stat -r");
}

int stat_refuse_cut_row(struct error *error)
{
	return error_set(error, "the file is cut short in the middle of a row");
}

int stat_refuse_breakdown(struct error *error)
{
	return error_set(
		error,
		"the counts are broken down by CPU, core, thread or cgroup; save totals, without -A, -G or --per-*");
}

/* perf scales a few events into a unit of their own, such as Joules or MiB. */
static enum unit unit_of(const struct stat_row *row)
{
	const int id = row->event.id;

	if (id != STAT_OTHER)
		return id == COMPARE_TASK_CLOCK || id >= STAT_CPU_CLOCK ? UNIT_MILLISECONDS
									: UNIT_COUNT;
	if (span_is(row->unit, "ns") || span_is(row->unit, "msec"))
		return UNIT_MILLISECONDS;
	return row->unit.length ? UNIT_RATIO : UNIT_COUNT;
}

/* Without a unit, old versions print a clock in fractional milliseconds, and new ones in ns. */
static int to_milliseconds(const struct stat_row *row, struct perf_stat_number *number,
			   struct error *error)
{
	const bool whole = !number->decimals || (row->lone_mark == MARK_IS_POINT &&
						 number->value == floor(number->value));

	if (span_is(row->unit, "ns") || (!row->unit.length && whole))
		number->value /= NS_PER_MS;
	else if (span_is(row->unit, "seconds"))
		number->value *= 1000;
	else if (row->unit.length && !span_is(row->unit, "msec"))
		return error_set(error, "\"%.*s\" is not a unit of time that perf uses",
				 SPAN_QUOTE(row->unit));
	return 0;
}

static int parse_value(const struct stat_row *row, struct value *value, struct error *error)
{
	const bool fractional = row->unit.length && !span_is(row->unit, "ns");
	struct perf_stat_number number;

	if (span_is(row->value, "<not supported>") || span_is(row->value, "<not counted>")) {
		*value = value_missing(span_is(row->value, "<not counted>") ? REASON_NOT_COUNTED
									    : REASON_UNSUPPORTED);
		return 0;
	}
	if (!perf_stat_number(row->value, fractional ? row->lone_mark : MARK_GROUPS, &number))
		return error_set(
			error, "\"%.*s\" is %s; save the output with LC_ALL=C",
			SPAN_QUOTE(row->value),
			perf_stat_number(row->value, MARK_GROUPS, &number)
				? "ambiguous, as its mark may group digits or be a decimal point"
				: "not a number");
	if (unit_of(row) == UNIT_COUNT && row->event.id != STAT_OTHER &&
	    number.value != floor(number.value) && row->noise_pct == 0)
		return error_set(error, "\"%.*s\" is not a whole count", SPAN_QUOTE(row->value));
	if (unit_of(row) == UNIT_MILLISECONDS && to_milliseconds(row, &number, error))
		return -1;
	*value = value_of(number.value);
	return 0;
}

static bool are_same(struct span a, struct span b)
{
	return a.length == b.length && !memcmp(a.start, b.start, a.length);
}

static int find_pmu(struct stat_table *table, struct span name)
{
	if (!name.length)
		return 0;
	for (int i = 1; i < STAT_PMUS; i++) {
		struct span *pmu = &table->pmus[i];

		if (!pmu->length)
			*pmu = name;
		if (are_same(*pmu, name))
			return i;
	}
	return -1;
}

/* perf repeats an event for each metric that needs it. The best-covered copy stays. */
static void keep_better(struct stat_table *table, struct stat_cell *cell,
			const struct stat_cell *fresh)
{
	if (!cell->present || !value_known(cell->value) ||
	    (value_known(fresh->value) && fresh->share_pct > cell->share_pct)) {
		*cell = *fresh;
		table->latest = cell;
	}
}

static int add_other(struct stat_table *table, const struct stat_cell *fresh, enum unit unit,
		     struct error *error)
{
	size_t i = 0;

	while (i < table->nr_others && !are_same(table->others[i].cell.name, fresh->name))
		i++;
	if (table->unframed && !table->first && table->nr_others && !i)
		return stat_refuse_second_run(error);
	if (i == ARRAY_SIZE(table->others)) {
		table->too_many_others = true;
		return 0;
	}
	table->nr_others = MAX(table->nr_others, i + 1);
	keep_better(table, &table->others[i].cell, fresh);
	if (table->latest)
		table->others[i].unit = unit;
	return 0;
}

int stat_table_add(struct stat_table *table, const struct stat_row *row, struct error *error)
{
	const int pmu = find_pmu(table, row->event.pmu);
	/* A clock runs in the kernel whatever its modifiers say. */
	const enum stat_scope scope =
		unit_of(row) == UNIT_MILLISECONDS ? SCOPE_ALL : row->event.scope;
	struct stat_cell fresh = { true, value_of(0), MIN(row->share_pct, 100), row->noise_pct,
				   row->event.name },
			 *cell;

	if (pmu < 0)
		return error_set(error, "more than %d types of core", STAT_PMUS - 1);
	if (parse_value(row, &fresh.value, error))
		return -1;
	if (value_or(fresh.value, 1) == 0 && (row->never_ran || row->share_pct == 0))
		fresh.value = value_missing(REASON_NOT_COUNTED);
	table->latest = NULL;
	if (row->event.id == STAT_OTHER)
		return add_other(table, &fresh, unit_of(row), error);
	cell = &table->cells[row->event.id][scope][pmu];
	if (table->unframed && cell == table->first)
		return stat_refuse_second_run(error);
	keep_better(table, cell, &fresh);
	if (pmu && value_known(fresh.value))
		table->pmus_that_ran |= 1U << pmu;
	if (!table->first)
		table->first = cell;
	return 0;
}

void stat_table_add_metric(struct stat_table *table, struct span number, struct span label)
{
	struct span name;

	if (scan_prefix(&label, "CPUs")) {
		if (!perf_stat_number(number, MARK_IS_POINT, &table->cpus_utilized))
			table->cpus_utilized = (struct perf_stat_number){ 0 };
	} else if ((scan_prefix(&label, "%") || scan_prefix(&label, "percent of slots")) &&
		   scan_word(&label, &name)) {
		topdown_add(&table->topdown, name, number);
	}
}

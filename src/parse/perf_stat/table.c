// SPDX-License-Identifier: MIT
#include "parse/perf_stat/table.h"

#include <math.h>
#include <string.h>

#include "model/compare/dead_counters.h"

/* A misread unit is out by a thousand or more; perf's own rounding is never near this. */
#define GROSS_MISMATCH 100

int stat_refuse_second_run(struct error *error)
{
	return error_set(
		error,
		"a second run starts here, and runs are never added together; give each its own file, or repeat with perf stat -r");
}

int stat_refuse_breakdown(struct error *error)
{
	return error_set(
		error,
		"the counts are broken down by CPU, core, thread or cgroup; save totals, without -A, -G or --per-*");
}

static bool is_clock(int id)
{
	return id == COMPARE_TASK_CLOCK || id >= STAT_CPU_CLOCK;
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
	if (!is_clock(row->event.id) && number.value != floor(number.value) && row->noise_pct == 0)
		return error_set(error, "\"%.*s\" is not a whole count", SPAN_QUOTE(row->value));
	if (is_clock(row->event.id) && to_milliseconds(row, &number, error))
		return -1;
	*value = value_of(number.value);
	return 0;
}

static int find_pmu(struct stat_table *table, struct span name)
{
	if (!name.length)
		return 0;
	for (int i = 1; i < STAT_PMUS; i++) {
		struct span *pmu = &table->pmus[i];

		if (!pmu->length)
			*pmu = name;
		if (pmu->length == name.length && !memcmp(pmu->start, name.start, name.length))
			return i;
	}
	return -1;
}

int stat_table_add(struct stat_table *table, const struct stat_row *row, struct error *error)
{
	const int pmu = find_pmu(table, row->event.pmu);
	/* A clock runs in the kernel whatever its modifiers say. */
	const enum stat_scope scope = is_clock(row->event.id) ? SCOPE_ALL : row->event.scope;
	struct stat_cell fresh = { true, value_of(0), MIN(row->share_pct, 100), row->noise_pct },
			 *cell;

	if (pmu < 0)
		return error_set(error, "more than %d types of core", STAT_PMUS - 1);
	if (parse_value(row, &fresh.value, error))
		return -1;
	if (value_or(fresh.value, 1) == 0 && (row->never_ran || row->share_pct == 0))
		fresh.value = value_missing(REASON_NOT_COUNTED);
	cell = &table->cells[row->event.id][scope][pmu];
	if (table->unframed && cell == table->first)
		return stat_refuse_second_run(error);
	/* perf repeats an event for each metric that needs it. The best-covered copy stays. */
	table->latest = NULL;
	if (!cell->present || !value_known(cell->value) ||
	    (value_known(fresh.value) && fresh.share_pct > cell->share_pct)) {
		*cell = fresh;
		table->latest = cell;
	}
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

/*
 * perf scales each type of core up as if the task had run nowhere else, so their sum overstates
 * it. Undo that, add, and scale up once. With many threads the shares can add to over 100%, which
 * never scales a count down. Counts of whole CPUs do not overlap, and are simply added.
 */
static struct stat_cell across_pmus(const struct stat_cell *cells, bool whole_cpus)
{
	struct stat_cell sum = { .value = value_missing(REASON_NOT_RECORDED) };
	double plain = 0, raw = 0, shares = 0, least = 100;
	int counted = 0;

	if (cells[0].present)
		return cells[0];
	for (int i = 1; i < STAT_PMUS; i++) {
		if (cells[i].present && !counted)
			sum = cells[i];
		if (!cells[i].present || !value_known(cells[i].value))
			continue;
		counted++;
		plain += cells[i].value.number;
		raw += cells[i].value.number * cells[i].share_pct;
		shares += cells[i].share_pct;
		least = MIN(least, cells[i].share_pct);
	}
	if (counted < 2)
		return sum;
	if (whole_cpus || least == 100)
		return (struct stat_cell){ true, value_of(plain), least, 0 };
	sum.value = value_ratio(value_estimate(raw, true), value_of(MIN(shares, 100)));
	return (struct stat_cell){ true, sum.value, MIN(shares, 100), 0 };
}

static struct stat_cell total(const struct stat_table *table, int id, bool *user_only)
{
	const struct stat_cell all = across_pmus(table->cells[id][SCOPE_ALL], table->whole_cpus);
	const struct stat_cell kernel =
		across_pmus(table->cells[id][SCOPE_KERNEL], table->whole_cpus);
	struct stat_cell user = across_pmus(table->cells[id][SCOPE_USER], table->whole_cpus);

	*user_only = false;
	if (all.present || !user.present)
		return all;
	if (!value_known(user.value))
		return user;
	*user_only = !value_known(kernel.value);
	if (!*user_only) {
		user.value.number += kernel.value.number;
		user.share_pct = MIN(user.share_pct, kernel.share_pct);
		user.noise_pct = MAX(user.noise_pct, kernel.noise_pct);
	}
	return user;
}

static struct stat_cell clock_cell(const struct stat_table *table, int id)
{
	return across_pmus(table->cells[id][SCOPE_ALL], false);
}

static struct stat_cell cpu_time(const struct stat_table *table)
{
	const struct stat_cell task = clock_cell(table, COMPARE_TASK_CLOCK);
	const struct stat_cell cpu = clock_cell(table, STAT_CPU_CLOCK);
	const struct value user = clock_cell(table, STAT_USER_TIME).value;
	const struct value system = clock_cell(table, STAT_SYSTEM_TIME).value;

	if (table->whole_cpus)
		return (struct stat_cell){ .value = value_missing(REASON_NOT_RECORDED) };
	if (value_known(task.value))
		return task;
	/* Only a header can say that cpu-clock followed a task, and so left out idle time. */
	if (value_known(cpu.value) && table->has_header)
		return cpu;
	if (value_known(user) && value_known(system))
		return (struct stat_cell){ true, value_estimate(user.number + system.number, true),
					   100, 0 };
	return task;
}

static void set_counter(const struct stat_table *table, enum compare_counter id,
			struct compare_side *side)
{
	bool user_only = false;
	struct stat_cell cell =
		id == COMPARE_TASK_CLOCK ? cpu_time(table) : total(table, (int)id, &user_only);

	if (user_only && (id == COMPARE_SWITCHES || id == COMPARE_MIGRATIONS))
		cell.value = value_missing(REASON_USER_ONLY);
	side->user_only |= user_only && compare_counter_is_hardware(id);
	side->counters[id] = side->coverage_pct[id] = cell.value;
	if (!value_known(cell.value))
		return;
	side->counters[id].estimate |= cell.share_pct < 100;
	side->coverage_pct[id] = value_of(cell.share_pct);
	side->noise[id] = cell.noise_pct / 100;
}

static int set_elapsed(const struct stat_table *table, struct compare_side *side,
		       struct error *error)
{
	const struct value cpu_s = value_scale(side->counters[COMPARE_TASK_CLOCK], 1e-3);
	const struct value implied =
		value_ratio(cpu_s, value_estimate(table->cpus_utilized.value, true));
	double mismatch;

	side->elapsed_s = value_scale(clock_cell(table, STAT_ELAPSED).value, 1e-3);
	/* No run takes no time: perf did not measure this duration_time. */
	if (value_or(side->elapsed_s, 1) == 0)
		side->elapsed_s = value_missing(REASON_NOT_RECORDED);
	if (table->cpus_utilized.significant_digits < 2 || value_or(implied, 0) == 0)
		return 0;
	if (!value_known(side->elapsed_s))
		side->elapsed_s = implied;
	mismatch = implied.number / side->elapsed_s.number;
	if (mismatch > GROSS_MISMATCH || mismatch < 1.0 / GROSS_MISMATCH)
		return error_set(
			error,
			"task-clock and the elapsed time contradict \"CPUs utilized\", so a unit or a decimal point is in doubt");
	return 0;
}

int stat_table_finish(const struct stat_table *table, struct compare_side *side,
		      struct error *error)
{
	compare_side_init(side, REASON_NOT_RECORDED);
	side->nr_runs = table->nr_runs;
	for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++)
		set_counter(table, i, side);
	/* Each type of core states its own shares of slots, without the means to weigh them. */
	if (!(table->pmus_that_ran & (table->pmus_that_ran - 1)))
		topdown_finish(&table->topdown, side);
	compare_side_drop_dead_counters(side);
	side->cut_short = !table->unframed && !table->has_footer;
	return set_elapsed(table, side, error);
}

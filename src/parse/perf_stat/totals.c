// SPDX-License-Identifier: MIT
/* From a full table of perf stat's rows to the figures of one side. */
#include "parse/perf_stat/table.h"

/* A misread unit is out by a thousand or more; perf's own rounding is never near this. */
#define GROSS_MISMATCH 100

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
		raw += cells[i].value.number * cells[i].share_pct / 100;
		shares += cells[i].share_pct;
		least = MIN(least, cells[i].share_pct);
	}
	if (counted < 2)
		return sum;
	if (whole_cpus || least == 100)
		return (struct stat_cell){ .present = true,
					   .value = value_of(plain),
					   .share_pct = least };
	sum.value = perf_scale_up(raw, 100, shares);
	sum.value.estimate = true;
	return (struct stat_cell){ .present = true,
				   .value = sum.value,
				   .share_pct = MIN(shares, 100) };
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
		return (struct stat_cell){ .present = true,
					   .value = value_estimate(user.number + system.number,
								   true),
					   .share_pct = 100 };
	return task;
}

static void set_figures(struct compare_side *side, int id, const struct stat_cell *cell)
{
	side->counters[id] = side->coverage_pct[id] = cell->value;
	if (!value_known(cell->value))
		return;
	side->counters[id].estimate |= cell->share_pct < 100;
	side->coverage_pct[id] = value_of(cell->share_pct);
	side->noise[id] = cell->noise_pct / 100;
}

static void set_counter(const struct stat_table *table, enum compare_counter id,
			struct compare_side *side)
{
	bool user_only = false;
	struct stat_cell cell =
		id == COMPARE_TASK_CLOCK ? cpu_time(table) : total(table, (int)id, &user_only);

	if (user_only && (id == COMPARE_SWITCHES || id == COMPARE_MIGRATIONS))
		cell.value = value_missing(REASON_USER_ONLY);
	side->user_only |= user_only && compare_counter_is_hardware((int)id);
	set_figures(side, (int)id, &cell);
}

/* A spreadsheet cuts pmu/terms/ at each comma, and saves the pieces with its own separator. */
static void mend_terms(char *name)
{
	char *to = name;

	for (const char *from = name; *from; from++)
		if (*from == ';' || *from == '\t')
			*to++ = ',';
		else if (*from != '"' && *from != ' ')
			*to++ = *from;
	*to = '\0';
}

/* Gives an event a counter under the name in its row. */
static void add_counter(struct compare_side *side, struct counter_table *counters,
			const struct stat_cell *cell, enum unit unit)
{
	char name[SIDE_NAME_SIZE];
	int counter;

	span_copy(name, sizeof(name), cell->name);
	if (stat_count_slashes(cell->name) == 2)
		mend_terms(name);
	counter = counter_table_choose(counters, name, unit);
	if (counter < 0)
		side->events_left_out = true;
	else
		set_figures(side, counter, cell);
}

static void add_cells(struct compare_side *side, struct counter_table *counters,
		      const struct stat_cell *cells, enum unit unit)
{
	for (int pmu = 0; pmu < STAT_PMUS; pmu++)
		if (cells[pmu].name.length)
			add_counter(side, counters, &cells[pmu], unit);
}

static bool has_scope(const struct stat_table *table, int id, enum stat_scope scope)
{
	return across_pmus(table->cells[id][scope], false).present;
}

/* The rows that no built-in counter shows by themselves, such as cycles:k beside cycles. */
static void add_other_counters(const struct stat_table *table, struct compare_side *side,
			       struct counter_table *counters)
{
	for (int id = 0; id < NR_COMPARE_COUNTERS; id++) {
		/* With :u these two always read 0. */
		const bool in_kernel = id == COMPARE_SWITCHES || id == COMPARE_MIGRATIONS;

		if (!in_kernel &&
		    (has_scope(table, id, SCOPE_ALL) || has_scope(table, id, SCOPE_KERNEL)))
			add_cells(side, counters, table->cells[id][SCOPE_USER], UNIT_COUNT);
		add_cells(side, counters, table->cells[id][SCOPE_KERNEL], UNIT_COUNT);
	}
	for (int id = STAT_CPU_CLOCK; id < NR_STAT_EVENTS; id++)
		if (id != STAT_ELAPSED)
			add_cells(side, counters, table->cells[id][SCOPE_ALL], UNIT_MILLISECONDS);
	for (size_t i = 0; i < table->nr_others; i++)
		add_counter(side, counters, &table->others[i].cell, table->others[i].unit);
	side->events_left_out |= table->too_many_others;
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
		      struct counter_table *counters, struct error *error)
{
	compare_side_init(side, REASON_NOT_RECORDED);
	side->nr_runs = table->nr_runs;
	for (enum compare_counter i = 0; i < NR_COMPARE_COUNTERS; i++) {
		set_counter(table, i, side);
		counters->shown[i] |= value_known(side->counters[i]);
	}
	add_other_counters(table, side, counters);
	/* Each type of core states its own shares of slots, without the means to weigh them. */
	if (!(table->pmus_that_ran & (table->pmus_that_ran - 1)))
		topdown_finish(&table->topdown, side);
	compare_side_drop_dead_counters(side);
	side->cut_short = !table->unframed && !table->has_footer;
	return set_elapsed(table, side, error);
}

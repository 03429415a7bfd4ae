// SPDX-License-Identifier: MIT
#include "parse/perf_stat/table.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "parse/perf_stat/number.h"

/* Events have names such as cycles, cpu-cycles:u and cpu_core/cycles/u. */

static const struct {
	const char *name;
	int id;
} other_names[] = {
	{ "task-clock-msecs", COMPARE_TASK_CLOCK },
	{ "cpu-cycles", COMPARE_CYCLES },
	{ "cpu_cycles", COMPARE_CYCLES },
	{ "idle-cycles-frontend", COMPARE_FRONTEND_STALLS },
	{ "idle-cycles-backend", COMPARE_BACKEND_STALLS },
	{ "stall_frontend", COMPARE_FRONTEND_STALLS },
	{ "stall_backend", COMPARE_BACKEND_STALLS },
	{ "branch-instructions", COMPARE_BRANCHES },
	{ "topdown.slots", COMPARE_SLOTS },
	{ "topdown-total-slots", COMPARE_SLOTS },
	{ "topdown-slots-retired", COMPARE_RETIRING_SLOTS },
	{ "topdown-fetch-bubbles", COMPARE_FRONTEND_SLOTS },
	{ "faults", COMPARE_FAULTS },
	{ "cs", COMPARE_SWITCHES },
	{ "migrations", COMPARE_MIGRATIONS },
	{ "cpu-clock", STAT_CPU_CLOCK },
	{ "duration_time", STAT_ELAPSED },
	{ "user_time", STAT_USER_TIME },
	{ "system_time", STAT_SYSTEM_TIME },
};

static bool is_named(struct span name, const char *text)
{
	return name.length == strlen(text) && !strncasecmp(name.start, text, name.length);
}

static int find_event(struct span name)
{
	for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
		if (is_named(name, compare_counters[i].name))
			return i;
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++)
		if (is_named(name, other_names[i].name))
			return other_names[i].id;
	return -1;
}

/* Interconnects and memory controllers count "cycles" too. */
static bool is_core_pmu(struct span pmu)
{
	return scan_prefix(&pmu, "cpu") || scan_prefix(&pmu, "armv") || scan_prefix(&pmu, "apple_");
}

static bool parse_modifiers(struct span modifiers, enum stat_scope *scope)
{
	const bool user = span_contains(modifiers, "u");
	const bool kernel = span_contains(modifiers, "k");

	for (size_t i = 0; i < modifiers.length; i++)
		if (!strchr("ukhIGHpPSDWebRX:/", modifiers.start[i]))
			return false;
	/* An event that counts only guests or the hypervisor is not the task's own count. */
	if ((span_contains(modifiers, "G") && !span_contains(modifiers, "H")) ||
	    (span_contains(modifiers, "h") && !user && !kernel))
		return false;
	*scope = user == kernel ? SCOPE_ALL : user ? SCOPE_USER : SCOPE_KERNEL;
	return true;
}

static bool parse_known(struct span name, struct stat_event *event)
{
	struct span base;

	if (span_contains(name, "/") &&
	    (!scan_until(&name, '/', &event->pmu) || !is_core_pmu(event->pmu)))
		return false;
	if (span_is(event->pmu, "cpu"))
		event->pmu.length = 0;
	base = (struct span){ name.start, 0 };
	while (base.length < name.length && !strchr(":/", name.start[base.length]))
		base.length++;
	event->id = find_event(base);
	return event->id >= 0 &&
	       parse_modifiers((struct span){ name.start + base.length, name.length - base.length },
			       &event->scope);
}

struct stat_event stat_event_parse(struct span name)
{
	struct stat_event event = { .name = name };

	return parse_known(name, &event) ? event
					 : (struct stat_event){ .id = STAT_OTHER, .name = name };
}

bool stat_name_is_cut(struct span name)
{
	for (int i = 0; i < NR_COMPARE_COUNTERS; i++)
		if (name.length < strlen(compare_counters[i].name) &&
		    !memcmp(name.start, compare_counters[i].name, name.length))
			return true;
	return false;
}

size_t stat_count_slashes(struct span name)
{
	size_t count = 0;

	for (size_t i = 0; i < name.length; i++)
		count += name.start[i] == '/';
	return count;
}

/* A unit such as K/sec has one slash, and pmu/terms/ has two. */
bool stat_name_is_possible(struct span name)
{
	if (!name.length || !isalpha((unsigned char)*name.start) || stat_count_slashes(name) % 2)
		return false;
	for (size_t i = 0; i < name.length; i++)
		if (name.start[i] <= ' ' || name.start[i] > '~')
			return false;
	return !span_is(name, "GHz");
}

bool stat_name_is_distinct(struct span name)
{
	bool raw = name.length > 1 && *name.start == 'r', has_digit = false, joined = false;

	for (size_t i = 1; i < name.length; i++) {
		raw &= isxdigit((unsigned char)name.start[i]) || name.start[i] == 'x';
		has_digit |= isdigit((unsigned char)name.start[i]) != 0;
		joined |= i + 1 < name.length && strchr("-_.:/", name.start[i]);
	}
	return stat_name_is_possible(name) && (joined || (raw && has_digit));
}

/* Old tables spell the headings with spaces, and the first word then stands for the whole. */
static const char *const names[NR_SLOT_KINDS][2] = {
	{ "retiring", "retiring" },
	{ "bad_speculation", "bad" },
	{ "frontend_bound", "frontend" },
	{ "backend_bound", "backend" },
};

/* Passes over any other metric, and a @number such as "nan". */
static void topdown_add(struct topdown *topdown, struct span name, struct span number)
{
	const double pct = perf_stat_plain(number, -1);

	scan_prefix(&name, "tma_");
	for (int i = 0; i < NR_SLOT_KINDS && pct >= 0; i++) {
		if (span_is(name, names[i][0]) || span_is(name, names[i][1])) {
			topdown->pct[i] = pct;
			topdown->times_stated[i]++;
		}
	}
}

static bool scan_heading(struct span *rest, struct span *heading)
{
	while (scan_word(rest, heading))
		if (!span_is(*heading, "%") && !span_is(*heading, "speculation") &&
		    !span_is(*heading, "bound"))
			return true;
	return false;
}

void topdown_read_table(struct topdown *topdown, struct span line)
{
	struct span headings = topdown->headings, heading, cell;
	struct topdown with_row = *topdown;

	if (span_contains(line, "retiring") && span_contains(line, "backend")) {
		topdown->headings = line;
		return;
	}
	if (!headings.length)
		return;
	while (scan_word(&line, &cell)) {
		if (perf_stat_plain(cell, -1) < 0 || !scan_heading(&headings, &heading))
			return;
		topdown_add(&with_row, heading, cell);
	}
	/*
	 * Keep the row only if it has a cell for every heading. An empty cell would have shifted
	 * those after it under the wrong headings.
	 */
	if (!scan_heading(&headings, &heading))
		*topdown = with_row;
}

/* A share that was stated more than once, as for each core, is left out. */
static void topdown_finish(const struct topdown *topdown, struct compare_side *side)
{
	for (int i = 0; i < NR_SLOT_KINDS; i++)
		if (topdown->times_stated[i] == 1)
			side->stated_slots_pct[i] = value_estimate(topdown->pct[i], true);
}

int stat_refuse_second_run(struct error *error)
{
	return error_set(
		error,
		"a second run starts here, and runs are never added together; give each its own file, or repeat with perf stat -r");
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

/*
 * perf repeats an event for each metric that needs it. Keep the copy that counted for the largest
 * share of the time.
 */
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
	if (table->has_no_bounds && !table->first && table->nr_others && !i)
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
	/* A clock event includes kernel time whatever its modifiers say. */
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
	if (table->has_no_bounds && cell == table->first)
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

/* From a full table of perf stat's rows to the figures of one side. */

/*
 * A misread unit makes a figure wrong by a factor of 1000 or more, whereas perf's rounding never
 * comes near this factor.
 */
#define GROSS_MISMATCH 100

/*
 * Adds up an event over the types of core. perf scales each type's count up as if the task had run
 * nowhere else, so the plain sum is too high. We undo that scaling, add, and scale up once. With
 * many threads the shares can add to over 100%, but the count is never scaled down. Counts of whole
 * CPUs do not overlap, and are simply added.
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
	/*
	 * System-wide, cpu-clock includes idle time. Only a header can show that it followed a task
	 * instead.
	 */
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

/*
 * Restores a name of the form pmu/terms/ that has been through a spreadsheet, which cuts it at each
 * comma and saves the pieces with its own separator.
 */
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
		/* Switches and migrations always read 0 with :u, so those rows are left out. */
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
	/* A duration_time of 0 means that perf did not measure it. */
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

/*
 * Only the header of the text says whether perf counted whole CPUs. If it did, task-clock ran all
 * the time on at least one CPU, so clearly less than that must be the time of tasks.
 */
static bool may_include_idle(const struct stat_table *table, const struct compare_side *side)
{
	const struct value cpu_s = value_scale(clock_cell(table, COMPARE_TASK_CLOCK).value, 1e-3);

	return !table->has_header && value_known(cpu_s) &&
	       value_or(value_ratio(cpu_s, side->elapsed_s), 1) >= 0.9;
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
	/*
	 * Use the top-down shares only if at most one type of core ran. Each type states its own
	 * shares, and the file gives no weights to combine them.
	 */
	if (!(table->pmus_that_ran & (table->pmus_that_ran - 1)))
		topdown_finish(&table->topdown, side);
	compare_side_drop_dead_counters(side);
	side->cut_short = !table->has_no_bounds && !table->has_footer;
	if (set_elapsed(table, side, error))
		return -1;
	side->may_include_idle = may_include_idle(table, side);
	return 0;
}

/* SPDX-License-Identifier: MIT */
#ifndef SCHEDTOP_PARSE_PERF_STAT_TABLE_H
#define SCHEDTOP_PARSE_PERF_STAT_TABLE_H

#include "model/compare/side.h"
#include "parse/perf_stat/number.h"

/*
 * What the three forms of perf stat output have in common. Their readers drop rows into a table,
 * by counter, privilege level and PMU; the totals are worked out once it is full.
 */

/*
 * Events from which a missing task-clock or elapsed time can be worked out. Their numbers follow
 * those of enum compare_counter.
 */
enum {
	STAT_CPU_CLOCK = NR_COMPARE_COUNTERS,
	STAT_ELAPSED,
	STAT_USER_TIME,
	STAT_SYSTEM_TIME,
	NR_STAT_EVENTS,
	/* Any event without a number of its own. It is shown as the file spells it. */
	STAT_OTHER = NR_STAT_EVENTS
};

enum stat_scope {
	SCOPE_ALL,
	SCOPE_USER,
	SCOPE_KERNEL,
	NR_SCOPES
};

enum {
	/* Slot 0 is for events that name no PMU, and the others for the types of core. */
	STAT_PMUS = 5
};

struct stat_event {
	int id;
	enum stat_scope scope;
	struct span pmu;
	struct span name; /* as it was spelt */
};

struct stat_row {
	struct stat_event event;
	struct span value;
	struct span unit;
	enum lone_mark lone_mark; /* for a value that has a unit */
	double share_pct;
	double noise_pct;
	bool never_ran; /* -x and -j give a running time, and it is 0 */
};

struct stat_cell {
	bool present;
	struct value value; /* clocks are in milliseconds */
	double share_pct;
	double noise_pct;
	struct span name; /* of its row's event */
};

struct stat_other {
	struct stat_cell cell;
	enum unit unit;
};

/* The four top-down shares of slots, which perf often prints without the counts behind them. */
struct topdown {
	double pct[NR_SLOT_KINDS];
	int times_stated[NR_SLOT_KINDS];
	struct span headings; /* of perf stat --topdown's table, once they have been seen */
};

struct stat_table {
	struct stat_cell cells[NR_STAT_EVENTS][NR_SCOPES][STAT_PMUS];
	struct span pmus[STAT_PMUS];
	struct stat_other others[MAX_ADDED_COUNTERS];
	size_t nr_others;
	bool too_many_others;
	struct stat_cell *first; /* the first of @cells to be filled */
	struct stat_cell *latest;
	struct perf_stat_number cpus_utilized; /* 0 if not stated */
	struct topdown topdown;
	unsigned int pmus_that_ran; /* a bit for each of @pmus that counted anything */
	/* The runs of perf stat -r; 0 if there were several, but their number is unknown. */
	int nr_runs;
	bool has_no_bounds; /* nothing marks the start or the end of a run */
	bool whole_cpus;    /* the clocks include idle time */
	bool has_intervals;

	/* Where the reader is. */
	bool awaits_header, has_header, has_footer;
	size_t nr_fields; /* of the first row of -x output */
};

/*
 * Never fails: an unknown name gives STAT_OTHER. The caller must then check that the line really is
 * a row of counts.
 */
struct stat_event stat_event_parse(struct span name);
/*
 * A name is possible if perf could call an event that. It is distinct if it also cannot be taken
 * for a plain word or a unit.
 */
bool stat_name_is_possible(struct span name);
bool stat_name_is_distinct(struct span name);
/* Whether it is only the beginning of a built-in counter's name. */
bool stat_name_is_cut(struct span name);
size_t stat_count_slashes(struct span name);

int stat_table_add(struct stat_table *table, const struct stat_row *row, struct error *error);
/*
 * Takes one of the ratios that perf derives. Only "CPUs utilized" and the top-down shares are kept,
 * since the file may lack the counts behind them.
 */
void stat_table_add_metric(struct stat_table *table, struct span number, struct span label);
/* Takes every line of text, and picks out the headings and rows of perf stat --topdown. */
void topdown_read_table(struct topdown *topdown, struct span line);
int stat_table_finish(const struct stat_table *table, struct compare_side *side,
		      struct counter_table *counters, struct error *error);

int stat_refuse_second_run(struct error *error);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * What the three forms of perf stat output have in common. Their readers drop rows into a table,
 * by counter, privilege level and PMU; the totals are worked out once it is full.
 */
#ifndef SCHEDTOP_PARSE_PERF_STAT_TABLE_H
#define SCHEDTOP_PARSE_PERF_STAT_TABLE_H

#include "model/compare/side.h"
#include "parse/perf_stat/number.h"
#include "parse/perf_stat/topdown.h"

/* Events that stand in for a missing line, numbered on from the counters. */
enum {
	STAT_CPU_CLOCK = NR_COMPARE_COUNTERS,
	STAT_ELAPSED,
	STAT_USER_TIME,
	STAT_SYSTEM_TIME,
	NR_STAT_EVENTS
};

enum stat_scope {
	SCOPE_ALL,
	SCOPE_USER,
	SCOPE_KERNEL,
	NR_SCOPES
};

enum {
	/* The first is for events that name none. */
	STAT_PMUS = 5
};

struct stat_event {
	int id;
	enum stat_scope scope;
	struct span pmu;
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
};

struct stat_table {
	struct stat_cell cells[NR_STAT_EVENTS][NR_SCOPES][STAT_PMUS];
	struct span pmus[STAT_PMUS];
	struct stat_cell *first, *latest;
	struct perf_stat_number cpus_utilized; /* 0 if not stated */
	struct topdown topdown;
	unsigned int pmus_that_ran; /* a bit for each of @pmus that counted anything */
	int nr_runs;		    /* 0 if several, but not known */
	bool unframed;		    /* nothing marks the start or the end of a run */
	bool whole_cpus;	    /* the clocks include idle time */
	bool has_intervals;

	/* Where the reader is. */
	bool awaits_header, has_header, has_footer;
	size_t nr_fields; /* of the first row of -x output */
};

/* False for an event that is of no use here. */
bool stat_event_parse(struct span name, struct stat_event *event);

int stat_table_add(struct stat_table *table, const struct stat_row *row, struct error *error);
/* One of perf's own ratios, of which a few are the only source of a figure. */
void stat_table_add_metric(struct stat_table *table, struct span number, struct span label);
int stat_table_finish(const struct stat_table *table, struct compare_side *side,
		      struct error *error);

int stat_refuse_second_run(struct error *error);
int stat_refuse_breakdown(struct error *error);

/* The readers, which take a line at a time. @unended says that no newline followed it. */
int stat_read_text(struct stat_table *table, struct span line, struct error *error);
int stat_read_json(struct stat_table *table, struct span line, struct error *error);
int stat_read_csv(struct stat_table *table, struct span line, char separator, bool unended,
		  struct error *error);
/* The separator, if this is a row of -x output; else 0. */
char stat_csv_separator(struct span line);

#endif

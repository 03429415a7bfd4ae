/* SPDX-License-Identifier: MIT */
/*
 * A whole interval in brief: its CPUs added up, their domains added up level by level, and a list
 * of what could not be measured.
 */
#ifndef SCHEDTOP_MODEL_METRICS_SUMMARY_H
#define SCHEDTOP_MODEL_METRICS_SUMMARY_H

#include "model/interval/interval.h"

struct level {
	struct domain_interval domain;
	size_t height; /* its place in the longest list of domains that has it */
};

struct summary {
	struct cpu_interval cpus;
	struct level *levels; /* from the smallest up */
	size_t nr_levels;
};

void summary_make(struct summary *summary, const struct interval *interval);
void summary_free(struct summary *summary);

/* The level that @like belongs to, or NULL. */
struct level *summary_level(const struct summary *summary, const struct domain_interval *like);

/* Something that an interval lacks, in few enough words for one line. */

struct gap {
	const char *key; /* its member of "unavailable" in JSON */
	char what[160];
	enum reason why;
};

struct gaps {
	struct gap items[8]; /* what matters most comes first */
	size_t count;
};

struct gaps gaps_find(const struct interval *interval, const struct summary *summary);
/* Why no domain has counters, or REASON_NONE if one has, or if there simply are no domains. */
enum reason gap_in_domains(const struct interval *interval, const struct summary *summary);

#endif

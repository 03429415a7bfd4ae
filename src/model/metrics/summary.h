/* SPDX-License-Identifier: MIT */
/* All of an interval's CPUs added up, and their domains added up level by level. */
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

#endif

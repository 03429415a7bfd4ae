/* SPDX-License-Identifier: MIT */
/* What an interval lacks, in the few words that a line on a screen or in a report has room for. */
#ifndef SCHEDTOP_MODEL_METRICS_GAPS_H
#define SCHEDTOP_MODEL_METRICS_GAPS_H

#include "model/metrics/summary.h"

struct gap {
	const char *key; /* under "unavailable" */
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

/* SPDX-License-Identifier: MIT */
/* Numbers as perf prints them in any locale: 1,234.5 or 1.234,5 or 1 234,5 or 1'234.5. */
#ifndef SCHEDTOP_PARSE_PERF_STAT_NUMBER_H
#define SCHEDTOP_PARSE_PERF_STAT_NUMBER_H

#include "parse/scan.h"

/* What "1.234" and "1,234" mean, which only the context can say. */
enum lone_mark {
	MARK_GROUPS,
	MARK_IS_POINT,
	MARK_IS_AMBIGUOUS
};

struct perf_stat_number {
	double value;
	int decimals;
	int significant_digits;
};

/* Parses @text as a number. Fails unless all of it is one. */
bool perf_stat_number(struct span text, enum lone_mark lone, struct perf_stat_number *number);
/*
 * Parses a number that has no thousands separators, with or without a percent sign. Returns
 * @otherwise if that fails.
 */
double perf_stat_plain(struct span text, double otherwise);
/* Whether @text is a time in seconds to nine places, such as starts each row of perf stat -I. */
bool perf_stat_is_timestamp(struct span text);

bool perf_stat_starts_number(struct span text);
/* Takes from the back of @rest, as scan_word() does from the front. */
struct span perf_stat_last_word(struct span *rest);

#endif

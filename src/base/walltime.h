/* SPDX-License-Identifier: MIT */
/* Wall-clock times for people, in the local zone. An unknown time is 0, and gives "". */
#ifndef SCHEDTOP_BASE_WALLTIME_H
#define SCHEDTOP_BASE_WALLTIME_H

#include <stdint.h>

enum walltime_style {
	WALLTIME_CLOCK, /* 03:10:05 */
	WALLTIME_SHORT, /* 12-24 03:10 */
	WALLTIME_DAY,	/* 12-24 03:10:05 */
	WALLTIME_DATE,	/* 2026-12-24 03:10:05 */
	WALLTIME_ZONE,	/* 2026-12-24 03:10:05 +0100 */
};

/* Returned by value, so walltime_format(...).text can be an argument. */
struct walltime_text {
	char text[64];
};

struct walltime_text walltime_format(uint64_t unix_ns, enum walltime_style style);
/* With its date, unless that is also the date of @before_ns. */
struct walltime_text walltime_format_after(uint64_t unix_ns, uint64_t before_ns);
/*
 * "2026-12-24 03:10:05 to 03:12:00 +0100". The end has its own date if that differs, and the start
 * has its own offset if that differs, as when summer time ends.
 */
struct walltime_text walltime_format_span(uint64_t from_ns, uint64_t to_ns);

#endif

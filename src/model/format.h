/* SPDX-License-Identifier: MIT */
/* Numbers for people: three significant digits, in ASCII, the same in every locale. */
#ifndef SCHEDTOP_MODEL_FORMAT_H
#define SCHEDTOP_MODEL_FORMAT_H

#include "model/value.h"

enum unit {
	UNIT_COUNT,	   /* 0, 12, 1.20k */
	UNIT_RATE,	   /* a second: 0, 4.1, 1.20k */
	UNIT_PERCENT,	   /* 0%, 0.4%, 97% */
	UNIT_RATIO,	   /* 0.00, 3.02, 14.1 */
	UNIT_SECONDS,	   /* 14us, 9.0ms, 2.50s */
	UNIT_MILLISECONDS, /* shown as seconds are */
	UNIT_GHZ,
};

/* Returned by value, so format_number(...).text can be an argument. */
struct short_string {
	char text[32];
};

struct short_string format_number(double number, enum unit unit);
/* An estimate starts with "~"; what is missing is its reason's word. */
struct short_string format_value(struct value value, enum unit unit);
/* The same with the digits that perf prints, for where there is room. */
struct short_string format_precise(struct value value, enum unit unit);
/* "0:07", "12:34", "1:02:03" */
struct short_string format_clock(double elapsed_s);

#endif

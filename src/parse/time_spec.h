/* SPDX-License-Identifier: MIT */
/* Times and durations as people type them. Which moment one means depends on the recording. */
#ifndef SCHEDTOP_PARSE_TIME_SPEC_H
#define SCHEDTOP_PARSE_TIME_SPEC_H

#include "parse/scan.h"

#define TIME_EXAMPLES "03:10, '2026-12-24 03:10:05', 'yesterday 15:00', -15m, +90s or @1798081805"

enum time_kind {
	TIME_NONE,
	TIME_AFTER_START, /* +90s */
	TIME_BEFORE_END,  /* -15m */
	TIME_UNIX,	  /* @1798081805 */
	TIME_AGO,	  /* 10 min ago */
	TIME_OF_DAY,	  /* 03:10, on whichever day the recording has it */
	TIME_DAYS_AGO,	  /* today 03:10, yesterday 03:10 */
	TIME_DATE,	  /* 2026-12-24 03:10 */
};

struct time_spec {
	enum time_kind kind;
	char text[64]; /* as it was typed, for messages */
	uint64_t ns;   /* an offset, or since 1970, or since midnight on the clock's face */
	/* 03:10 names a whole minute, so it is inside a recording that starts at 03:10:20. */
	uint64_t precision_ns;
	int year, month, day; /* the year is 0 if it was left out */
	int days_ago;
	int weekday;	   /* from 1 for Sunday, or 0 */
	char zone_name[8]; /* what the local zone must be called at that moment, if anything */
	bool has_zone;	   /* false means local time */
	int zone_s;	   /* east of UTC */
};

/* Each of these takes the whole text, or fails. */
bool time_spec_parse(struct span text, struct time_spec *spec);
/* "90s", "15m", "1h30m", "1.5h", "7d" or "2 weeks". */
bool duration_parse(struct span text, uint64_t *ns);

#endif

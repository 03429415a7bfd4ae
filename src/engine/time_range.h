/* SPDX-License-Identifier: MIT */
/* Finds a typed time on a timeline, for --from, --to, PATH@FROM..TO and the dashboard's b. */
#ifndef SCHEDTOP_ENGINE_TIME_RANGE_H
#define SCHEDTOP_ENGINE_TIME_RANGE_H

#include "engine/timeline.h"
#include "parse/time_spec.h"

/* An end of the kind TIME_NONE is the timeline's own. */
struct time_range {
	struct time_spec from, to;
};

static inline bool time_range_is_set(const struct time_range *range)
{
	return range->from.kind || range->to.kind;
}

/*
 * Copies the path of an operand. If that is PATH@FROM..TO, and no file has the whole spelling, it
 * also sets @range.
 */
int time_range_split(const char *operand, char *path, size_t size, struct time_range *range,
		     struct error *error);

/* These fail if a time is outside the timeline or in it twice, and say what range there is. */
int time_range_find(const struct time_spec *time, struct timeline *timeline, size_t *position,
		    struct error *error);
/* Keeps only the intervals that end after the one time, and no later than the other. */
int time_range_apply(const struct time_range *range, struct timeline *timeline,
		     struct error *error);

#endif

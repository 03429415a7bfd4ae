/* SPDX-License-Identifier: MIT */
/* Finds a typed time on a timeline, for --from, --to, PATH@FROM..TO and the dashboard's b. */
#ifndef SCHEDTOP_ENGINE_TIME_RANGE_H
#define SCHEDTOP_ENGINE_TIME_RANGE_H

#include "engine/timeline.h"
#include "parse/time_spec.h"

/* An end of the kind TIME_NONE stands for the start or the end of the timeline. */
struct time_range {
	struct time_spec from, to;
};

static inline bool time_range_is_set(const struct time_range *range)
{
	return range->from.kind || range->to.kind;
}

/*
 * Copies the path in @operand to @path. If the operand has the form PATH@FROM..TO, and is not
 * itself the name of a file, this also sets @range.
 */
int time_range_split(const char *operand, char *path, size_t size, struct time_range *range,
		     struct error *error);

/*
 * These fail if a time is outside the timeline or occurs in it twice. The error then says what
 * times the timeline covers.
 */
int time_range_find(const struct time_spec *time, struct timeline *timeline, size_t *position,
		    struct error *error);
/* Keeps only the intervals that end after range->from, and no later than range->to. */
int time_range_apply(const struct time_range *range, struct timeline *timeline,
		     struct error *error);

#endif

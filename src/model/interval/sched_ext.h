/* SPDX-License-Identifier: MIT */
/* What sched_ext did during an interval. It may be initialised with zeros. */
#ifndef SCHEDTOP_MODEL_INTERVAL_SCHED_EXT_H
#define SCHEDTOP_MODEL_INTERVAL_SCHED_EXT_H

#include "model/sample/sample.h"

enum {
	MAX_EXT_CHANGES = 64
};

struct ext_interval {
	struct ext_event_total {
		char name[COUNTER_NAME_SIZE];
		uint64_t count;
		uint64_t span_ns; /* the time in which a scheduler was there to count it */
	} * events;
	size_t nr_events;
	/* A scheduler was loaded or unloaded. sysfs does not say whether an error unloaded it. */
	struct ext_change {
		char name[SCHEDULER_NAME_SIZE]; /* empty if it came and went between two polls */
		bool loaded;
		uint64_t offset_ns;   /* from the start to the poll that found the change */
		uint64_t realtime_ns; /* of that poll; 0 if unknown */
	} * changes;		      /* the first MAX_EXT_CHANGES */
	size_t nr_changes;
};

void ext_interval_make(struct ext_interval *ext, const struct sample *from, const struct sample *to,
		       uint64_t elapsed_ns);
/* Adds @next, which begins @offset_ns after @total does. */
void ext_interval_add(struct ext_interval *total, const struct ext_interval *next,
		      uint64_t offset_ns);
void ext_interval_free(struct ext_interval *ext);

struct value ext_event_rate(const struct ext_event_total *event);

#endif

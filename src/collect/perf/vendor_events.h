/* SPDX-License-Identifier: MIT */
/*
 * Looks up the event names of CPU vendors' manuals, through libpfm4. This header stays clear of
 * linux/perf_event.h, of which libpfm4 has a clashing copy.
 */
#ifndef SCHEDTOP_COLLECT_PERF_VENDOR_EVENTS_H
#define SCHEDTOP_COLLECT_PERF_VENDOR_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

#include "model/near_match.h"

struct vendor_event {
	uint32_t type;
	uint64_t config[3];
};

/*
 * Fills in one event for each type of core that has it, up to @most, and returns how many. If there
 * is none, it offers all of this CPU's names to @near.
 */
size_t vendor_event_find(const char *name, struct vendor_event *events, size_t most,
			 struct near_matches *near);
/*
 * Text for an error message: why vendors' names cannot be looked up, in brackets. It is "" if they
 * can.
 */
const char *vendor_events_absence(void);

#endif

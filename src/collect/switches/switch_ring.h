/* SPDX-License-Identifier: MIT */
/* The ring in which perf leaves one CPU's context-switch records. */
#ifndef SCHEDTOP_COLLECT_SWITCHES_SWITCH_RING_H
#define SCHEDTOP_COLLECT_SWITCHES_SWITCH_RING_H

#include "base/error.h"
#include "collect/switches/switch_tracker.h"

struct ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *page; /* followed by the data */
	size_t mapped;

	uint64_t head; /* where this drain ends */
	uint64_t tail;
	bool overflowed;
	uint64_t losses_told;	     /* reported before the kernel's PERF_RECORD_LOST came */
	struct switch_record record; /* the one that ring_next() gave last */
};

/* A @large ring counts against the limit on locked memory. */
int ring_open(struct ring *ring, int cpu, bool large, struct error *error);
void ring_close(struct ring *ring);

/* A drain is ring_begin(), and then ring_next() until it fails, which makes room for more. */
void ring_begin(struct ring *ring);
bool ring_next(struct ring *ring, uint64_t until_ns);

/* Taking a CPU offline stops its event for good, and with it the event's time_enabled. */
bool ring_is_alive(const struct ring *ring);

#endif

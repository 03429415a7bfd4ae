/* SPDX-License-Identifier: MIT */
/*
 * One interval's column of the heat map of waits, for the machine and for each process. It has only
 * the order of magnitude of each count, so that the dashboard can keep one for every interval.
 */
#ifndef SCHEDTOP_MODEL_LATENCY_HEAT_H
#define SCHEDTOP_MODEL_LATENCY_HEAT_H

#include "model/interval/interval.h"

/* Row 0 has the waits under 4 us. Each later row begins four times as high as the one before. */
enum {
	HEAT_ROWS = 9,
	HEAT_OF_MACHINE = 0
};

struct heat_column {
	uint32_t key;		   /* heat_key() or HEAT_OF_MACHINE */
	uint8_t digits[HEAT_ROWS]; /* of the number of waits: 0 for none, 1 for up to 9, ... */
};

struct heat {
	struct heat_column *columns;
	size_t count;	/* 0 if the waits were not timed */
	bool truncated; /* the processes with the shortest waits are left out */
};

/* The key of the column of this thread's process. */
uint32_t heat_key(const struct task *thread);
/* The caller frees the columns. */
struct heat heat_make(const struct interval *interval);
/* NULL if the waits were not timed, or if the column may have been left out. */
const struct heat_column *heat_find(const struct heat *heat, uint32_t key);
uint64_t heat_row_start_ns(int row);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * A comparison's error bars depend on every interval since it began, so a seek has to add them all
 * up. Copies of the comparison, kept at even distances, let the next seek start from close by.
 */
#ifndef SCHEDTOP_ENGINE_CHECKPOINTS_H
#define SCHEDTOP_ENGINE_CHECKPOINTS_H

#include "model/compare/comparison.h"

enum {
	MAX_CHECKPOINTS = 64
};

struct checkpoint {
	size_t position;
	struct comparison *comparison; /* up to that position; NULL if there was none */
};

/* Zero-initialise it. When it is full, every other one is dropped and the distance doubles. */
struct checkpoints {
	struct checkpoint items[MAX_CHECKPOINTS]; /* by position */
	size_t count;
	unsigned int doublings;
};

/* Keeps a copy, if @at is far enough past the last one. */
void checkpoints_offer(struct checkpoints *checkpoints, struct checkpoint at);
/* The last one at or before @position, or @start if that is later. The caller frees the copy. */
struct checkpoint checkpoints_find(const struct checkpoints *checkpoints, struct checkpoint start,
				   size_t position);
void checkpoints_free(struct checkpoints *checkpoints);

#endif

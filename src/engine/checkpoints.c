// SPDX-License-Identifier: MIT
#include "engine/checkpoints.h"

#include <stdlib.h>

#define LEAST_DISTANCE ((size_t)32)

static struct checkpoint copy_of(struct checkpoint checkpoint)
{
	checkpoint.comparison = comparison_copy(checkpoint.comparison);
	return checkpoint;
}

static void drop_every_other(struct checkpoints *checkpoints)
{
	checkpoints->count /= 2;
	for (size_t i = 0; i < checkpoints->count; i++) {
		free(checkpoints->items[2 * i].comparison);
		checkpoints->items[i] = checkpoints->items[2 * i + 1];
	}
	checkpoints->doublings++;
}

void checkpoints_offer(struct checkpoints *checkpoints, struct checkpoint at)
{
	const size_t last =
		checkpoints->count ? checkpoints->items[checkpoints->count - 1].position : 0;

	if (at.position < last + (LEAST_DISTANCE << checkpoints->doublings))
		return;
	checkpoints->items[checkpoints->count++] = copy_of(at);
	if (checkpoints->count == MAX_CHECKPOINTS)
		drop_every_other(checkpoints);
}

struct checkpoint checkpoints_find(const struct checkpoints *checkpoints, struct checkpoint start,
				   size_t position)
{
	for (size_t i = 0; i < checkpoints->count; i++)
		if (checkpoints->items[i].position > start.position &&
		    checkpoints->items[i].position <= position)
			start = checkpoints->items[i];
	return copy_of(start);
}

void checkpoints_free(struct checkpoints *checkpoints)
{
	while (checkpoints->count)
		free(checkpoints->items[--checkpoints->count].comparison);
}

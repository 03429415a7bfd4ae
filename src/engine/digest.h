/* SPDX-License-Identifier: MIT */
/* The little that sparklines need to know of an interval. */
#ifndef SCHEDTOP_ENGINE_DIGEST_H
#define SCHEDTOP_ENGINE_DIGEST_H

#include "model/compare/comparison.h"
#include "model/findings/history.h"
#include "model/latency/heat.h"

/* Figures are NAN where they were not measured. */
struct digest {
	float elapsed_s;
	struct side_digest {
		float cpus_utilized;
		float ipc;
	} sides[MAX_SIDES];
	struct heat heat;
	size_t nr_cpus; /* 0 if the machine has too many to draw a history for each */
	struct cpu_digest {
		int id;
		float busy_pct;
		float queue;
	} cpus[];
};

struct digest *digest_make(const struct interval *interval);
/* Both take NULL. */
void digest_free(struct digest *digest);
size_t digest_bytes(const struct digest *digest);
/* NULL if it has none. */
const struct cpu_digest *digest_cpu(const struct digest *digest, int id);

/*
 * Adds the interval to a comparison, or to a new one if that is NULL. If the two samples do not
 * compare the same processes, it frees the comparison and gives NULL.
 */
struct comparison *comparison_extend(struct comparison *comparison, const struct sample *from,
				     const struct sample *to);

#endif

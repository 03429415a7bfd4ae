/* SPDX-License-Identifier: MIT */
/*
 * What the timeline strip and the list of episodes need to know of an interval. A compressed
 * recording stores one with each sample, so a day can be drawn without decoding its samples.
 */
#ifndef SCHEDTOP_MODEL_EPISODES_PREVIEW_H
#define SCHEDTOP_MODEL_EPISODES_PREVIEW_H

#include "model/findings/findings.h"

enum {
	PREVIEW_FINDINGS = 5
};

struct preview {
	float elapsed_s;
	float busy_pct;	     /* NAN if it was not measured */
	float queue_per_cpu; /* likewise */
	bool known;	     /* false if the rest has not been worked out */
	bool gap;
	bool scheduler_changed; /* a sched_ext scheduler came or went */
	uint8_t nr_findings;
	/* The costliest kinds that this interval alone shows. */
	struct previewed_finding {
		float cost_s; /* of all findings of the kind */
		uint8_t id;
		bool conclusive;
	} findings[PREVIEW_FINDINGS];
};

/* @found is what findings_examine() gave for the interval. */
struct preview preview_make(const struct interval *interval, const struct findings *found);
/* Does nothing if the kind is a new one, and there is no room for it. */
void preview_add_finding(struct preview *preview, struct previewed_finding finding);
/* A bit for each kind of finding in it. @preview may be NULL. */
uint32_t preview_kinds(const struct preview *preview);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * The samples of a run, in order. A position is a sample's number, which never changes.
 * It also names the interval that ends at it. Samples are either held in memory, where the oldest
 * are forgotten to keep within a budget, or left in a recording and decoded when they are wanted.
 */
#ifndef SCHEDTOP_ENGINE_TIMELINE_H
#define SCHEDTOP_ENGINE_TIMELINE_H

#include "engine/checkpoints.h"
#include "engine/digest.h"
#include "store/recording.h"

enum {
	DECODED_SAMPLES = 6
};

struct timeline {
	const struct machine *machine;
	struct recording *recording; /* NULL if the samples are in memory */
	size_t begin;		     /* the oldest position that is left */
	size_t end;		     /* one past the newest */

	struct slot *slots; /* a ring, whose size is a power of two */
	size_t capacity;
	size_t bytes;
	uint64_t origin_ns;
	bool has_origin;
	size_t decoded[DECODED_SAMPLES]; /* which of a recording's samples may be in memory */
	size_t nr_decodes;
	struct comparison *trimmed; /* of the intervals that timeline_trim() has forgotten */
	struct checkpoints checkpoints;
};

/* Holds @sample. A recording's are added as NULL. */
void timeline_append(struct timeline *timeline, struct sample *sample);
void timeline_forget_before(struct timeline *timeline, size_t position);
/* Forgets the oldest, but never so many that findings would lack their history. */
void timeline_trim(struct timeline *timeline, size_t budget_bytes);
void timeline_free(struct timeline *timeline);

/* NULL if it is damaged or out of range. It is good until the next call, unless it is held. */
struct sample *timeline_sample(struct timeline *timeline, size_t position);
/* Moves to the nearest readable sample that is later, or earlier. Fails if there is none. */
bool timeline_next(struct timeline *timeline, size_t *position);
bool timeline_previous(struct timeline *timeline, size_t *position);
/* The interval that ends here, from the readable sample before. Fails if either is lacking. */
bool timeline_interval(struct timeline *timeline, size_t position, struct interval *interval);

/* The comparison from its start up to here, or NULL if there is none. The caller frees it. */
struct comparison *timeline_comparison(struct timeline *timeline, size_t position);

/* Seconds since the run's first sample. */
double timeline_time_s(const struct timeline *timeline, const struct sample *sample);
/* The first position that is at or after that time, or else the last. */
size_t timeline_find_time(struct timeline *timeline, double time_s);

/* NULL until timeline_keep_digest() has been given one, which it then owns. */
const struct digest *timeline_digest(const struct timeline *timeline, size_t position);
void timeline_keep_digest(struct timeline *timeline, size_t position, struct digest *digest);
/* Whether there is, as far as is known, an interval here that has no digest yet. */
bool timeline_lacks_digest(const struct timeline *timeline, size_t position);
/* Whether a finding held in the interval that ends here, as far as the digests tell. */
bool timeline_finding_held(const struct timeline *timeline, size_t position);
/* Works the digest out, or finds that there can be none. */
void timeline_make_digest(struct timeline *timeline, size_t position);

#endif

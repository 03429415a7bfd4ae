// SPDX-License-Identifier: MIT
#include "engine/timeline.h"

#include <stdlib.h>

#include "base/memory.h"

struct slot {
	struct sample *sample;
	struct digest *digest;
	bool damaged;
	bool ends_nothing; /* no readable sample comes before it */
};

static struct slot *slot_at(const struct timeline *timeline, size_t position)
{
	if (position < timeline->begin || position >= timeline->end)
		return NULL;
	return &timeline->slots[position & (timeline->capacity - 1)];
}

static void grow(struct timeline *timeline)
{
	const size_t capacity = MAX(2 * timeline->capacity, 16);
	struct slot *slots = xcalloc(capacity, sizeof(*slots));

	for (size_t position = timeline->begin; position < timeline->end; position++)
		slots[position & (capacity - 1)] = *slot_at(timeline, position);
	free(timeline->slots);
	timeline->slots = slots;
	timeline->capacity = capacity;
}

static void set_sample(struct timeline *timeline, struct slot *slot, struct sample *sample)
{
	if (slot->sample)
		timeline->bytes -= sample_bytes(slot->sample);
	sample_release(slot->sample);
	slot->sample = sample;
	if (!sample)
		return;
	timeline->bytes += sample_bytes(sample);
	/* Every reader starts from the first readable sample, since it must find an interval. */
	if (!timeline->has_origin)
		timeline->origin_ns = sample->monotonic_ns;
	timeline->has_origin = true;
}

void timeline_append(struct timeline *timeline, struct sample *sample)
{
	if (timeline->end - timeline->begin == timeline->capacity)
		grow(timeline);
	timeline->slots[timeline->end++ & (timeline->capacity - 1)] = (struct slot){ 0 };
	if (sample)
		set_sample(timeline, slot_at(timeline, timeline->end - 1), sample_hold(sample));
}

void timeline_forget_before(struct timeline *timeline, size_t position)
{
	for (; timeline->begin < MIN(position, timeline->end); timeline->begin++) {
		set_sample(timeline, slot_at(timeline, timeline->begin), NULL);
		timeline_keep_digest(timeline, timeline->begin, NULL);
	}
}

void timeline_trim(struct timeline *timeline, size_t budget_bytes)
{
	while (timeline->bytes > budget_bytes &&
	       timeline->end - timeline->begin > FINDING_HISTORY + 1) {
		timeline->trimmed = comparison_extend(
			timeline->trimmed, timeline_sample(timeline, timeline->begin),
			timeline_sample(timeline, timeline->begin + 1));
		timeline_forget_before(timeline, timeline->begin + 1);
	}
}

void timeline_free(struct timeline *timeline)
{
	timeline_forget_before(timeline, timeline->end);
	checkpoints_free(&timeline->checkpoints);
	free(timeline->trimmed);
	free(timeline->slots);
}

static void decode(struct timeline *timeline, size_t position, struct slot *slot)
{
	size_t *oldest = &timeline->decoded[timeline->nr_decodes++ % DECODED_SAMPLES];
	struct slot *evicted =
		timeline->nr_decodes > DECODED_SAMPLES ? slot_at(timeline, *oldest) : NULL;

	if (evicted)
		set_sample(timeline, evicted, NULL);
	*oldest = position;
	set_sample(timeline, slot, recording_sample(timeline->recording, position));
	slot->damaged = !slot->sample;
}

struct sample *timeline_sample(struct timeline *timeline, size_t position)
{
	struct slot *slot = slot_at(timeline, position);

	if (slot && !slot->sample && !slot->damaged)
		decode(timeline, position, slot);
	return slot ? slot->sample : NULL;
}

bool timeline_next(struct timeline *timeline, size_t *position)
{
	for (size_t at = MAX(*position + 1, timeline->begin); at < timeline->end; at++) {
		if (timeline_sample(timeline, at)) {
			*position = at;
			return true;
		}
	}
	return false;
}

bool timeline_previous(struct timeline *timeline, size_t *position)
{
	for (size_t at = MIN(*position, timeline->end); at-- > timeline->begin;) {
		if (timeline_sample(timeline, at)) {
			*position = at;
			return true;
		}
	}
	return false;
}

bool timeline_interval(struct timeline *timeline, size_t position, struct interval *interval)
{
	struct sample *from, *to;
	size_t before = position;

	if (!timeline_previous(timeline, &before))
		return false;
	from = sample_hold(timeline_sample(timeline, before));
	to = timeline_sample(timeline, position);
	if (to)
		interval_make(interval, timeline->machine, from, to);
	sample_release(from);
	return to;
}

struct comparison *timeline_comparison(struct timeline *timeline, size_t position)
{
	struct sample *from = timeline_sample(timeline, position);
	struct checkpoint at = { timeline->begin, timeline->trimmed };

	if (!from || !from->compare)
		return NULL;
	at = checkpoints_find(&timeline->checkpoints, at, position);
	for (from = NULL; at.position <= position; at.position++) {
		struct sample *to = timeline_sample(timeline, at.position);

		if (!to)
			continue;
		if (from)
			at.comparison = comparison_extend(at.comparison, from, to);
		sample_release(from);
		from = sample_hold(to);
		checkpoints_offer(&timeline->checkpoints, at);
	}
	sample_release(from);
	return at.comparison;
}

/* A recording of raw dumps was timed by the HZ that was assumed then, which --hz can mend. */
double timeline_time_s(const struct timeline *timeline, const struct sample *sample)
{
	const struct recording *recording = timeline->recording;
	const double scale =
		recording ? (double)recording->header.machine.hz / timeline->machine->hz : 1;

	return scale * seconds(clamped_delta(timeline->origin_ns, sample->monotonic_ns));
}

/*
 * Samples are evenly spaced, or nearly, so interpolating finds one in a few decodes. Every third
 * guess is the middle, for when they are not.
 */
size_t timeline_find_time(struct timeline *timeline, double time_s)
{
	size_t low = timeline->begin, high = timeline->end;
	double low_s, high_s;

	if (!timeline_previous(timeline, &high) ||
	    (!timeline_sample(timeline, low) && !timeline_next(timeline, &low)))
		return timeline->begin;
	low_s = timeline_time_s(timeline, timeline_sample(timeline, low));
	high_s = timeline_time_s(timeline, timeline_sample(timeline, high));
	for (int guesses = 1; high > low + 1 && low_s < time_s && time_s < high_s; guesses++) {
		const double part = guesses % 3 ? (time_s - low_s) / (high_s - low_s) : 0.5;
		const size_t guess =
			CLAMP(low + round_to_u64(part * (double)(high - low)), low + 1, high - 1);
		const struct sample *sample = timeline_sample(timeline, guess);

		if (sample && timeline_time_s(timeline, sample) >= time_s) {
			high = guess;
			high_s = timeline_time_s(timeline, sample);
		} else {
			low = guess;
			low_s = sample ? timeline_time_s(timeline, sample) : low_s;
		}
	}
	return time_s <= low_s ? low : high;
}

const struct digest *timeline_digest(const struct timeline *timeline, size_t position)
{
	const struct slot *slot = slot_at(timeline, position);

	return slot ? slot->digest : NULL;
}

void timeline_keep_digest(struct timeline *timeline, size_t position, struct digest *digest)
{
	struct slot *slot = slot_at(timeline, position);

	timeline->bytes += digest_bytes(digest) - digest_bytes(slot->digest);
	digest_free(slot->digest);
	slot->digest = digest;
}

bool timeline_lacks_digest(const struct timeline *timeline, size_t position)
{
	const struct slot *slot = slot_at(timeline, position);

	return slot && !slot->digest && !slot->damaged && !slot->ends_nothing;
}

bool timeline_finding_held(const struct timeline *timeline, size_t position)
{
	const struct digest *here = timeline_digest(timeline, position);

	for (size_t apart = 1; here && apart < FINDING_VOTERS; apart++) {
		const struct digest *before = timeline_digest(timeline, position - apart);
		const struct digest *after = timeline_digest(timeline, position + apart);

		if (here->suggested &
		    ((before ? before->suggested : 0) | (after ? after->suggested : 0)))
			return true;
	}
	return here && here->conclusive;
}

void timeline_make_digest(struct timeline *timeline, size_t position)
{
	struct interval interval;
	struct findings suggestions;

	if (!timeline_interval(timeline, position, &interval)) {
		slot_at(timeline, position)->ends_nothing = true;
		return;
	}
	suggestions = findings_examine(&interval);
	timeline_keep_digest(timeline, position, digest_make(&interval, &suggestions));
	findings_free(&suggestions);
	interval_free(&interval);
}

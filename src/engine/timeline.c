// SPDX-License-Identifier: MIT
#include "engine/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* One that is not in use is all zeros, so the pages of a long recording's are never touched. */
struct slot {
	struct sample *sample;
	struct digest *digest;
	struct preview *preview;
	bool damaged;
	bool ends_nothing; /* no readable sample comes before it */
};

static struct slot *slot_at(const struct timeline *timeline, size_t position)
{
	if (position < timeline->begin || position >= timeline->end)
		return NULL;
	return &timeline->slots[position & (timeline->capacity - 1)];
}

static bool is_used(const struct slot *slot)
{
	return slot->sample || slot->digest || slot->preview || slot->damaged || slot->ends_nothing;
}

static void grow(struct timeline *timeline, size_t count)
{
	size_t capacity = MAX(timeline->capacity, 16);
	struct slot *slots;

	while (capacity < count)
		capacity *= 2;
	slots = xcalloc(capacity, sizeof(*slots));
	for (size_t position = timeline->begin; position < timeline->end; position++)
		if (is_used(slot_at(timeline, position)))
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
	if (timeline->has_origin)
		return;
	timeline->origin.monotonic_ns = sample->monotonic_ns;
	timeline->origin.realtime_ns = sample->realtime_ns;
	TEXT_COPY(timeline->origin.boot_id, sample->boot_id);
	timeline->has_origin = true;
}

void timeline_extend(struct timeline *timeline, size_t end)
{
	if (end <= timeline->end)
		return;
	if (end - timeline->begin > timeline->capacity)
		grow(timeline, end - timeline->begin);
	timeline->end = end;
}

void timeline_append(struct timeline *timeline, struct sample *sample)
{
	timeline_extend(timeline, timeline->end + 1);
	set_sample(timeline, slot_at(timeline, timeline->end - 1), sample_hold(sample));
}

static void clear_slot(struct timeline *timeline, size_t position)
{
	struct slot *slot = slot_at(timeline, position);

	if (!is_used(slot))
		return;
	set_sample(timeline, slot, NULL);
	timeline->bytes -= digest_bytes(slot->digest);
	digest_free(slot->digest);
	free(slot->preview);
	*slot = (struct slot){ 0 };
}

void timeline_forget_before(struct timeline *timeline, size_t position)
{
	for (; timeline->begin < MIN(position, timeline->end); timeline->begin++)
		clear_slot(timeline, timeline->begin);
}

void timeline_forget_from(struct timeline *timeline, size_t position)
{
	for (; timeline->end > MAX(position, timeline->begin); timeline->end--)
		clear_slot(timeline, timeline->end - 1);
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

/* A folder may span a change of kernel. That of raw dumps is the source's, which --hz can mend. */
static const struct machine *machine_at(const struct timeline *timeline, size_t position)
{
	if (!timeline->recording || timeline->recorded_hz)
		return timeline->machine;
	return &recording_file_at(timeline->recording, position)->header->machine;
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
		interval_make(interval, machine_at(timeline, position), from, to);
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

/* The monotonic clock starts again at each boot, so after one the wall clock takes over. */
double timeline_time_s(const struct timeline *timeline, const struct sample *sample)
{
	const struct timeline_origin *origin = &timeline->origin;
	const double scale =
		timeline->recorded_hz ? (double)timeline->recorded_hz / timeline->machine->hz : 1;

	if (origin->realtime_ns && strcmp(origin->boot_id, sample->boot_id) != 0)
		return seconds(clamped_delta(origin->realtime_ns, sample->realtime_ns));
	return scale * seconds(clamped_delta(origin->monotonic_ns, sample->monotonic_ns));
}

struct moment timeline_moment(struct timeline *timeline, size_t position)
{
	const struct sample *sample = timeline_sample(timeline, position);

	if (!sample)
		return (struct moment){ 0 };
	return (struct moment){ timeline_time_s(timeline, sample), sample->realtime_ns };
}

bool timeline_ends(struct timeline *timeline, struct moment *first, struct moment *last)
{
	size_t position = timeline->begin;

	if (!timeline_sample(timeline, position) && !timeline_next(timeline, &position))
		return false;
	*first = timeline_moment(timeline, position);
	position = timeline->end;
	if (!timeline_previous(timeline, &position))
		return false;
	*last = timeline_moment(timeline, position);
	return true;
}

double timeline_clock_s(struct timeline *timeline, size_t position, bool on_wall_clock)
{
	const struct moment moment = timeline_moment(timeline, position);

	return on_wall_clock ? seconds(moment.unix_ns) : moment.offset_s;
}

/* Moves off a damaged sample, to a readable one that is also between the two. */
static bool readable_between(struct timeline *timeline, size_t low, size_t high, size_t *position)
{
	if (timeline_sample(timeline, *position) ||
	    (timeline_next(timeline, position) && *position < high))
		return true;
	return timeline_previous(timeline, position) && *position > low;
}

/*
 * Samples are evenly spaced, or nearly, so interpolating finds one in a few decodes. Every third
 * guess is the middle, for when they are not.
 */
static size_t find(struct timeline *timeline, bool on_wall_clock, double time_s)
{
	size_t low = timeline->begin, high = timeline->end;
	double low_s, high_s;

	if (!timeline_previous(timeline, &high) ||
	    (!timeline_sample(timeline, low) && !timeline_next(timeline, &low)))
		return timeline->begin;
	low_s = timeline_clock_s(timeline, low, on_wall_clock);
	high_s = timeline_clock_s(timeline, high, on_wall_clock);
	for (int guesses = 1; high > low + 1 && low_s < time_s && time_s < high_s; guesses++) {
		const double part = guesses % 3 ? (time_s - low_s) / (high_s - low_s) : 0.5;
		size_t guess =
			CLAMP(low + round_to_u64(part * (double)(high - low)), low + 1, high - 1);
		double guess_s;

		if (!readable_between(timeline, low, high, &guess))
			break;
		guess_s = timeline_clock_s(timeline, guess, on_wall_clock);
		*(guess_s >= time_s ? &high : &low) = guess;
		*(guess_s >= time_s ? &high_s : &low_s) = guess_s;
	}
	return time_s <= low_s ? low : high;
}

size_t timeline_find_time(struct timeline *timeline, double time_s)
{
	return find(timeline, false, time_s);
}

size_t timeline_find_wall_time(struct timeline *timeline, uint64_t unix_ns)
{
	return find(timeline, true, seconds(unix_ns));
}

const struct digest *timeline_digest(const struct timeline *timeline, size_t position)
{
	const struct slot *slot = slot_at(timeline, position);

	return slot ? slot->digest : NULL;
}

/* The recorder's comes first, since it saw the threads that it then summed. */
const struct preview *timeline_preview(const struct timeline *timeline, size_t position)
{
	const struct slot *slot = position > timeline->begin ? slot_at(timeline, position) : NULL;
	const struct preview *recorded = slot && timeline->recording
						 ? recording_preview(timeline->recording, position)
						 : NULL;

	return recorded ? recorded : slot ? slot->preview : NULL;
}

static void keep_preview(struct timeline *timeline, size_t position,
			 const struct interval *interval, const struct findings *found)
{
	struct slot *slot = slot_at(timeline, position);
	struct preview preview;

	if (slot->preview || timeline_preview(timeline, position))
		return;
	preview = preview_make(interval, found);
	slot->preview = xmemdup(&preview, 1, sizeof(preview));
	timeline->nr_previewed++;
}

void timeline_keep_digest(struct timeline *timeline, size_t position,
			  const struct interval *interval, const struct findings *found)
{
	struct slot *slot = slot_at(timeline, position);

	keep_preview(timeline, position, interval, found);
	if (slot->digest)
		return;
	slot->digest = digest_make(interval);
	timeline->bytes += digest_bytes(slot->digest);
}

bool timeline_may_have_interval(const struct timeline *timeline, size_t position)
{
	const struct slot *slot = position > timeline->begin ? slot_at(timeline, position) : NULL;

	return slot && !slot->damaged && !slot->ends_nothing;
}

void timeline_examine(struct timeline *timeline, size_t position, bool with_digest)
{
	struct interval interval;
	struct findings found;

	if (!timeline_interval(timeline, position, &interval)) {
		slot_at(timeline, position)->ends_nothing = true;
		return;
	}
	found = findings_examine(&interval);
	if (with_digest)
		timeline_keep_digest(timeline, position, &interval, &found);
	else
		keep_preview(timeline, position, &interval, &found);
	findings_free(&found);
	interval_free(&interval);
}

bool timeline_load_previews(struct timeline *timeline)
{
	const bool loaded =
		timeline->recording &&
		recording_load_previews(timeline->recording, timeline->begin, timeline->end);

	timeline->nr_previewed += loaded;
	return loaded;
}

bool timeline_finding_held(const struct timeline *timeline, size_t position)
{
	const struct preview *here = timeline_preview(timeline, position);
	const uint32_t kinds = preview_kinds(here);

	for (size_t apart = 1; kinds && apart < FINDING_VOTERS; apart++)
		if (kinds & (preview_kinds(timeline_preview(timeline, position - apart)) |
			     preview_kinds(timeline_preview(timeline, position + apart))))
			return true;
	for (size_t i = 0; here && i < here->nr_findings; i++)
		if (here->findings[i].conclusive)
			return true;
	return false;
}

/* SPDX-License-Identifier: MIT */
/*
 * A compressed recording is a series of zstd frames: one for the header line, and then one for
 * every few samples. A note follows each frame, as a skippable frame that zstdcat passes over:
 *
 *	header  note  samples  note  samples  note  [samples, in a frame that has not ended]
 *
 * The notes are the file's index. The last one gives the number of samples, and each gives the size
 * of its frame, and so leads to the one before. They are written as the file grows, so a killed
 * recorder leaves them all. Each has a checksum, and can be found by searching.
 */
#ifndef SCHEDTOP_STORE_NOTE_H
#define SCHEDTOP_STORE_NOTE_H

#include "model/findings/episodes.h"
#include "parse/scan.h"

enum {
	FRAME_SAMPLES = 16,
	NOTE_PREFIX_SIZE = 8, /* its magic number and its size */
	LONGEST_NOTE = 8192
};

/* A frame ends with the sample that takes its text past this, so that a seek unpacks little. */
#define FRAME_TEXT_SIZE (4 * MIB)

/* A reading of the monotonic clock, which means something only within one boot. */
struct note_time {
	uint64_t boot; /* a hash of the boot ID */
	uint64_t monotonic_ns;
};

struct note {
	uint64_t file_id;
	uint64_t previous_id; /* of the file whose last sample this file's first repeats, or 0 */
	uint64_t nr_before;   /* samples in earlier frames */
	uint64_t frame_size;  /* compressed; the frame ends where the note begins */
	size_t nr_samples;    /* 0 for the header's frame */
	struct preview previews[FRAME_SAMPLES];

	bool of_version_1;     /* which lacks the next two */
	bool is_last;	       /* the recorder finished the file here */
	struct note_time time; /* of the latest sample; in the header's note, of the first */
};

struct note_time note_time_of(const struct sample *sample);
void note_append(struct buffer *out, const struct note *note);
/* The bytes of the first or last undamaged note in @bytes. Their start is NULL if there is none. */
struct span note_find_first(struct span bytes, struct note *note);
struct span note_find_last(struct span bytes, struct note *note);
/* The size that the note at the start of @bytes claims to have, or 0 if none starts there. */
uint64_t note_stated_size(struct span bytes);

/* Whether the file is known to go on after this note. */
static inline bool note_promises_more(const struct note *note)
{
	return !note->of_version_1 && !note->is_last;
}

#endif

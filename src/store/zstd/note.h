/* SPDX-License-Identifier: MIT */
/*
 * A compressed recording is a series of zstd frames: one for the header line, and then one for
 * every few samples. A note follows each frame, as a skippable frame that zstdcat passes over:
 *
 *	header  note  samples  note  samples  note  [samples, in a frame that has not ended]
 *
 * The notes are the file's index. The last one gives the number of samples, and each leads to the
 * one before. They are written as the file grows, so a killed recorder leaves them all.
 */
#ifndef SCHEDTOP_STORE_ZSTD_NOTE_H
#define SCHEDTOP_STORE_ZSTD_NOTE_H

#include "model/findings/episodes.h"
#include "parse/scan.h"

enum {
	FRAME_SAMPLES = 16,
	NOTE_PREFIX_SIZE = 8, /* its magic number and its size */
	LONGEST_NOTE = 8192
};

/* A frame ends with the sample that takes its text past this, so that a seek unpacks little. */
#define FRAME_TEXT_SIZE (4 * MIB)

struct note {
	uint64_t file_id;
	uint64_t previous_id; /* of the file whose last sample this file's first repeats, or 0 */
	uint64_t nr_before;   /* samples in earlier frames */
	uint64_t frame_size;  /* compressed; the frame ends where the note begins */
	size_t nr_samples;    /* 0 for the header's frame */
	struct preview previews[FRAME_SAMPLES];
};

void note_append(struct buffer *out, const struct note *note);
/* These give the bytes of the first or last undamaged note in @bytes. The start is NULL for none.
 */
struct span note_find_first(struct span bytes, struct note *note);
struct span note_find_last(struct span bytes, struct note *note);
/* Whether @bytes start as a note does, but with a size that none has. */
bool note_is_oversized(struct span bytes);

/* 64-bit FNV-1a: a note's checksum, and the ID that a file gets from its name. */
uint64_t note_hash(struct span bytes);

#endif

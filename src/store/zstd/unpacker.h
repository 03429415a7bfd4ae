/* SPDX-License-Identifier: MIT */
/*
 * Unpacks zstd from start to end, for input that has no notes to seek by: a pipe, or a file that
 * someone else compressed. A damaged frame is dropped with a warning, and the next one is read.
 */
#ifndef SCHEDTOP_STORE_ZSTD_UNPACKER_H
#define SCHEDTOP_STORE_ZSTD_UNPACKER_H

#include "parse/scan.h"

/* Input may unpack to this many times its size. A recording comes to between 5 and 100. */
#define MOST_UNPACKED_RATIO 1000
/* Less than this passes, whatever the ratio. */
#define UNPACKED_ALLOWANCE (64 * MIB)

struct unpacker {
	struct decompressor *decompressor;
	struct buffer packed;
	size_t used;	    /* of @packed */
	struct buffer held; /* text whose frame has yet to pass its checksum */
	uint64_t total_in, total_out;
	bool hungry;   /* nothing can be done until it is fed */
	bool released; /* some of the current frame's text has been given out */
	bool lost;     /* it is looking for the next frame, after damage */
	bool between_frames;
	bool complained;
};

bool unpacker_recognises(struct span start);
struct unpacker *unpacker_open(struct error *error);
void unpacker_close(struct unpacker *unpacker);

void unpacker_feed(struct unpacker *unpacker, struct span bytes);
/* Does a little of the work, and appends to @out any text that is ready. @name is for messages. */
int unpacker_step(struct unpacker *unpacker, const char *name, struct buffer *out,
		  struct error *error);
/* Gives out the held text unchecked, since the rest of its frame is late or will never come. */
void unpacker_release(struct unpacker *unpacker, struct buffer *out);

#endif

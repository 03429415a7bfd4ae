/* SPDX-License-Identifier: MIT */
/* The calls into libzstd. A build without it has no_zstd.c, where opening fails. */
#ifndef SCHEDTOP_STORE_ZSTD_H
#define SCHEDTOP_STORE_ZSTD_H

#include "parse/scan.h"

#define ZSTD_FRAME_MAGIC "\x28\xb5\x2f\xfd"
#define ZSTD_MAGIC_SIZE ((size_t)4)
/* Input may unpack to this many times its size. A recording comes to between 5 and 100. */
#define MOST_UNPACKED_RATIO 1000

struct compressor *compressor_open(struct error *error);
/* Appends to @out all that is needed to unpack @text; with @last, the end of the frame too. */
void compressor_add(struct compressor *compressor, struct span text, bool last, struct buffer *out);
void compressor_close(struct compressor *compressor);

enum unpack_step {
	UNPACK_MORE,	    /* there may be more output for the same input */
	UNPACK_NEEDS_INPUT, /* all of it was used, in the middle of a frame */
	UNPACK_FRAME_END,
	UNPACK_DAMAGED,
	UNPACK_TOO_LARGE /* the frame's window needs more memory than is allowed */
};

struct decompressor *decompressor_open(struct error *error);
/*
 * Takes from the front of @input and appends up to 128 KiB to @out. UNPACK_DAMAGED and
 * UNPACK_TOO_LARGE also set @error.
 */
enum unpack_step decompressor_step(struct decompressor *decompressor, struct span *input,
				   struct buffer *out, struct error *error);
/* Abandons the current frame, so that the next input starts a new one. */
void decompressor_reset(struct decompressor *decompressor);
void decompressor_close(struct decompressor *decompressor);

#endif

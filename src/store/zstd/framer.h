/* SPDX-License-Identifier: MIT */
/* Turns a recording's lines into the frames and notes that note.h describes. */
#ifndef SCHEDTOP_STORE_ZSTD_FRAMER_H
#define SCHEDTOP_STORE_ZSTD_FRAMER_H

#include "store/zstd/note.h"

/* Set the compressor and the note's two IDs, and zero the rest. */
struct framer {
	struct compressor *compressor;
	struct note note; /* of the frame that is open */
	size_t text_size; /* of that frame */
};

/* Each appends to @out what must now be written. Once it has been, the line can be read back. */
void framer_add_header(struct framer *framer, struct span line, struct buffer *out);
void framer_add_sample(struct framer *framer, struct span line, const struct preview *preview,
		       struct buffer *out);
void framer_finish(struct framer *framer, struct buffer *out);

#endif

// SPDX-License-Identifier: MIT
/*
 * zstd.h for a build without libzstd. Opening always fails, so nothing is ever compressed or
 * unpacked.
 */
#include "store/zstd.h"

#include <stdlib.h>

struct compressor *compressor_open(struct error *error)
{
	error_set(error, "this schedtop was built without libzstd, so it cannot compress");
	return NULL;
}

void compressor_add(struct compressor *compressor, struct span text, bool last, struct buffer *out)
{
	(void)compressor;
	(void)text;
	(void)last;
	(void)out;
	abort();
}

void compressor_close(struct compressor *compressor)
{
	(void)compressor;
}

struct decompressor *decompressor_open(struct error *error)
{
	error_set(error, "the file is compressed, and this schedtop was built without libzstd; "
			 "unpack it with zstdcat");
	return NULL;
}

enum unpack_step decompressor_step(struct decompressor *decompressor, struct span *input,
				   struct buffer *out, struct error *error)
{
	(void)decompressor;
	(void)input;
	(void)out;
	(void)error;
	abort();
}

void decompressor_reset(struct decompressor *decompressor)
{
	(void)decompressor;
}

void decompressor_close(struct decompressor *decompressor)
{
	(void)decompressor;
}

// SPDX-License-Identifier: MIT
#include "store/zstd.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Each handle is libzstd's own context, under a name that callers can use without its header. */
struct compressor *compressor_open(struct error *error)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();

	if (context)
		ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	else
		error_set(error, "there is no memory to compress with");
	return (struct compressor *)context;
}

void compressor_add(struct compressor *compressor, struct span text, bool last, struct buffer *out)
{
	ZSTD_inBuffer from = { text.start, text.length, 0 };
	size_t left;

	do {
		const size_t room = ZSTD_CStreamOutSize();
		ZSTD_outBuffer to = { buffer_reserve(out, room), room, 0 };

		left = ZSTD_compressStream2((ZSTD_CCtx *)compressor, &to, &from,
					    last ? ZSTD_e_end : ZSTD_e_flush);
		/*
		 * Only running out of memory fails here, and schedtop always treats that as fatal.
		 */
		if (ZSTD_isError(left))
			abort();
		buffer_commit(out, to.pos);
	} while (left);
}

void compressor_close(struct compressor *compressor)
{
	ZSTD_freeCCtx((ZSTD_CCtx *)compressor);
}

struct decompressor *decompressor_open(struct error *error)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();

	if (!context)
		error_set(error, "there is no memory to unpack it with");
	return (struct decompressor *)context;
}

static enum unpack_step explain(size_t result, struct error *error)
{
	const ZSTD_ErrorCode code = ZSTD_getErrorCode(result);

	error_set(error, "%s", ZSTD_getErrorName(result));
	return code == ZSTD_error_frameParameter_windowTooLarge ||
			       code == ZSTD_error_memory_allocation
		       ? UNPACK_TOO_LARGE
		       : UNPACK_DAMAGED;
}

enum unpack_step decompressor_step(struct decompressor *decompressor, struct span *input,
				   struct buffer *out, struct error *error)
{
	const size_t room = ZSTD_DStreamOutSize();
	ZSTD_outBuffer to = { buffer_reserve(out, room), room, 0 };
	ZSTD_inBuffer from = { input->start, input->length, 0 };
	const size_t result = ZSTD_decompressStream((ZSTD_DCtx *)decompressor, &to, &from);

	buffer_commit(out, to.pos);
	if (ZSTD_isError(result))
		return explain(result, error);
	*input = (struct span){ input->start + from.pos, input->length - from.pos };
	if (!result)
		return UNPACK_FRAME_END;
	return input->length || to.pos == room ? UNPACK_MORE : UNPACK_NEEDS_INPUT;
}

void decompressor_reset(struct decompressor *decompressor)
{
	ZSTD_DCtx_reset((ZSTD_DCtx *)decompressor, ZSTD_reset_session_only);
}

void decompressor_close(struct decompressor *decompressor)
{
	ZSTD_freeDCtx((ZSTD_DCtx *)decompressor);
}

// SPDX-License-Identifier: MIT
#include "store/zstd/unpacker.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "store/zstd/note.h"
#include "store/zstd/stream.h"

/* Enough to hold any usual frame of our own until its checksum. */
#define MOST_HELD (2 * FRAME_TEXT_SIZE)
#define PZSTD_MAGIC "\x50\x2a\x4d\x18"

bool unpacker_recognises(struct span start)
{
	return scan_prefix(&start, ZSTD_FRAME_MAGIC) || scan_prefix(&start, PZSTD_MAGIC);
}

struct unpacker *unpacker_open(struct error *error)
{
	const struct unpacker unpacker = { .decompressor = decompressor_open(error),
					   .hungry = true };

	return unpacker.decompressor ? xmemdup(&unpacker, 1, sizeof(unpacker)) : NULL;
}

void unpacker_close(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	decompressor_close(unpacker->decompressor);
	buffer_free(&unpacker->packed);
	buffer_free(&unpacker->held);
	free(unpacker);
}

void unpacker_feed(struct unpacker *unpacker, struct span bytes)
{
	struct buffer *packed = &unpacker->packed;

	packed->length -= unpacker->used;
	if (packed->length)
		memmove(packed->data, packed->data + unpacker->used, packed->length);
	buffer_append(packed, bytes.start, bytes.length);
	unpacker->used = 0;
	unpacker->total_in += bytes.length;
	unpacker->hungry = false;
}

void unpacker_release(struct unpacker *unpacker, struct buffer *out)
{
	if (!unpacker->held.length)
		return;
	buffer_append(out, unpacker->held.data, unpacker->held.length);
	buffer_clear(&unpacker->held);
	unpacker->released = true;
}

/* The last few bytes are kept, since they may be the start of the magic number. */
static void find_next_frame(struct unpacker *unpacker)
{
	const struct buffer *packed = &unpacker->packed;
	const char *frame = memmem(packed->data + unpacker->used, packed->length - unpacker->used,
				   ZSTD_FRAME_MAGIC, ZSTD_MAGIC_SIZE);

	unpacker->lost = unpacker->hungry = !frame;
	unpacker->used = frame ? (size_t)(frame - packed->data)
			       : MAX(unpacker->used,
				     (size_t)clamped_delta(ZSTD_MAGIC_SIZE - 1, packed->length));
}

/* Damage can change digits and show only in the checksum, so text that was given out is suspect. */
static int skip_frame(struct unpacker *unpacker, const char *name, struct error *error)
{
	const uint64_t offset = unpacker->total_in - (unpacker->packed.length - unpacker->used);

	if (unpacker->released)
		return error_prefix(
			error, "%s: zstd finds damage in a frame whose start has been read", name);
	if (!unpacker->complained)
		warning("%s: a zstd frame after byte %" PRIu64
			" is damaged (%s); damaged frames are skipped",
			name, offset, error->message);
	decompressor_reset(unpacker->decompressor);
	buffer_clear(&unpacker->held);
	unpacker->used = MIN(unpacker->used + 1, unpacker->packed.length);
	unpacker->lost = unpacker->complained = true;
	return 0;
}

static int check_ratio(const struct unpacker *unpacker, const char *name, struct error *error)
{
	if (unpacker->total_out <=
	    MAX(UNPACKED_ALLOWANCE, MOST_UNPACKED_RATIO * unpacker->total_in))
		return 0;
	return error_set(error, "%s: it unpacks to over the limit of %zu MiB and %d times its size",
			 name, UNPACKED_ALLOWANCE / MIB, MOST_UNPACKED_RATIO);
}

/* libzstd passes over a note by its size, so a damaged size could hide the rest of the input. */
static void begin_frame(struct unpacker *unpacker, struct span rest)
{
	unpacker->between_frames = unpacker->hungry = rest.length < NOTE_PREFIX_SIZE;
	unpacker->lost = note_is_oversized(rest);
}

int unpacker_step(struct unpacker *unpacker, const char *name, struct buffer *out,
		  struct error *error)
{
	const size_t held = unpacker->held.length;
	enum unpack_step step;
	struct span rest;

	if (unpacker->lost) {
		find_next_frame(unpacker);
		return 0;
	}
	rest = (struct span){ unpacker->packed.data + unpacker->used,
			      unpacker->packed.length - unpacker->used };
	if (unpacker->between_frames) {
		begin_frame(unpacker, rest);
		return 0;
	}
	step = decompressor_step(unpacker->decompressor, &rest, &unpacker->held, error);
	unpacker->used = unpacker->packed.length - rest.length;
	unpacker->total_out += unpacker->held.length - held;
	if (step == UNPACK_TOO_LARGE && !unpacker->complained && unpacker->total_out == 0)
		return error_prefix(error, "%s: unpack it with zstdcat --long=31", name);
	if (step >= UNPACK_DAMAGED)
		return skip_frame(unpacker, name, error);
	if (step == UNPACK_FRAME_END || unpacker->released || unpacker->held.length > MOST_HELD)
		unpacker_release(unpacker, out);
	unpacker->released &= step != UNPACK_FRAME_END;
	unpacker->between_frames = step == UNPACK_FRAME_END;
	unpacker->hungry = step != UNPACK_MORE && !rest.length;
	return check_ratio(unpacker, name, error);
}

// SPDX-License-Identifier: MIT
#include "store/zstd/framer.h"

#include "store/zstd/stream.h"

static void add_text(struct framer *framer, struct span text, bool last, struct buffer *out)
{
	struct note *note = &framer->note;
	const size_t start = out->length;

	compressor_add(framer->compressor, text, last, out);
	note->frame_size += out->length - start;
	if (!last)
		return;
	note_append(out, note);
	note->nr_before += note->nr_samples;
	note->frame_size = note->nr_samples = framer->text_size = 0;
}

void framer_add_header(struct framer *framer, struct span line, struct buffer *out)
{
	add_text(framer, line, true, out);
}

void framer_add_sample(struct framer *framer, struct span line, const struct preview *preview,
		       struct buffer *out)
{
	framer->note.previews[framer->note.nr_samples++] = *preview;
	framer->text_size += line.length;
	add_text(framer, line,
		 framer->note.nr_samples == FRAME_SAMPLES || framer->text_size >= FRAME_TEXT_SIZE,
		 out);
}

void framer_finish(struct framer *framer, struct buffer *out)
{
	if (framer->note.nr_samples)
		add_text(framer, span_of(""), true, out);
}

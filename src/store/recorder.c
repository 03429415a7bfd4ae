// SPDX-License-Identifier: MIT
#include "store/recorder.h"

#include <unistd.h>

#include "base/clock.h"
#include "store/codec/json_text.h"
#include "store/codec/sample_codec.h"
#include "store/zstd/stream.h"

int recorder_open(struct recorder *recorder, const struct destination *to,
		  const struct machine *machine, struct error *error)
{
	*recorder = (struct recorder){ .to = *to,
				       .header.machine = *machine,
				       .framer.note.file_id = clock_ns(CLOCK_REALTIME) };
	if (output_is_compressed(to)) {
		recorder->framer.compressor = compressor_open(error);
		if (!recorder->framer.compressor)
			return error_prefix(error, "%s", to->path);
	}
	recorder->fd = output_open(to, error);
	if (recorder->fd >= 0)
		return 0;
	compressor_close(recorder->framer.compressor);
	return -1;
}

/* The header has no preview. */
static void add_line(struct recorder *recorder, json_t *value, const struct preview *preview)
{
	struct framer *framer = &recorder->framer;
	struct buffer *line = framer->compressor ? &recorder->line : &recorder->bytes;

	json_text_append(line, value);
	buffer_append(line, "\n", 1);
	if (framer->compressor && preview)
		framer_add_sample(framer, span_of_buffer(line), preview, &recorder->bytes);
	else if (framer->compressor)
		framer_add_header(framer, span_of_buffer(line), &recorder->bytes);
	buffer_clear(&recorder->line);
}

static int write_bytes(struct recorder *recorder, struct error *error)
{
	const int result = output_write(&recorder->to, recorder->fd, recorder->bytes.data,
					recorder->bytes.length, error);

	buffer_clear(&recorder->bytes);
	recorder->failed |= result != 0;
	return result;
}

int recorder_add(struct recorder *recorder, const struct sample *sample,
		 const struct preview *preview, struct error *error)
{
	int result;

	if (!recorder->header.topology) {
		recorder->header.topology = topology_hold(sample->topology);
		add_line(recorder, header_encode(&recorder->header), NULL);
	}
	add_line(recorder, sample_encode(sample, &recorder->header), preview);
	result = write_bytes(recorder, error);
	recorder->nr_samples += !result;
	return result;
}

int recorder_close(struct recorder *recorder, struct error *error)
{
	int result = 0;

	/* Nothing after a write that broke off could be unpacked. */
	if (recorder->framer.compressor && !recorder->failed) {
		framer_finish(&recorder->framer, &recorder->bytes);
		result = MIN(write_bytes(recorder, error), 0);
	}
	/* A file without a sample would only be in the way of the next attempt. */
	if (!recorder->nr_samples)
		output_remove(&recorder->to);
	compressor_close(recorder->framer.compressor);
	topology_release(recorder->header.topology);
	buffer_free(&recorder->line);
	buffer_free(&recorder->bytes);
	if (close(recorder->fd) && !result)
		return error_errno(error, "cannot write %s", output_name(&recorder->to));
	return result;
}

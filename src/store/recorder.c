// SPDX-License-Identifier: MIT
#include "store/recorder.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "store/codec/codec.h"
#include "store/codec/sample_codec.h"
#include "store/zstd.h"

int recorder_open(struct recorder *recorder, const struct destination *to,
		  const struct machine *machine, struct error *error)
{
	*recorder =
		(struct recorder){ .header = { .machine = *machine, .nr_samples.present = true },
				   .note.file_id = clock_ns(CLOCK_REALTIME) };
	if (output_is_compressed(to)) {
		recorder->compressor = compressor_open(error);
		if (!recorder->compressor)
			return error_prefix(error, "%s", to->path);
	}
	if (output_open(&recorder->output, to, error)) {
		compressor_close(recorder->compressor);
		return -1;
	}
	output_mark_in_use(recorder->output.fd);
	return 0;
}

/* Each line is flushed, so that it can be read from the file even before its frame ends. */
static void compress(struct recorder *recorder, struct span text, bool ends_frame)
{
	struct note *note = &recorder->note;
	const size_t start = recorder->bytes.length;

	compressor_add(recorder->compressor, text, ends_frame, &recorder->bytes);
	note->frame_size += recorder->bytes.length - start;
	if (!ends_frame)
		return;
	note_append(&recorder->bytes, note);
	note->nr_before += note->nr_samples;
	note->frame_size = note->nr_samples = recorder->text_size = 0;
}

/* A header has no preview. The one that opens the file gets a frame to itself. */
static void add_line(struct recorder *recorder, json_t *object, const struct preview *preview)
{
	struct buffer *line = recorder->compressor ? &recorder->line : &recorder->bytes;
	struct note *note = &recorder->note;

	json_text_append_checked(line, object);
	buffer_append(line, "\n", 1);
	if (!recorder->compressor)
		return;
	if (preview)
		note->previews[note->nr_samples++] = *preview;
	recorder->text_size += line->length;
	compress(recorder, span_of_buffer(line),
		 (!preview && !recorder->nr_samples) || note->nr_samples == FRAME_SAMPLES ||
			 recorder->text_size >= FRAME_TEXT_SIZE);
	buffer_clear(line);
}

static int write_bytes(struct recorder *recorder, struct error *error)
{
	const int result = output_write(&recorder->output, recorder->bytes.data,
					recorder->bytes.length, error);

	buffer_clear(&recorder->bytes);
	recorder->failed |= result != 0;
	return result;
}

int recorder_add(struct recorder *recorder, const struct sample *sample,
		 const struct preview *preview, struct error *error)
{
	int result;

	recorder->note.time = note_time_of(sample);
	if (!recorder->header.topology) {
		recorder->header.topology = topology_hold(sample->topology);
		add_line(recorder, header_encode(&recorder->header), NULL);
	}
	add_line(recorder, sample_encode(sample, &recorder->header), preview);
	result = write_bytes(recorder, error);
	recorder->nr_samples += !result;
	return result;
}

/*
 * Writes the header again, now with the number of samples. In a plain file it goes over the old
 * one, which it covers exactly, as the number has a fixed width. A stream or a compressed file
 * cannot be rewritten, so there it becomes the last line.
 */
static int mark_finished(struct recorder *recorder, struct error *error)
{
	recorder->header.nr_samples.value = recorder->nr_samples;
	add_line(recorder, header_encode(&recorder->header), NULL);
	if (recorder->compressor) {
		recorder->note.is_last = true;
		compress(recorder, span_of(""), true);
	} else if (!output_is_stream(&recorder->output.to) &&
		   lseek(recorder->output.fd, 0, SEEK_SET)) {
		return error_errno(error, "cannot write %s", recorder->output.to.path);
	}
	return MIN(write_bytes(recorder, error), 0);
}

int recorder_close(struct recorder *recorder, struct error *error)
{
	struct stat status;
	int result = 0;

	if (!output_is_stream(&recorder->output.to) && !fstat(recorder->output.fd, &status) &&
	    !status.st_nlink)
		result = error_set(error, "%s was deleted while it was being recorded",
				   recorder->output.to.path);
	else if (recorder->nr_samples && !recorder->failed)
		result = mark_finished(recorder, error);
	if (recorder->nr_samples > 1 && !recorder->failed && !result)
		result = output_publish(&recorder->output, error);
	compressor_close(recorder->compressor);
	topology_release(recorder->header.topology);
	buffer_free(&recorder->line);
	buffer_free(&recorder->bytes);
	/* A file that holds no interval would only be in the way of the next attempt. */
	return output_close(&recorder->output, recorder->nr_samples > 1, error) ? -1 : result;
}

struct entry {
	size_t position;
	struct buffer text;
};

void snapshot_init(struct snapshot *snapshot, const struct machine *machine)
{
	*snapshot = (struct snapshot){ .header.machine = *machine };
}

bool snapshot_add(struct snapshot *snapshot, const struct sample *sample, size_t position)
{
	struct entry entry = { .position = position };

	if (!snapshot->header.topology)
		snapshot->header.topology = topology_hold(sample->topology);
	json_text_append_checked(&entry.text, sample_encode(sample, &snapshot->header));
	if (snapshot->bytes + entry.text.length > SNAPSHOT_LIMIT) {
		buffer_free(&entry.text);
		return false;
	}
	snapshot->bytes += entry.text.length;
	*ARRAY_APPEND(snapshot->entries, snapshot->nr_samples) = entry;
	return true;
}

static int by_position(const void *a, const void *b)
{
	return ORDER(((const struct entry *)a)->position, ((const struct entry *)b)->position);
}

int snapshot_write(struct snapshot *snapshot, const struct destination *to, struct error *error)
{
	struct buffer text = { 0 };
	int result;

	if (snapshot->nr_samples < 2)
		return error_set(error, "there is no whole interval to save");
	ARRAY_SORT(snapshot->entries, snapshot->nr_samples, by_position);
	json_text_append_checked(&text, header_encode(&snapshot->header));
	text.length--; /* reopens the header's object */
	for (size_t i = 0; i < snapshot->nr_samples; i++) {
		buffer_printf(&text, "%s", i ? ",\n" : ",\"samples\":[\n");
		buffer_append(&text, snapshot->entries[i].text.data,
			      snapshot->entries[i].text.length);
	}
	buffer_printf(&text, "\n]}\n");
	result = output_write_whole(to, text.data, text.length, error);
	buffer_free(&text);
	return result;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_samples; i++)
		buffer_free(&snapshot->entries[i].text);
	free(snapshot->entries);
	topology_release(snapshot->header.topology);
}

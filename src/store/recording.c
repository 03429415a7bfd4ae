// SPDX-License-Identifier: MIT
#include "store/recording.h"

#include <stdlib.h>

#include "base/memory.h"
#include "store/codec/json_text.h"
#include "store/codec/sample_codec.h"

/* Small enough to stay in the cache between being read and being searched. */
#define PIECE_SIZE (128 * KIB)
enum {
	MOST_WARNINGS = 10
};

int recording_waits_on(const struct recording *recording)
{
	return recording->index.offset < recording->input.size ? -1 : recording->input.pipe;
}

int recording_scan(struct recording *recording, struct error *error)
{
	struct input *input = &recording->input;
	struct record_index *index = &recording->index;

	if (recording_waits_on(recording) >= 0 && input_receive(input, error))
		return -1;
	if (input_read(input, index->offset, PIECE_SIZE, &recording->text, error))
		return -1;
	recording->complete =
		input->pipe < 0 && index->offset + recording->text.length == input->size;
	if (record_index_feed(index, span_of_buffer(&recording->text), error) ||
	    (recording->complete && record_index_finish(index, error)))
		return error_prefix(error, "%s", input->name);
	return 0;
}

int recording_forget_before(struct recording *recording, size_t position, struct error *error)
{
	struct record_index *index = &recording->index;

	if (position >= index->nr_records) {
		if (!index->nr_records)
			return 0;
		position = index->nr_records - 1;
	}
	record_index_forget_before(index, position);
	return input_forget_before(&recording->input, record_index_at(index, position)->offset,
				   error);
}

static int read_header(struct recording *recording, size_t line, struct error *error)
{
	json_t *object;
	int result = -1;

	while (!recording->index.header_done)
		if (recording_scan(recording, error))
			return -1;
	object = json_text_parse(span_of_buffer(&recording->index.header), line, error);
	if (object && header_decode(object, &recording->header, error))
		error_prefix(error, "line %zu", line);
	else if (object)
		result = 0;
	json_decref(object);
	return result ? error_prefix(error, "%s", recording->input.name) : 0;
}

struct recording *recording_open(struct input *input, struct record start, struct error *error)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));

	recording->input = *input;
	recording->index = (struct record_index){ .offset = start.offset, .line = start.line };
	input->fd = input->pipe = -1;
	if (!read_header(recording, start.line, error))
		return recording;
	recording_close(recording);
	return NULL;
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	input_close(&recording->input);
	record_index_free(&recording->index);
	topology_release(recording->header.topology);
	buffer_free(&recording->text);
	free(recording);
}

static struct sample *decode(const struct recording *recording, const struct record *record,
			     struct error *error)
{
	json_t *object = json_text_parse(span_unquote(span_of_buffer(&recording->text)),
					 record->line, error);
	struct sample *sample = NULL;

	if (!object)
		return NULL;
	if (header_is(object))
		error_set(
			error,
			"another recording begins here, and is read with the first one's HZ and topology");
	else
		sample = sample_decode(object, &recording->header, error);
	if (!sample)
		error_prefix(error, "line %zu", record->line);
	json_decref(object);
	return sample;
}

static void complain(struct recording *recording, const struct record *record,
		     const struct error *error)
{
	const bool torn = record->offset + record->length == recording->input.size;

	if (++recording->nr_damaged <= MOST_WARNINGS)
		warning("%s: %s; skipped%s", recording->input.name, error->message,
			torn ? ", as the file is cut short" : "");
	else if (recording->nr_damaged == MOST_WARNINGS + 1)
		warning("%s: more lines are damaged, and are skipped silently",
			recording->input.name);
}

struct sample *recording_sample(struct recording *recording, size_t position)
{
	const struct record *record = record_index_at(&recording->index, position);
	struct sample *sample = NULL;
	struct error error;

	if (record->length > RECORD_LIMIT) {
		error_set(&error, "line %zu: over the limit of %zu MiB for a sample", record->line,
			  RECORD_LIMIT / MIB);
	} else if (!input_read(&recording->input, record->offset, (size_t)record->length,
			       &recording->text, &error)) {
		if (!span_unquote(span_of_buffer(&recording->text)).length)
			return NULL;
		sample = decode(recording, record, &error);
	}
	if (!sample)
		complain(recording, record, &error);
	return sample;
}

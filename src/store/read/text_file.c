// SPDX-License-Identifier: MIT
#include "store/read/text_file.h"

#include <stdlib.h>

#include "base/memory.h"

/* Small enough to stay in the cache between being read and being searched. */
#define PIECE_SIZE (128 * KIB)

int text_file_waits_on(const struct text_file *file)
{
	return file->index.offset < file->input.size ? -1 : input_waits_on(&file->input);
}

int text_file_scan(struct text_file *file, struct error *error)
{
	struct input *input = &file->input;
	struct record_index *index = &file->index;

	if (input->pipe >= 0 && index->offset >= input->size && input_receive(input, error))
		return -1;
	if (input_read(input, index->offset, PIECE_SIZE, &file->text, error))
		return -1;
	file->complete = input->pipe < 0 && index->offset + file->text.length == input->size;
	if (record_index_feed(index, span_of_buffer(&file->text), error) ||
	    (file->complete && record_index_finish(index, error)))
		return error_prefix(error, "%s", input->name);
	return 0;
}

int text_file_forget_before(struct text_file *file, size_t sample, struct error *error)
{
	struct record_index *index = &file->index;

	if (sample >= index->nr_records) {
		if (!index->nr_records)
			return 0;
		sample = index->nr_records - 1;
	}
	record_index_forget_before(index, sample);
	return input_forget_before(&file->input, record_index_at(index, sample)->offset, error);
}

struct text_file *text_file_open(struct input *input, struct record start, struct error *error)
{
	struct text_file *file = xcalloc(1, sizeof(*file));

	file->input = input_take(input);
	file->index = (struct record_index){ .offset = start.offset, .line = start.line };
	file->header_line = start.line;
	while (!file->index.header_done) {
		if (text_file_scan(file, error)) {
			text_file_close(file);
			return NULL;
		}
	}
	return file;
}

void text_file_close(struct text_file *file)
{
	if (!file)
		return;
	input_close(&file->input);
	record_index_free(&file->index);
	buffer_free(&file->text);
	free(file);
}

struct line text_file_header(const struct text_file *file)
{
	return (struct line){ span_of_buffer(&file->index.header), file->header_line, false };
}

int text_file_sample(struct text_file *file, size_t sample, struct line *line, struct error *error)
{
	const struct record *record = record_index_at(&file->index, sample);

	*line = (struct line){ .number = record->line,
			       .torn = record->offset + record->length == file->input.size };
	if (record->length > RECORD_LIMIT)
		return error_set(error, "line %zu: over the limit of %zu MiB for a sample",
				 record->line, RECORD_LIMIT / MIB);
	if (input_read(&file->input, record->offset, (size_t)record->length, &file->text, error))
		return -1;
	line->text = span_unquote(span_of_buffer(&file->text));
	return 0;
}

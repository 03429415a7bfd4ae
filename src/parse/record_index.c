// SPDX-License-Identifier: MIT
#include "parse/record_index.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
	HEADER_DEPTH = 1,
	SAMPLES_DEPTH
};

static void open_record(struct record_index *record_index, uint64_t offset)
{
	record_index->open = (struct record){ .offset = offset, .line = record_index->line };
	record_index->in_record = true;
}

static void close_record(struct record_index *record_index, uint64_t end)
{
	record_index->open.length = end - record_index->open.offset;
	*ARRAY_APPEND(record_index->records, record_index->nr_records) = record_index->open;
	record_index->in_record = false;
}

static bool follows_samples_key(const struct record_index *record_index)
{
	return span_is((struct span){ record_index->header.data + record_index->key_start,
				      record_index->key_end - record_index->key_start },
		       "\"samples\"");
}

static void follow_string(struct record_index *record_index, char byte)
{
	record_index->in_string = record_index->escaped || byte != '"';
	record_index->escaped = !record_index->escaped && byte == '\\';
	if (!record_index->in_record)
		record_index->key_end = record_index->header.length + 1;
}

static void enter_bracket(struct record_index *record_index)
{
	if (record_index->depth == HEADER_DEPTH)
		record_index->in_samples = follows_samples_key(record_index);
	record_index->is_snapshot |= record_index->in_samples;
	if (record_index->depth++ == SAMPLES_DEPTH && record_index->in_samples) {
		open_record(record_index, record_index->offset);
		buffer_append(&record_index->header, "0", 1);
	}
}

static void follow_header(struct record_index *record_index, char byte)
{
	const bool was_in_record = record_index->in_record;

	if (record_index->in_string) {
		follow_string(record_index, byte);
	} else if (byte == '"') {
		record_index->in_string = true;
		if (!record_index->in_record)
			record_index->key_start = record_index->key_end =
				record_index->header.length;
	} else if (byte == '{' || byte == '[') {
		enter_bracket(record_index);
	} else if ((byte == '}' || byte == ']') && --record_index->depth == SAMPLES_DEPTH &&
		   record_index->in_record) {
		close_record(record_index, record_index->offset + 1);
	}
	/* Newlines stay, so that a fault in the header is reported on its own line. */
	if (byte == '\n' || !(was_in_record || record_index->in_record))
		buffer_append(&record_index->header, &byte, 1);
	record_index->line += byte == '\n';
	record_index->line_start = ++record_index->offset;
	record_index->header_done = !record_index->depth;
}

static void end_line(struct record_index *record_index)
{
	const size_t length = (size_t)MIN(record_index->offset - record_index->line_start,
					  sizeof(record_index->line_head));
	const struct span head = span_unquote((struct span){ record_index->line_head, length });
	const int first = length ? record_index->line_head[0] : 0;

	if (record_index->in_record && first == '{')
		close_record(record_index, record_index->line_start);
	if (!record_index->in_record &&
	    (head.length || length == sizeof(record_index->line_head))) {
		open_record(record_index, record_index->line_start);
		if (!span_is(head, "{"))
			close_record(record_index, record_index->offset);
	} else if (record_index->in_record && first == '}') {
		close_record(record_index, record_index->offset);
	}
}

static size_t follow_line(struct record_index *record_index, struct span piece)
{
	const char *newline = memchr(piece.start, '\n', piece.length);
	const size_t length = newline ? (size_t)(newline - piece.start) : piece.length;
	const uint64_t column = record_index->offset - record_index->line_start;

	if (column < sizeof(record_index->line_head))
		memcpy(record_index->line_head + column, piece.start,
		       MIN(length, sizeof(record_index->line_head) - (size_t)column));
	record_index->offset += length;
	if (!newline)
		return length;
	end_line(record_index);
	record_index->line++;
	record_index->line_start = ++record_index->offset;
	return length + 1;
}

static int check_limits(const struct record_index *record_index, struct error *error)
{
	if (record_index->depth > MAX_NESTING)
		return error_set(error, "line %zu: JSON nested more than %d deep is no snapshot",
				 record_index->line, MAX_NESTING);
	if (record_index->header.length > RECORD_LIMIT)
		return error_set(error, "line %zu: the first object is over the limit of %zu MiB",
				 record_index->line, RECORD_LIMIT / MIB);
	if (record_index->nr_records > MAX_RECORDS)
		return error_set(error, "line %zu: over the limit of %d samples",
				 record_index->line, MAX_RECORDS);
	return 0;
}

int record_index_feed(struct record_index *record_index, struct span piece, struct error *error)
{
	while (piece.length) {
		size_t taken = 1;

		if (record_index->header_done)
			taken = follow_line(record_index, piece);
		else
			follow_header(record_index, *piece.start);
		piece = (struct span){ piece.start + taken, piece.length - taken };
		if (check_limits(record_index, error))
			return -1;
	}
	return 0;
}

int record_index_finish(struct record_index *record_index, struct error *error)
{
	if (!record_index->header_done)
		return error_set(
			error,
			"line %zu: the file ends in the middle of its first object; it is cut short or damaged",
			record_index->line);
	end_line(record_index);
	if (record_index->in_record)
		close_record(record_index, record_index->offset);
	return 0;
}

void record_index_free(struct record_index *record_index)
{
	buffer_free(&record_index->header);
	free(record_index->records);
}

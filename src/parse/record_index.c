// SPDX-License-Identifier: MIT
#include "parse/record_index.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
	HEADER_DEPTH = 1,
	SAMPLES_DEPTH
};

static void open_record(struct outline *outline, uint64_t offset)
{
	outline->open = (struct record){ .offset = offset, .line = outline->line };
	outline->in_record = true;
}

static void close_record(struct outline *outline, uint64_t end)
{
	outline->open.length = end - outline->open.offset;
	*ARRAY_APPEND(outline->records, outline->nr_records) = outline->open;
	outline->in_record = false;
}

static bool follows_samples_key(const struct outline *outline)
{
	return span_is((struct span){ outline->header.data + outline->key_start,
				      outline->key_end - outline->key_start },
		       "\"samples\"");
}

static void follow_string(struct outline *outline, char byte)
{
	outline->in_string = outline->escaped || byte != '"';
	outline->escaped = !outline->escaped && byte == '\\';
	if (!outline->in_record)
		outline->key_end = outline->header.length + 1;
}

static void enter_bracket(struct outline *outline)
{
	if (outline->depth == HEADER_DEPTH)
		outline->in_samples = follows_samples_key(outline);
	outline->is_snapshot |= outline->in_samples;
	if (outline->depth++ == SAMPLES_DEPTH && outline->in_samples) {
		open_record(outline, outline->offset);
		buffer_append(&outline->header, "0", 1);
	}
}

static void follow_header(struct outline *outline, char byte)
{
	const bool was_in_record = outline->in_record;

	if (outline->in_string) {
		follow_string(outline, byte);
	} else if (byte == '"') {
		outline->in_string = true;
		if (!outline->in_record)
			outline->key_start = outline->key_end = outline->header.length;
	} else if (byte == '{' || byte == '[') {
		enter_bracket(outline);
	} else if ((byte == '}' || byte == ']') && --outline->depth == SAMPLES_DEPTH &&
		   outline->in_record) {
		close_record(outline, outline->offset + 1);
	}
	/* Newlines stay, so that a fault in the header is reported on its own line. */
	if (byte == '\n' || !(was_in_record || outline->in_record))
		buffer_append(&outline->header, &byte, 1);
	outline->line += byte == '\n';
	outline->line_start = ++outline->offset;
	outline->header_done = !outline->depth;
}

static void end_line(struct outline *outline)
{
	const size_t length =
		(size_t)MIN(outline->offset - outline->line_start, sizeof(outline->line_head));
	const struct span head = span_unquote((struct span){ outline->line_head, length });
	const int first = length ? outline->line_head[0] : 0;

	if (outline->in_record && first == '{')
		close_record(outline, outline->line_start);
	if (!outline->in_record && (head.length || length == sizeof(outline->line_head))) {
		open_record(outline, outline->line_start);
		if (!span_is(head, "{"))
			close_record(outline, outline->offset);
	} else if (outline->in_record && first == '}') {
		close_record(outline, outline->offset);
	}
}

static size_t follow_line(struct outline *outline, struct span piece)
{
	const char *newline = memchr(piece.start, '\n', piece.length);
	const size_t length = newline ? (size_t)(newline - piece.start) : piece.length;
	const uint64_t column = outline->offset - outline->line_start;

	if (column < sizeof(outline->line_head))
		memcpy(outline->line_head + column, piece.start,
		       MIN(length, sizeof(outline->line_head) - (size_t)column));
	outline->offset += length;
	if (!newline)
		return length;
	end_line(outline);
	outline->line++;
	outline->line_start = ++outline->offset;
	return length + 1;
}

static int check_limits(const struct outline *outline, struct error *error)
{
	if (outline->depth > MAX_NESTING)
		return error_set(error, "line %zu: JSON nested more than %d deep is no snapshot",
				 outline->line, MAX_NESTING);
	if (outline->header.length > RECORD_LIMIT)
		return error_set(error, "line %zu: the first object is over the limit of %zu MiB",
				 outline->line, RECORD_LIMIT / MIB);
	if (outline->nr_records > MAX_RECORDS)
		return error_set(error, "line %zu: over the limit of %d samples", outline->line,
				 MAX_RECORDS);
	return 0;
}

int outline_feed(struct outline *outline, struct span piece, struct error *error)
{
	while (piece.length) {
		size_t taken = 1;

		if (outline->header_done)
			taken = follow_line(outline, piece);
		else
			follow_header(outline, *piece.start);
		piece = (struct span){ piece.start + taken, piece.length - taken };
		if (check_limits(outline, error))
			return -1;
	}
	return 0;
}

int outline_finish(struct outline *outline, struct error *error)
{
	if (!outline->header_done)
		return error_set(
			error,
			"line %zu: the file ends in the middle of its first object; it is cut short or damaged",
			outline->line);
	end_line(outline);
	if (outline->in_record)
		close_record(outline, outline->offset);
	return 0;
}

void outline_free(struct outline *outline)
{
	buffer_free(&outline->header);
	free(outline->records);
}

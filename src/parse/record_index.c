// SPDX-License-Identifier: MIT
#include "parse/record_index.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
	HEADER_DEPTH = 1,
	SAMPLES_DEPTH
};

/*
 * A line costs time and memory even if it is too short to be a sample, so the number of such lines
 * is limited.
 */
enum {
	MOST_SHORT_RECORDS = 100000,
	SHORTEST_SAMPLE = 100
};

/*
 * A snapshot is one object, so from a pipe all of it must be kept until it ends. The limit allows
 * for jq's indentation, which makes it three times as long.
 */
#define PIPED_SNAPSHOT_LIMIT (256 * MIB)

static void open_record(struct record_index *index, uint64_t offset)
{
	index->open = (struct record){ .offset = offset, .line = index->line };
	index->in_record = true;
}

static void close_record(struct record_index *index, uint64_t end)
{
	size_t kept = index->nr_records++ - index->nr_forgotten;

	index->open.length = end - index->open.offset;
	*ARRAY_APPEND(index->records, kept) = index->open;
	index->in_record = false;
	index->last_end = end;
	index->nr_short += index->open.length < SHORTEST_SAMPLE;
}

static bool follows_samples_key(const struct record_index *index)
{
	return span_is((struct span){ index->header.data + index->key_start,
				      index->key_end - index->key_start },
		       "\"samples\"");
}

static void follow_string(struct record_index *index, char byte)
{
	index->in_string = index->escaped || byte != '"';
	index->escaped = !index->escaped && byte == '\\';
	if (!index->in_record)
		index->key_end = index->header.length + 1;
}

static void enter_bracket(struct record_index *index)
{
	if (index->depth == HEADER_DEPTH)
		index->in_samples = follows_samples_key(index);
	index->is_snapshot |= index->in_samples;
	if (index->depth++ == SAMPLES_DEPTH && index->in_samples) {
		open_record(index, index->offset);
		buffer_append(&index->header, "0", 1);
	}
}

static void follow_header(struct record_index *index, char byte)
{
	const bool was_in_record = index->in_record;

	if (index->in_string) {
		follow_string(index, byte);
	} else if (byte == '"') {
		index->in_string = true;
		if (!index->in_record)
			index->key_start = index->key_end = index->header.length;
	} else if (byte == '{' || byte == '[') {
		enter_bracket(index);
	} else if ((byte == '}' || byte == ']') && --index->depth == SAMPLES_DEPTH &&
		   index->in_record) {
		close_record(index, index->offset + 1);
	}
	/*
	 * Newlines within samples are kept too, so that an error in the header has the right line
	 * number.
	 */
	if (byte == '\n' || !(was_in_record || index->in_record))
		buffer_append(&index->header, &byte, 1);
	index->line += byte == '\n';
	index->line_start = ++index->offset;
	index->header_done = !index->depth;
}

/*
 * Whether the text has "format": "schedtop". A header has that near its start, or on a line of its
 * own if jq has indented it.
 */
static bool names_the_format(struct span head)
{
	return span_contains(head, "\"format\":") && span_contains(head, "\"schedtop\"");
}

static void end_line(struct record_index *index)
{
	const size_t length =
		(size_t)MIN(index->offset - index->line_start, sizeof(index->line_head));
	const struct span head = span_unquote((struct span){ index->line_head, length });
	const int first = length ? index->line_head[0] : 0;

	if (index->in_record && first == '{')
		close_record(index, index->line_start);
	if (!index->in_record && (head.length || length == sizeof(index->line_head))) {
		open_record(index, index->line_start);
		index->open.is_header = names_the_format(head);
		if (!span_is(head, "{"))
			close_record(index, index->offset);
	} else if (index->in_record && first == '}') {
		close_record(index, index->offset);
	} else if (index->in_record && names_the_format(head)) {
		index->open.is_header = true;
	}
}

static size_t follow_line(struct record_index *index, struct span piece)
{
	const char *newline = memchr(piece.start, '\n', piece.length);
	const size_t length = newline ? (size_t)(newline - piece.start) : piece.length;
	const uint64_t column = index->offset - index->line_start;

	if (column < sizeof(index->line_head))
		memcpy(index->line_head + column, piece.start,
		       MIN(length, sizeof(index->line_head) - (size_t)column));
	index->offset += length;
	if (!newline)
		return length;
	end_line(index);
	index->line++;
	index->line_start = ++index->offset;
	return length + 1;
}

static int check_limits(const struct record_index *index, struct error *error)
{
	if (index->depth > MAX_NESTING)
		return error_set(error, "line %zu: JSON nested more than %d deep is no snapshot",
				 index->line, MAX_NESTING);
	if (index->header.length > RECORD_LIMIT)
		return error_set(error, "line %zu: the first object is over the limit of %zu MiB",
				 index->line, RECORD_LIMIT / MIB);
	if (index->nr_short > MOST_SHORT_RECORDS)
		return error_set(error,
				 "line %zu: over the limit of %d lines too short to be samples",
				 index->line, MOST_SHORT_RECORDS);
	if (index->is_endless && index->offset - index->last_end > RECORD_LIMIT)
		return error_set(error, "line %zu: over the limit of %zu MiB for a sample",
				 index->line, RECORD_LIMIT / MIB);
	if (index->is_endless && !index->header_done && index->offset > PIPED_SNAPSHOT_LIMIT)
		return error_set(error,
				 "line %zu: over the limit of %zu MiB for a snapshot in a pipe",
				 index->line, PIPED_SNAPSHOT_LIMIT / MIB);
	return 0;
}

int record_index_feed(struct record_index *index, struct span piece, struct error *error)
{
	while (piece.length) {
		size_t taken = 1;

		if (index->header_done)
			taken = follow_line(index, piece);
		else
			follow_header(index, *piece.start);
		piece = (struct span){ piece.start + taken, piece.length - taken };
		if (check_limits(index, error))
			return -1;
	}
	return 0;
}

int record_index_finish(struct record_index *index, struct error *error)
{
	if (!index->header_done)
		return error_set(
			error,
			"line %zu: the file ends in the middle of its first object; it is cut short or damaged",
			index->line);
	end_line(index);
	if (index->in_record)
		close_record(index, index->offset);
	return 0;
}

void record_index_forget_before(struct record_index *index, size_t position)
{
	const size_t passed = position - index->nr_forgotten, left = index->nr_records - position;

	if (passed <= left)
		return;
	memmove(index->records, index->records + passed, left * sizeof(*index->records));
	index->nr_forgotten = position;
}

void record_index_free(struct record_index *index)
{
	buffer_free(&index->header);
	free(index->records);
}

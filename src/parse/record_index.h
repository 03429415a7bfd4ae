/* SPDX-License-Identifier: MIT */
/*
 * Where each sample lies in a snapshot or recording, found without parsing any of them, so that a
 * long file opens at the speed of reading it. The text is fed in pieces of any size.
 *
 * The first object is followed bracket by bracket, since a snapshot keeps its samples inside it.
 * After that it goes line by line, so that damage cannot spread: a sample is one line, or, once
 * jq has indented it, runs from a lone "{" to a line that starts with "}".
 */
#ifndef SCHEDTOP_PARSE_RECORD_INDEX_H
#define SCHEDTOP_PARSE_RECORD_INDEX_H

#include "base/buffer.h"
#include "base/error.h"
#include "parse/scan.h"

#define RECORD_LIMIT (32 * MIB)
enum {
	MAX_NESTING = 32
};

struct record {
	uint64_t offset;
	uint64_t length;
	size_t line;
	bool is_header; /* of another recording, which was joined to this one */
};

/*
 * To begin, set the first three members, with @offset and @line at the first "{". Zero the others.
 */
struct record_index {
	uint64_t offset; /* of the next byte */
	size_t line;
	bool is_endless; /* the text comes down a pipe, and must keep bringing records */

	struct buffer header; /* the first object, with a 0 in place of each sample */
	bool header_done;
	bool is_snapshot;
	size_t nr_records;
	size_t nr_forgotten;
	struct record *records; /* those that have not been forgotten */

	/* The members below are working state. */
	struct record open;
	bool in_record;
	uint64_t last_end; /* the offset at which the last record ended */
	size_t nr_short;   /* records that cannot be samples */
	int depth;
	bool in_string, escaped, in_samples;
	size_t key_start, key_end; /* the last string of the header */
	uint64_t line_start;
	char line_head[48];
};

/* Errors begin with the number of the line. */
int record_index_feed(struct record_index *index, struct span piece, struct error *error);
int record_index_finish(struct record_index *index, struct error *error);
/* Lets go of the records before @position, when there are enough to be worth moving the rest. */
void record_index_forget_before(struct record_index *index, size_t position);
void record_index_free(struct record_index *index);

static inline const struct record *record_index_at(const struct record_index *index,
						   size_t position)
{
	return &index->records[position - index->nr_forgotten];
}

#endif

/* SPDX-License-Identifier: MIT */
/* Finds the samples of a snapshot or recording by reading it from its start, a piece at a time. */
#ifndef SCHEDTOP_STORE_READ_TEXT_FILE_H
#define SCHEDTOP_STORE_READ_TEXT_FILE_H

#include "parse/record_index.h"
#include "store/input.h"
#include "store/read/line.h"

struct text_file {
	struct input input;
	struct record_index index;
	struct buffer text;
	size_t header_line;
	bool complete; /* every sample has been found */
};

/* Takes over @input, whose first "{" is at @start, and reads as far as the end of the header. */
struct text_file *text_file_open(struct input *input, struct record start, struct error *error);
void text_file_close(struct text_file *file);

/* Looks through one more piece of the file. It waits if text_file_waits_on() gives a pipe. */
int text_file_scan(struct text_file *file, struct error *error);
/* The descriptor that the next piece must come from, or -1 if it is at hand. */
int text_file_waits_on(const struct text_file *file);
/* Frees the memory and the room in $TMPDIR of samples that will not be asked for again. */
int text_file_forget_before(struct text_file *file, size_t sample, struct error *error);

struct line text_file_header(const struct text_file *file);
int text_file_sample(struct text_file *file, size_t sample, struct line *line, struct error *error);

#endif

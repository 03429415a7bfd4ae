/* SPDX-License-Identifier: MIT */
/*
 * Finds the samples of a compressed recording by its notes (zstd/note.h). Opening one reads only
 * its two ends. No descriptor is kept, so a folder may hold any number of them.
 */
#ifndef SCHEDTOP_STORE_READ_INDEXED_FILE_H
#define SCHEDTOP_STORE_READ_INDEXED_FILE_H

#include "store/read/line.h"
#include "store/zstd/note.h"

/* The frame that was unpacked last, which all the files of a recording share. Zero-initialise. */
struct frame_cache {
	struct decompressor *decompressor;
	const struct indexed_file *file;
	uint64_t offset;
	struct buffer packed, text;
	struct span lines[FRAME_SAMPLES];
	size_t nr_lines;
};

struct indexed_file {
	char *path;
	struct frame_cache *cache;
	uint64_t size;
	uint64_t id, previous_id; /* as in its notes */
	size_t nr_samples;

	uint64_t body_offset; /* the end of the header's note */
	uint64_t tail_offset; /* the end of the last note */
	size_t nr_noted;      /* samples before that */

	/* As far as indexed_file_load() has read the notes. */
	uint64_t loaded_offset;
	size_t nr_loaded;
	struct preview *previews;
	struct zstd_frame *frames;
	size_t nr_frames;
};

/* The first note of the file, if it is a regular one that has notes. */
bool indexed_file_identify(const char *path, struct note *note);
/* NULL if it has no notes that hold for the whole file; it can still be read from its start. */
struct indexed_file *indexed_file_open(const char *path, struct frame_cache *cache);
void indexed_file_close(struct indexed_file *file);
void frame_cache_free(struct frame_cache *cache);

/* Counts the samples that a recorder has added since. */
void indexed_file_refresh(struct indexed_file *file);
/* Reads the notes that have not been read. Says whether there were any. */
bool indexed_file_load(struct indexed_file *file);

int indexed_file_header(struct indexed_file *file, struct line *line, struct error *error);
/* A damaged frame is a failure once, and then gives blank lines. */
int indexed_file_sample(struct indexed_file *file, size_t sample, struct line *line,
			struct error *error);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * Finds the samples of a compressed recording by its notes (note.h). Opening one reads only
 * its two ends. No descriptor is kept, so a folder may hold any number of them.
 */
#ifndef SCHEDTOP_STORE_INDEXED_FILE_H
#define SCHEDTOP_STORE_INDEXED_FILE_H

#include "store/note.h"

/* The zstd frame that was unpacked last, which all the files of a recording share. Zero-initialise.
 */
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
	uint64_t boot;		  /* of its first sample, as in its notes; 0 in version 1 */
	size_t nr_samples;
	bool unfinished; /* it stops before the end that a recorder gives it */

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

/* The first and the last of a file's undamaged notes. Fails if it has none. */
bool indexed_file_end_notes(const char *path, struct note *first, struct note *last);
/* NULL if it has no notes that hold for the whole file; it can still be read from its start. */
struct indexed_file *indexed_file_open(const char *path, struct frame_cache *cache);
void indexed_file_close(struct indexed_file *file);
void frame_cache_free(struct frame_cache *cache);

/* Counts the samples that a recorder has added since. */
void indexed_file_refresh(struct indexed_file *file);
/* Reads the notes that have not been read. Says whether there were any. */
bool indexed_file_load(struct indexed_file *file);

/* The text that these give is good until the next call on any file that shares the cache. */
int indexed_file_header(struct indexed_file *file, struct span *text, struct error *error);
/* A damaged frame is a failure once, and then gives empty text. */
int indexed_file_sample(struct indexed_file *file, size_t sample, struct span *text,
			struct error *error);

#endif
